package diff

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cudagen/cudagen/gen/record"
)

func TestCompare(t *testing.T) {
	// In these records OLD and NEW stand for the toolkits that have a line.
	for name, c := range map[string]struct {
		record string
		want   []string
	}{
		"a parameter's name":       {"func f OLD : fn(a int32_t) void\nfunc f NEW : fn(b int32_t) void", nil},
		"a header that is lacking": {"func f OLD header=optional.h : fn() void", nil},
		"an include guard":         {`unbound G NEW value="a macro with no value"`, nil},
		"a macro becomes an enumerator": {
			"enum E 1.0.. size=4\n\tK NEW value=1\nconst K OLD value=1", nil,
		},
		"a signature": {
			"func f OLD : fn(a int32_t) void\nfunc f NEW : fn(a size_t) void",
			[]string{"changed function f: fn(_ int32_t) void -> fn(_ size_t) void"},
		},
		"a type gains _v1": {
			"struct S OLD size=4 align=4\ntypedef S NEW : S_v1\nstruct S_v1 NEW size=8 align=4\nfunc f OLD : fn(s *S) void\nfunc f NEW : fn(s *S_v1) void",
			[]string{"new type S_v1", "layout type S: size 4 -> 8"},
		},
		"a type's name moves on": {
			"typedef S OLD : S_v1\ntypedef S NEW : S_v2\nstruct S_v1 1.0.. size=4 align=4\nstruct S_v2 1.0.. size=8 align=4",
			[]string{"rebound type S: S_v1 -> S_v2"},
		},
		"an alias is not reported twice": {
			"typedef A 1.0.. : S\nstruct S 1.0.. size=4 align=4\n\tb OLD offset=0 bit=0 width=1 : int32_t\n\tb NEW offset=1 bit=1 width=2 : int32_t",
			[]string{"layout type S: b (1 bits at bit 0) -> (2 bits at bit 9)"},
		},
		"a typedef and a kind": {
			"typedef N OLD : int32_t\ntypedef N NEW : int64_t\nstruct S OLD size=4 align=4\nunion S NEW size=4 align=4",
			[]string{"changed type N: int32_t -> int64_t", "changed type S: struct -> union"},
		},
		"what cannot be bound": {`unbound v NEW value="a variable"`, []string{"new unbound v: a variable"}},
	} {
		text := "cudagen-record 1\ntoolkits 1.0 2.0\n" + strings.NewReplacer("OLD", "1.0..1.0", "NEW", "2.0..").Replace(c.record) + "\nend\n"
		rec, err := record.Decode(name, []byte(text))
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, e := range Compare(rec.Toolkits[0].Library, rec.Toolkits[1].Library) {
			got = append(got, string(e.Change)+" "+e.String())
		}
		if d := cmp.Diff(c.want, got); d != "" {
			t.Errorf("%s: %s", name, d)
		}
	}
}
