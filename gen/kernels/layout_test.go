package kernels

import (
	"fmt"
	"go/types"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"github.com/cudagen/cudagen/wrappers/jit"
)

// randomStructs returns records S0, S1 and so on, whose members m0, m1 and so on are of any earlier type, and a kernel for each.
func randomStructs(random *rand.Rand, n int) string {
	pool := []string{"char", "bool", "short", "int", "long long", "float", "double", "char3", "float2", "int4", "double2", "void *", "E"}
	pick := func(list ...string) string { return list[random.IntN(len(list))] }
	var b strings.Builder
	b.WriteString("enum E : short {};\n")
	for i := range n {
		fmt.Fprintf(&b, "%s S%d {", pick("struct", "struct", "struct", "struct __align__(32)", "struct __attribute__((packed))", "union"), i)
		for j := range 1 + random.IntN(6) {
			if random.IntN(6) == 0 {
				fmt.Fprintf(&b, " %s m%d : %d;", pick("char", "int", "unsigned long long"), j, 1+random.IntN(7))
			} else {
				fmt.Fprintf(&b, " %s m%d%s;", pick(pool...), j, pick("", "", "", "[3]", "[2][1]"))
			}
		}
		fmt.Fprintf(&b, " };\n__global__ void k%d(S%[1]d *p) {}\n", i)
		if i < 10 {
			pool = append(pool, fmt.Sprint("S", i))
		}
	}
	return b.String()
}

// assertions states Go's view of the named structs in C++. cName gives a field's name there.
func assertions(pkg *types.Package, arch string, names []string, cName func(string) string) (text string, count int) {
	sizes := types.SizesFor("gc", arch)
	add := func(expr string, want int64) {
		text += fmt.Sprintf("static_assert(%s == %d, %q);\n", expr, want, arch+": "+expr)
		count++
	}
	for _, name := range names {
		s := pkg.Scope().Lookup(name).Type().Underlying().(*types.Struct)
		add("sizeof("+name+")", sizes.Sizeof(s))
		var fields []*types.Var
		for f := range s.Fields() {
			fields = append(fields, f)
		}
		for i, offset := range sizes.Offsetsof(fields) {
			if f := fields[i]; f.Exported() {
				add(fmt.Sprintf("size_t(__INTADDR__(&((%s *)0)->%s))", name, cName(f.Name())), offset)
				add(fmt.Sprintf("sizeof(%s::%s)", name, cName(f.Name())), sizes.Sizeof(f.Type()))
			} else if at, ok := strings.CutPrefix(f.Name(), "at"); ok {
				add(at, offset)
			}
		}
	}
	return text, count
}

func lowerFirst(name string) string { return strings.ToLower(name[:1]) + name[1:] }

// judge has the device compiler check Go's layout of the structs, for a 64-bit and a 32-bit program.
func judge(t *testing.T, source, code string, names []string, atLeast int) {
	t.Helper()
	pkg, _ := typeCheck(t, code)
	for _, arch := range []string{"amd64", "386"} {
		text, count := assertions(pkg, arch, names, lowerFirst)
		if source += text; count < atLeast {
			t.Fatalf("only %d facts are checked", count)
		}
	}
	source += fmt.Sprintf("static_assert(sizeof(%s) == 0, \"planted\");\n", names[0])
	_, err := jit.Compile(t.Context(), source, jit.Options{Output: jit.PTX, Flags: []string{"-w"}})
	wantPhrases(t, fmt.Sprint(err), `"planted"`, "\n1 error detected")
}

func TestLayoutsAreTheDeviceCompilers(t *testing.T) {
	const n = 40
	var names []string
	for i := range n {
		names = append(names, "S"+strconv.Itoa(i))
	}
	seeds := uint64(8)
	if testing.Short() {
		seeds = 1
	}
	for seed := range seeds {
		source := randomStructs(rand.New(rand.NewPCG(seed, 7)), n)
		r := run(t, source, Options{})
		if r.err != nil {
			t.Fatalf("seed %d: %v", seed, r.err)
		}
		judge(t, source, r.code, names, 3*n)
	}
}

func TestTheAwkwardStructsLayout(t *testing.T) {
	run(t, "", Options{}) // skips without a compiler
	judge(t, committed("awkward.cu"), committed("kernels_gen.go"), []string{"Awkward", "Inner", "Packed", "Near", "Far", "Large"}, 60)
}
