package gen

import (
	"bytes"
	"testing"

	"github.com/cudagen/cudagen/gen/diff"
	"github.com/cudagen/cudagen/gen/emit"
	"github.com/cudagen/cudagen/gen/explain"
	"github.com/cudagen/cudagen/gen/overlay"
	"github.com/cudagen/cudagen/gen/plan"
	"github.com/cudagen/cudagen/gen/record"
	"github.com/cudagen/cudagen/internal/testing/testenv"
)

const fuzzOverlay = `version: 1
package: p
headers: [a.h]
library: {linux: [a.so]}
versioned: ['.']
status: {type: R, ok: OK}
pointers: [{match: '\.n$', as: integer}]
`

const fuzzRecord = `cudagen-record 1
toolkits 1.0 2.0
typedef A 1.0.. : [2]S
typedef B 1.0.. : A
typedef C 1.0.. : *fn(d *void, s S) N
typedef H 1.0.. : *opaque:h
const K 1.0..1.0 value=1 : N
const K 2.0.. value=1.5e+00
typedef N 1.0.. : int32_t
enum R 1.0.. size=4
	OK 1.0.. value=0
	BAD 2.0.. value=-1 later
struct S 1.0..1.0 size=16 align=8
struct S 2.0.. size=32 align=16
	n 1.0.. offset=0 : *S
	b 1.0.. offset=8 bit=1 width=3 : N
	u 2.0.. offset=16 shared : S.u
union S.u 2.0.. size=8 align=8
	c 2.0.. offset=0 : C
	f 2.0.. offset=0 : [2]float
func f 1.0..1.0 : fn(h *H, s S, t *const char) R
rename f 2.0.. symbol=f_v2
func f_v2 2.0.. deprecated : fn(c C, d *void, a *B) S
unbound v 1.0.. value="a variable"
end
`

// Whatever the reader accepts must read back as it is written, and must not crash or hang a later stage.
func FuzzRecord(f *testing.F) {
	o, err := overlay.Parse("p.yaml", []byte(fuzzOverlay))
	if err != nil {
		f.Fatal(err)
	}
	if !runStages(f, o, []byte(fuzzRecord)) {
		f.Fatal("the seed does not reach the last stage")
	}
	f.Add([]byte(fuzzRecord))
	f.Fuzz(func(t *testing.T, text []byte) { runStages(t, o, text) })
}

// Random bytes rarely make a type that refers to itself, so every type is tried in every place.
func TestRecordsWithAnyTypeAnywhere(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	o, err := overlay.Parse("p.yaml", []byte(fuzzOverlay))
	if err != nil {
		t.Fatal(err)
	}
	lines, planned := bytes.SplitAfter([]byte(fuzzRecord), []byte("\n")), 0
	for i, line := range lines {
		head, _, ok := bytes.Cut(line, []byte(" : "))
		if !ok {
			continue
		}
		for _, typ := range []string{
			"A", "B", "C", "N", "R", "S", "S.u", "Gone", "void", "opaque:x", "*A", "*C", "[0]S", "[1]B", "[1]S.u", "[1099511627775][1099511627775]double",
			"fn() void", "fn(a C) C", "*fn(a A, b *fn() S) B", "fn(a void, b [2]N, c fn() N) [2]N",
		} {
			lines[i] = bytes.Join([][]byte{head, []byte(typ + "\n")}, []byte(" : "))
			if runStages(t, o, bytes.Join(lines, nil)) {
				planned++
			}
		}
		lines[i] = line
	}
	if planned < 100 {
		t.Errorf("only %d records reached the last stage", planned)
	}
}

// runStages reports whether text got through all of them.
func runStages(t testing.TB, o *overlay.Overlay, text []byte) bool {
	t.Helper()
	defer func() {
		if r := recover(); r != nil {
			t.Logf("the record:\n%s", text)
			panic(r)
		}
	}()
	rec, err := record.Decode("p.txt", text)
	if err != nil {
		return false
	}
	written := rec.Encode()
	if again, err := record.Decode("p.txt", written); err != nil || !bytes.Equal(again.Encode(), written) {
		t.Fatalf("the record does not read back: %v\n%s", err, written)
	}
	diff.Compare(rec.Toolkits[0].Library, rec.Toolkits[len(rec.Toolkits)-1].Library)
	pkg, err := plan.Build(o, rec)
	if err != nil {
		return false
	}
	explain.New(o, rec, pkg).Explain("f")
	_, err = emit.Bindings(pkg, "fuzz")
	return err == nil
}
