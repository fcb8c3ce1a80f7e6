package kernels

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cudagen/cudagen/internal/testing/testenv"
	"github.com/cudagen/cudagen/wrappers/cuda"
)

func TestFilesAreTheirOwnTranslationUnits(t *testing.T) {
	eachCompiler(t, func(t *testing.T, c Compiler) {
		r := runFiles(t, files{
			"common.h": `
				enum Kind { SOFT, HARD };
				struct Node { Node *next; Kind kind; struct { float w; } inner; };
				struct Secret;
				__constant__ float gain;
				__device__ float helper(float x) { return x * gain; }`,
			"a.cu": `#include "common.h"
				#define N 1
				struct Local { int a; };
				__global__ void step(Node *n, Local l, Secret *s) { n->inner.w = helper(N); }`,
			"b.cu": `#include "common.h"
				#define N 2
				struct Local { float b; };
				struct Secret { short s; };
				__global__ void step(Node *n, Local l, Secret *s) { n->inner.w = helper(N) + s->s; }
				__global__ void other(Node n, Kind k) {}`,
			"unused.cu": "__device__ int nobody() { return 1; }",
		}, Options{Compiler: c})
		r.want(t,
			"StepLocal(…, n *Buffer[Node], l Local, s *Buffer[byte])", "StepLocal2(…, n *Buffer[Node], l Local2, s *Buffer[Secret])",
			"Other(…, n Node, k Kind)", "AGain() (*Buffer[float32], error)", "BGain() (*Buffer[float32], error)",
			"Node struct { Next Ptr[Node] Kind Kind Inner NodeInnerType }", "Local struct { A int32 }", "Local2 struct { B float32 }",
			"Secret struct { S int16 }", "NodeInnerType struct { W float32 }", "Kind int32", "KindSoft Kind = 0", "KindHard Kind = 1")
		r.wantModules(t, "cubin PTX", "cubin PTX")
		wantPhrases(t, r.log, "b.cu: its gain is called BGain, because another file has one too", "unused.cu is left out")
	})
}

var callers = files{
	"a.cu": `
		extern __device__ int offset;
		__device__ int twice(int);
		static __device__ int calls;
		static __global__ void mine(int *p) { *p = calls++; }
		__global__ void use(int *p) { *p = twice(*p) + offset; }`,
	"b.cu": "__device__ int offset;\n__device__ int once(int);\n__device__ int twice(int x) { return once(x) + once(x); }",
	"c.cu": "extern __device__ int offset; // as from a shared header\n__global__ void alone() {}",
	"d.cu": "__device__ int once(int x) { return x; }",
}

func wantCallers(t *testing.T, r result) {
	t.Helper()
	r.want(t, "Mine(…, p *Buffer[int32])", "Use(…, p *Buffer[int32])", "Alone(…)",
		"Calls() (*Buffer[int32], error)", "Offset() (*Buffer[int32], error)")
	r.wantModules(t, "cubin PTX", "cubin PTX")
	if strings.Contains(r.log, "static definition") {
		t.Errorf("the log is %q", r.log)
	}
	wantPhrases(t, r.image, "// a.cu, b.cu, d.cu\n", "// c.cu\n")
}

func TestFilesThatUseEachOtherAreLinked(t *testing.T) {
	eachCompiler(t, func(t *testing.T, c Compiler) {
		r := runFiles(t, callers, Options{Compiler: c})
		wantCallers(t, r)
		if again := runFiles(t, callers, Options{Compiler: c}); again.image != r.image || again.code != r.code {
			t.Error("the package is not the same in another folder")
		}
	})
}

func TestEveryReleaseLinksFiles(t *testing.T) {
	testenv.Slow(t)
	testenv.EachCompiler(t, func(t *testing.T, set testenv.CompilerSet) {
		r := runFiles(t, callers, Options{})
		if set.Linker < set.NVRTC {
			wantPhrases(t, r.problem, "linking a.cu, b.cu, d.cu", "must be at least as new as the compiler of a.cu")
			return
		}
		wantCallers(t, r)
	})
}

func TestAUseOnOneArchitectureLinksToo(t *testing.T) {
	testenv.Slow(t)
	r := runFiles(t, files{
		"a.cu": "extern __device__ int x;\n__global__ void k(int *p) {\n#if __CUDA_ARCH__ == 900\n*p = x;\n#endif\n}",
		"b.cu": "__device__ int x = 5;",
	}, Options{Archs: []cuda.Arch{"sm_80", "sm_90"}})
	r.want(t, "K(…, p *Buffer[int32])", "X() (*Buffer[int32], error)")
	r.wantModules(t, "cubin cubin PTX")
}

func TestAKernelThatLaunchesAKernel(t *testing.T) {
	eachCompiler(t, func(t *testing.T, c Compiler) {
		t.Setenv("CUDA_HOME", testenv.Toolkit(t, "cudart-13.0"))
		r := run(t, "__global__ void child(int *p) { *p = 1; }\n__global__ void parent(int *p) { child<<<1, 4>>>(p); }", Options{Compiler: c})
		r.want(t, "Child(…, p *Buffer[int32])", "Parent(…, p *Buffer[int32])")
		r.wantModules(t, "cubin")
		wantPhrases(t, r.log+r.code, "no PTX for later GPUs", "There is code for sm_80.\n")
	})
}

func TestLinksThatCannotBe(t *testing.T) {
	testenv.Slow(t)
	const user = "__device__ int f();\n__global__ void k(int *p) { *p = f(); }\n"
	const f = "__device__ int f() { return 1; }\n"
	eachCompiler(t, func(t *testing.T, c Compiler) {
		for name, test := range map[string]struct {
			texts files
			want  string
		}{
			"no function": {files{"a.cu": user, "b.cu": ""}, "f()"},
			"alone":       {files{"a.cu": user}, "f()"},
			"no variable": {files{"a.cu": "extern __device__ int lost;\n__global__ void k() { lost++; }", "b.cu": ""}, "lost"},
			"two":         {files{"a.cu": user, "b.cu": f, "c.cu": f}, "a.cu, b.cu, c.cu"},
		} {
			r := runFiles(t, test.texts, Options{Compiler: c})
			if r.err == nil || !strings.Contains(r.problem, test.want) {
				t.Errorf("%s: the error is %s, which lacks %q", name, r.problem, test.want)
			}
		}
	})
}

// NVRTC gives them the same symbol, and the driver would pick either.
func TestStaticNamesInLinkedFiles(t *testing.T) {
	testenv.Slow(t)
	const a = "static __device__ int n;\n__device__ int f();\n__global__ void k(int *p) { *p = f() + n++; }\n"
	const b = "static __device__ int n;\n__device__ int f() { return n++; }\n"
	r := runFiles(t, files{"a.cu": a, "b.cu": b}, Options{})
	r.want(t, "K(…, p *Buffer[int32])")
	wantPhrases(t, r.log, "the variable n is left out, since two linked files each have one")

	const static = "static __global__ void clear() { n = 0; }"
	wantPhrases(t, runFiles(t, files{"a.cu": a + static, "b.cu": b + static}, Options{}).problem, "kernel clear() of their own")

	const op = "template <class T> __global__ void op() { n = %d; }"
	r = runFiles(t, files{"a.cu": a + fmt.Sprintf(op, 1), "b.cu": b + fmt.Sprintf(op, 2)}, Options{Instances: []string{"op<int>"}})
	wantPhrases(t, r.problem, "kernel op<int>() of their own")
}

func TestAnInstanceFindsItsFile(t *testing.T) {
	testenv.Slow(t)
	texts := files{
		"shared.h": "template <class T> __global__ void fill(T *p) { *p = 1; }\ntemplate <class T> __global__ void scale(T *p);",
		"a.cu":     "#include \"shared.h\"\ntemplate <int N> __global__ void own(int a) {}",
		"b.cu":     "#include \"shared.h\"\ntemplate <class T> __global__ void scale(T *p) { *p *= 2; }\ntemplate <int N> __global__ void own(int b) {}",
	}
	eachCompiler(t, func(t *testing.T, c Compiler) {
		// Each file's copy of a header's template has that file's macros and statics, so none stands for another.
		runFiles(t, texts, Options{Compiler: c, Instances: []string{"fill<int>", "One=a.cu:fill<char>", "Two=b.cu:fill<char>", "scale<float>", "b.cu:own<1>"}}).want(t,
			"One(…, p *Buffer[int8])", "AFillInt(…, p *Buffer[int32])",
			"ScaleFloat(…, p *Buffer[float32])", "Own1(…, b int32)", "Two(…, p *Buffer[int8])", "BFillInt(…, p *Buffer[int32])")
	})
	wantPhrases(t, runFiles(t, texts, Options{Instances: []string{"Fill=fill<int>"}}).problem, "choose one, as in Fill=b.cu:")
	wantPhrases(t, runFiles(t, texts, Options{Instances: []string{"absent<int>"}}).problem, "instance absent<int>", `"absent" is undefined`)
	wantPhrases(t, runFiles(t, files{"a.cu": "oops", "b.cu": texts["a.cu"]}, Options{Instances: []string{"own<1>"}}).problem, "compile a.cu")
}

func TestFilesOfOneName(t *testing.T) {
	texts := files{"x/k.cu": "#define N 1\n__global__ void step() {}", "y/k.cu": "#define N 2\n__global__ void step() {}"}
	runFiles(t, texts, Options{}).want(t, "XKStep(…)", "YKStep(…)")
	wantPhrases(t, runFiles(t, texts, Options{Constants: []string{"k.cu:N"}}).problem, "k.cu may be any of", "give its folder")
	wantPhrases(t, runFiles(t, texts, Options{Constants: []string{"z.cu:N"}}).problem, "z.cu is not one of the files")
}

func TestLinkedFilesCannotEachKeepATemplate(t *testing.T) {
	testenv.Slow(t)
	const scale = "template <class T> __global__ void scale(T *p) { *p = FACTOR + f(); }"
	texts := files{
		"t.h":  "__device__ int f();\n" + scale,
		"a.cu": "#define FACTOR 2\n#include \"t.h\"\ntemplate __global__ void scale(int *);",
		"b.cu": "#define FACTOR 3\n#include \"t.h\"\n__device__ int f() { return 0; }",
	}
	wantPhrases(t, runFiles(t, texts, Options{Instances: []string{"b.cu:scale<int>"}}).problem, "of their own")
	runFiles(t, texts, Options{Instances: []string{"scale<int>"}}).want(t, "ScaleInt(…, p *Buffer[int32])") // C++ has one
}

func TestAnUnrelatedFileSpoilsNoRequest(t *testing.T) {
	runFiles(t, files{
		"a.cu": "struct Body { int a; };\nconstexpr int N = 2;\ntemplate <class T> __global__ void norm(T) {}",
		"b.cu": "struct Body;",
	}, Options{Instances: []string{"norm<float>"}, Constants: []string{"::N", "Size=sizeof(Body)", "Q=a.cu:N>1?0.5:1"}}).want(t,
		"N = 2", "Size = 4", "Q = 0.5", "NormFloat(…, arg1 float32)")
}
