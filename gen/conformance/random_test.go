package conformance

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cudagen/cudagen/internal/testing/gccview"
	"github.com/cudagen/cudagen/internal/testing/testenv"
)

var byValueStructs = flag.Int("structs", 120, "how many random structs are passed by value")

// A structMaker writes a header of random structs and unions, libS0 and on. Each batch is one run of the C compiler.
type structMaker struct {
	*rand.Rand
	scalars   []string
	maxFields int
	header    strings.Builder
	checks    [][]string // for each type, C conditions that a and b have equal members, with @ for the path to it
	fields    int
}

func (m *structMaker) oneIn(n int) bool { return m.IntN(n) == 0 }

func (m *structMaker) pick(list ...string) string { return list[m.IntN(len(list))] }

func (m *structMaker) add() {
	body, checks := m.aggregate(2)
	text := fmt.Sprintf("typedef %s libS%d;\n", body, len(m.checks))
	if m.oneIn(10) {
		text = "#pragma pack(push, " + m.pick("1", "2", "4") + ")\n" + text + "#pragma pack(pop)\n"
	}
	m.header.WriteString(text)
	m.checks = append(m.checks, checks)
}

func (m *structMaker) aggregate(depth int) (text string, checks []string) {
	text = m.pick("struct", "struct", "struct", "union")
	attribute := ""
	if m.oneIn(4) {
		attribute = " __attribute__((" + m.pick("packed", "packed", "aligned(8)", "aligned(16)", "aligned(32)", "packed, aligned(4)") + "))"
	}
	if m.oneIn(2) { // before the fields, or after
		text, attribute = text+attribute, ""
	}
	text += " {"
	for range 1 + m.IntN(m.maxFields) {
		field, more := m.field(depth)
		text, checks = text+" "+field+";", append(checks, more...)
	}
	return text + " }" + attribute, checks
}

func (m *structMaker) field(depth int) (text string, checks []string) {
	m.fields++
	name := fmt.Sprint("f", m.fields)
	within := func(inner []string) (checks []string) {
		for _, c := range inner {
			checks = append(checks, strings.ReplaceAll(c, "@", "@."+name))
		}
		return checks
	}
	switch kind := m.IntN(12); {
	case kind == 0 && depth > 0:
		return m.aggregate(depth - 1) // anonymous
	case kind == 1 && depth > 0:
		text, checks = m.aggregate(depth - 1)
		return text + " " + name, within(checks)
	case kind == 2 && len(m.checks) > 0:
		if i := m.IntN(len(m.checks)); len(m.checks[i]) < 20 {
			return fmt.Sprintf("libS%d %s", i, name), within(m.checks[i])
		}
	case kind == 3 || kind == 4:
		size := m.IntN(4) // the parser refuses a packed bit-field that touches nine bytes, so none is wider than 57
		text = fmt.Sprintf("%s %s %s : %d", m.pick("signed", "unsigned"), []string{"char", "short", "int", "long long"}[size], name, 1+m.IntN(min(8<<size, 57)))
		return text, within([]string{"a@ == b@"})
	}
	text = strings.ReplaceAll(m.pick(m.scalars...), "@", name) + " " + name
	for m.oneIn(5) {
		text += fmt.Sprintf("[%d]", 1+m.IntN(3))
	}
	return text, within([]string{"!memcmp(&a@, &b@, sizeof a@)"})
}

func TestRandomStructsHaveTheCompilersLayout(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	m := &structMaker{Rand: rand.New(rand.NewPCG(1, 2)), maxFields: 6, scalars: []string{
		"char", "_Bool", "short", "unsigned short", "int", "unsigned", "long", "unsigned long long", "float", "double",
		"void *", "const char *", "libCallback", "libEnum", "_Alignas(16) int", "__attribute__((packed)) int", "libAlignedInt *", "libAlignedInt one_@; char",
		"int : 0; short", "int : 5; char",
	}}
	m.header.WriteString("typedef void (*libCallback)(int); typedef enum { LIB_A } libEnum; typedef int libAlignedInt __attribute__((aligned(8)));\n")
	for range 1000 {
		m.add()
	}
	dir := t.TempDir()
	header := write(t, filepath.Join(dir, "random.h"), m.header.String())
	j := newJudge(t, bind(t, dir, newModule(t), "", "random.h"))
	j.hear(t, "", gccview.Read(t, gccview.Input{Headers: []string{header}}))
	j.report(t)
	if len(j.unbound) > 0 || len(j.align) != 1000 {
		t.Errorf("%d of 1000 types were judged; not bound: %v", len(j.align), j.unbound)
	}
}

// passSource returns its struct only if every argument is right. The numbers before it leave it an odd register.
const passSource = `
void libFill#(libS# *s) { for (int i = 0; i < sizeof *s; i++) ((unsigned char *)s)[i] = 0x21 + i * 5 % 0x5d; }
int libIsFilled#(const libS# *s) { libS# a = *s, b; libFill#(&b); return EQUAL; }
libS# libPass#(float f, int i, libS# s, int j, double d) {
	if (f != 1 || i != 2 || j != 3 || d != 4 || !libIsFilled#(&s)) memset(&s, 0, sizeof s);
	return s;
}
libS# libCrowd#(CROWD) {
	if (i0 != 1 || i1 != -2 || i2 != 3 || i3 != 4 || i4 != 5 || j != -6 || f0 != 1 || f1 != 2 || f2 != 3 || f3 != 4 ||
		f4 != 5 || f5 != 6 || d != 7 || !libIsFilled#(&r) || !libIsFilled#(&s) || !libIsFilled#(&u)) memset(&s, 0, sizeof s);
	return s;
}
int libCallBack#(libCrowder# f) {
	libS# s;
	libFill#(&s);
	s = f(1, -2, 3, 4, 5, 1, 2, 3, 4, 5, 6, s, s, -6, 7, s);
	return libIsFilled#(&s);
}
`

// crowd has the registers run out among the structs.
const crowd = `int i0, short i1, int i2, int i3, long long i4, float f0, double f1, float f2, float f3, float f4, float f5,
	libS# r, libS# s, signed char j, double d, libS# u`

const passHeader = `
void libFill#(libS# *);
int libIsFilled#(const libS# *);
libS# libPass#(float, int, libS#, int, double);
libS# libCrowd#(CROWD);
typedef libS# (*libCrowder#)(CROWD);
int libCallBack#(libCrowder# f);
`

const passTest = `
type crowder[S any] = func(int32, int16, int32, int32, int64, float32, float64, float32, float32, float32, float32, S, S, int8, float64, S) S

func pass[S any](t *testing.T, fill func(*S) error, pass func(float32, int32, S, int32, float64) (S, error), isFilled func(*S) (int32, error),
	crowd func(int32, int16, int32, int32, int64, float32, float64, float32, float32, float32, float32, S, S, int8, float64, S) (S, error),
	callBack func(crowder[S]) (int32, error),
) {
	var s S
	if err := fill(&s); runtime.GOOS == "windows" && errors.Is(err, ErrUnsupportedPlatform) {
		return
	}
	if s = ok(pass(1, 2, s, 3, 4)); ok(isFilled(&s)) != 1 {
		t.Errorf("%T did not arrive", s)
	}
	if s := ok(crowd(1, -2, 3, 4, 5, 1, 2, 3, 4, 5, 6, s, s, -6, 7, s)); ok(isFilled(&s)) != 1 {
		t.Errorf("%T did not arrive in a crowd", s)
	}
	relay := func(i0 int32, i1 int16, i2, i3 int32, i4 int64, f0 float32, f1 float64, f2, f3, f4, f5 float32, r, s S, j int8, d float64, u S) S {
		return ok(crowd(i0, i1, i2, i3, i4, f0, f1, f2, f3, f4, f5, r, s, j, d, u))
	}
	if ok(callBack(relay)) != 1 {
		t.Errorf("%T did not come back through a callback", s)
	}
}

func TestPass(t *testing.T) {
`

func TestRandomStructsPassByValue(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	m := &structMaker{Rand: rand.New(rand.NewPCG(3, 4)), maxFields: 3, scalars: []string{
		"char", "short", "int", "long long", "float", "float", "float", "double", "double", "_Alignas(16) int",
	}}
	library, tests := "#include <string.h>\n#include \"random.h\"\n", passTest
	for i := range *byValueStructs {
		m.add()
		equal := strings.ReplaceAll(strings.Join(m.checks[i], " && "), "@", "")
		fill := strings.NewReplacer("#", fmt.Sprint(i), "EQUAL", equal, "CROWD", strings.ReplaceAll(crowd, "#", fmt.Sprint(i))).Replace
		m.header.WriteString(fill(passHeader))
		library, tests = library+fill(passSource), tests+fill("pass(t, Fill#, Pass#, IsFilled#, Crowd#, CallBack#)\n")
	}
	dir := t.TempDir()
	write(t, filepath.Join(dir, "random.h"), m.header.String())
	runAgainstC(t, bind(t, dir, newModule(t), "", "random.h"), write(t, filepath.Join(dir, "lib.c"), library), tests+"}\n")
}
