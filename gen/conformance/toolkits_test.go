package conformance

import (
	"fmt"
	"go/types"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cudagen/cudagen/gen"
	"github.com/cudagen/cudagen/gen/model"
	"github.com/cudagen/cudagen/gen/record"
	"github.com/cudagen/cudagen/internal/testing/gccview"
	"github.com/cudagen/cudagen/internal/testing/testenv"
)

func shippedRecord(t *testing.T, pkg string) *record.Record {
	t.Helper()
	path := inTree(t, "spec/api/"+pkg+".txt")
	rec, err := record.Decode(path, []byte(read(t, path)))
	must(t, err)
	return rec
}

// unboundMacros returns the macros that a shipped package's record has no value for.
func unboundMacros(t *testing.T, pkg string) map[string]bool {
	t.Helper()
	macros := map[string]bool{}
	for _, toolkit := range shippedRecord(t, pkg).Toolkits {
		for _, d := range toolkit.Library.Decls {
			if d.Kind == model.KindUnbound {
				macros[d.Name] = d.Macro
			}
		}
	}
	return macros
}

// recordedVersions lists the toolkits that a shipped package was generated from.
func recordedVersions(t *testing.T, pkg string) (versions []string) {
	t.Helper()
	for _, toolkit := range shippedRecord(t, pkg).Toolkits {
		versions = append(versions, toolkit.Version.String())
	}
	return versions
}

// excuses reports whether a shipped package may list a name that is no macro as not bound.
func (j *judge) excuses(name string) bool {
	if function, ok := strings.CutSuffix(name, " on Windows"); ok {
		return j.objects[function] != nil
	}
	if twin, ok := strings.CutPrefix(name, "pnccl"); ok {
		return j.functions["nccl"+twin]
	}
	if handle, ok := strings.CutSuffix(name, "Opaque_t"); ok {
		return j.objects[handle+"_t"] != nil
	}
	return j.inline[name]
}

// The judge finds what GCC sees and the bindings lack. The other way round, GCC must have seen every recorded toolkit
// and every bound function, or the judge has agreed with too little.
func TestShippedBindingsAgreeWithGCC(t *testing.T) {
	t.Parallel()
	for _, pkg := range gccview.Packages {
		t.Run(pkg, func(t *testing.T) {
			t.Parallel()
			j := judgeOf(shippedView(t, pkg))
			versions, recorded := testenv.Versions, recordedVersions(t, pkg)
			if testing.Short() {
				recorded = recorded[len(recorded)-1:]
				versions = recorded
			}
			var heard []string
			for _, version := range versions {
				if h := gccview.Shipped(t, pkg, version); h != nil {
					j.hear(t, version, h)
					heard = append(heard, version)
				}
			}
			j.report(t)
			if !slices.Equal(heard, recorded) {
				t.Errorf("the record has the toolkits %v, and scripts/toolkits.txt has headers for %v", recorded, heard)
			}
			if len(j.functions) == 0 && len(j.symbols) > 0 || len(j.values) == 0 {
				t.Error("GCC saw none of the bound functions, or no constant")
			}
			for symbol := range j.symbols {
				if !j.functions[symbol] && !testing.Short() {
					t.Errorf("%s is bound, and GCC saw it in no toolkit", symbol)
				}
			}
			for name, objects := range j.objects {
				if _, isConst := objects[0].(*types.Const); isConst && !j.values[name] && !testing.Short() {
					t.Errorf("%s is bound, and GCC gave it a value in no toolkit", name)
				}
			}
			macros := unboundMacros(t, pkg)
			for name, reason := range j.unbound {
				if !macros[name] && !j.excuses(name) {
					t.Errorf("%s is not bound: %s", name, reason)
				}
			}
		})
	}
}

// The judge is only worth something if it objects to bindings of another header.
func TestJudgeFindsEveryKindOfFault(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	write(t, filepath.Join(dir, "a.h"), `
		typedef struct { int a, b; union { short c; char d; }; unsigned e : 3; } S;
		enum { ONE = 1 };
		void f(int x); void g(int x);`)
	generate(t, write(t, filepath.Join(dir, "a.yaml"), "{version: 1, package: a, headers: [a.h], library: {linux: [liba.so]}}"), dir, dir)
	other := write(t, filepath.Join(dir, "other.h"), `
		typedef struct __attribute__((packed)) { int b; float a; short c; char d; unsigned e : 4, n : 1; } S;
		enum { ONE = 2 };
		typedef char T;
		#define TWO 2
		#define MAX(a, b) 0
		void f(int x, int y); void g(unsigned x); void h(void);`)
	j := newJudge(t, filepath.Join(dir, "a"))
	j.hear(t, "", gccview.Read(t, gccview.Input{Headers: []string{other}}))
	want := []string{
		"ONE is [1], and 2 in C",
		"S.a is at bit 0+0, and 32+0 in C",
		"S.a is int32 (4 bytes), and float (4 bytes) in C",
		"S.b is at bit 32+0, and 0+0 in C",
		"S.d is at bit 64+0, and 80+0 in C",
		"S.e is at bit 80+3, and 88+4 in C",
		"TWO is [], and 2 in C",
		"a.S aligns to 4, and to 1 in C",
		"f takes 1 parameters, and 2 in C",
		"g(0) is int32 (4 bytes), and unsigned int (4 bytes) in C",
		"the field S.n is neither bound nor listed",
		"the function h is neither bound nor listed",
		"the macro MAX is neither bound nor listed",
		"the type T is neither bound nor listed",
	}
	if diff := cmp.Diff(want, j.verdict()); diff != "" {
		t.Error(diff)
	}
}

func TestHeadersAndRecordGiveTheCommittedFiles(t *testing.T) {
	t.Parallel()
	changes := func(spec string, toolkits ...string) (paths []string) {
		result, err := gen.Generate(gen.Options{Spec: inTree(t, spec), Toolkits: toolkits, Fresh: len(toolkits) > 0, Check: true})
		must(t, err)
		for _, c := range result.Changes {
			paths = append(paths, c.Path)
		}
		return paths
	}
	if paths := changes("spec"); paths != nil {
		t.Errorf("from the record, these differ: %v", paths)
	}
	if testing.Short() {
		return
	}
	// gen's TestReplay rebuilds every record from the headers, a toolkit at a time. These also take them all at once.
	for _, overlay := range []string{"cuda", "nvrtc", "nvtx", "nvjitlink", "nvfatbin", "nvml"} {
		pkg := strings.Replace(overlay, "cuda", "cu", 1)
		var toolkits []string
		for _, version := range recordedVersions(t, pkg) {
			toolkits = append(toolkits, testenv.Toolkit(t, version))
		}
		if paths := changes("spec/"+overlay+".yaml", toolkits...); paths != nil {
			t.Errorf("from the headers, these differ: %v", paths)
		}
	}
	if paths := changes("spec/cuda.yaml", testenv.Toolkit(t, "13.2")); !slices.Contains(paths, inTree(t, "spec/api/cu.txt")) {
		t.Errorf("one toolkit alone does not change the record, so it is not being compared: %v", paths)
	}
}

func TestOneProgramBuildsAgainstEachToolkit(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	module, program := newModule(t), read(t, "testdata/portable/main.go")
	for _, version := range []string{"12.0", "12.9", "13.0", "13.2"} {
		generate(t, inTree(t, "spec/cuda.yaml"), testenv.Toolkit(t, version), filepath.Join(module, "v"+version))
		write(t, filepath.Join(module, "v"+version, "main.go"),
			strings.Replace(program, "github.com/cudagen/cudagen/bindings", "example/v"+version, 1))
	}
	// The API is the same without cgo, whose part takes far longer to build.
	goTool(t, module, []string{"CGO_ENABLED=0"}, "build", "./...")
	goTool(t, module, nil, "build", "./v12.0/cu")
	testenv.Run(t, "", nil, "go", "build", "-o", os.DevNull, "./testdata/portable")
}

// NVTX 2 lies at the top of the include folder, where toolkits up to 12.8 keep it beside nvtx3.
func TestOlderNVTXHeaders(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	dir, module := t.TempDir(), newModule(t)
	for _, name := range []string{"cuda.h", "nvToolsExt.h", "nvToolsExtCuda.h"} {
		write(t, filepath.Join(dir, name), read(t, filepath.Join(testenv.Include(t, "12.4"), name)))
	}
	generate(t, inTree(t, "spec/nvtx.yaml"), dir, module)
	goTool(t, module, nil, "build", "./...")
	j := newJudge(t, filepath.Join(module, "nvtx"))
	j.hear(t, "12.4", gccview.Read(t, gccview.Input{Headers: []string{filepath.Join(dir, "nvToolsExt.h"), filepath.Join(dir, "nvToolsExtCuda.h")}}))
	j.report(t)
	if got := fmt.Sprint(j.objects["NVTX_VERSION"][0].(*types.Const).Val(), len(j.functions)); got != "2 38" {
		t.Errorf("version and functions = %s, want 2 38", got)
	}
}
