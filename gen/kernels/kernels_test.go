package kernels

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cudagen/cudagen/internal/testing/testenv"
	"github.com/cudagen/cudagen/wrappers/cuda"
)

var forms = []struct {
	name, source string
	instances    []string
	want, log    []string
}{
	{name: "scalars and pointers", source: `
		typedef float real;
		__global__ void numbers(bool b, char c, unsigned char uc, short s, unsigned u, long l, size_t n_items, real r, double d) {}
		__global__ void pointers(const float *__restrict__ in, volatile int *v, void *raw, float **rows, short (*table)[3]) {}
		extern "C" __global__ void nothing() {}
		__global__ void clash(int stream, int type, int, int mod, int kernel, int arg3, int len) {}
		__global__ void objects(cudaTextureObject_t t, const cudaSurfaceObject_t s) {}`,
		want: []string{
			"Numbers(…, b bool, c int8, uc uint8, s int16, u uint32, l int64, n_items uint64, r float32, d float64)",
			"Pointers(…, in *Buffer[float32], v *Buffer[int32], raw *Buffer[byte], rows *Buffer[Ptr[float32]], table *Buffer[[3]int16])",
			"Nothing(…)",
			"Clash(…, stream2 int32, typeArg int32, arg3_2 int32, mod2 int32, kernel int32, arg3 int32, len int32)",
			"Objects(…, t *Texture, s *Surface)",
		}},
	{name: "names", instances: []string{"sum<float, 4ul>", "Wide = sum<double*, 1>", "&zero<short>"}, source: `
		namespace a { struct Module { int x; }; __global__ void run(Module m) {} }
		__global__ void add(int n, float *x) {}
		__global__ void add(int n, int *x) {}
		__global__ void add(int n, int *x, bool carry) {}
		template <class T, size_t N> __global__ void sum(T x) {}
		__global__ void close() {}
		template <class T> __device__ T zero;
		typedef struct { float lo, hi; } AABB;
		enum Step { STEP_FIRST, LAST = 9, ALSO_LAST = 9 };
		enum class Wide : unsigned { top = 0xffffffff };
		__global__ void typed(AABB box, Step s, Wide w) {}`,
		want: []string{
			"ARun(…, m Module2)", "AddFloat32(…, n int32, x *Buffer[float32])", "AddInt32(…, n int32, x *Buffer[int32])",
			"AddInt32Bool(…, n int32, x *Buffer[int32], carry bool)", "Wide(…, x *Buffer[float64])", "SumFloat4(…, x float32)", "Close2(…)",
			"Typed(…, box AABB, s Step, w Wide)", "ZeroShort() (*Buffer[int16], error)",
			"Module2 struct { X int32 }", "AABB struct { Lo float32 Hi float32 }",
			"Step int32", "StepFirst Step = 0", "StepLast Step = 9", "StepAlsoLast Step = 9", "Wide uint32", "WideTop Wide = 4294967295",
		},
		log: []string{"Module is called Module2, because Module is taken", "close() is called Close2"}},
	{name: "variables", source: `
		constexpr int folded = 4;
		__constant__ float table[2][3];
		__device__ int *cursor;
		__device__ void (*hooks[2])();
		__global__ void k() { static int local; __shared__ int tile[folded]; tile[local++] = 1; *cursor = tile[1]; }`,
		want: []string{"K(…)", "Table() (*Buffer[[3]float32], error)", "Cursor() (*Buffer[Ptr[int32]], error)", "Hooks() (*Buffer[byte], error)"},
		log:  []string{"k.cu:5: the variable hooks is given as bytes: it is a function pointer"}},
	{name: "structs that are only pointed to", instances: []string{"t<ns::C>"}, source: `
		#define N 4
		#define T float
		namespace ns {
			struct C { short c; }; struct B { C *c[2]; struct A *back; }; struct A { const B *__restrict__ const b; };
			__global__ void k(A *a) {}
			__global__ void k(int) {}
		}
		struct Never; struct E { char e; }; struct F { char f; }; struct Hidden { int h; };
		class Owner { Hidden *hidden; };
		extern "C" __global__ void c(Never *never, E *e, Owner o) {}
		template <class X> __global__ void t(X *x) {}
		__device__ F *f;`,
		want: []string{
			"NsKA(…, a *Buffer[A])", "NsKInt32(…, arg1 int32)", "C(…, never *Buffer[byte], e *Buffer[E], o Owner)", "TNsC(…, x *Buffer[C])",
			"F() (*Buffer[Ptr[F]], error)", "A struct { B Ptr[B] }", "E struct { E int8 }", "Owner struct { Hidden Ptr[byte] }",
			"C struct { C int16 }", "F struct { F int8 }", "B struct { C [2]Ptr[C] Back Ptr[A] }",
		},
		log: []string{"a pointer to Never is given as one to bytes"}},
	{name: "a struct that no path reaches", source: `
		struct Lost { int l; }; struct Found { int f; };
		namespace ns { extern "C" __global__ void inside(Lost *lost) {} }
		__global__ void outside(Found *found) {}`,
		want: []string{"Inside(…, lost *Buffer[byte])", "Outside(…, found *Buffer[Found])", "Found struct { F int32 }"},
		log:  []string{"a pointer to Lost is given as one to bytes"}},
	{name: "members that are no fields", source: `
		union U { int i; char bytes[6]; };
		struct S { char a_b, aB; void (*f)(); unsigned x : 2, setX : 1; };
		__global__ void k(U u, S s) {}`,
		want: []string{
			"K(…, u U, s S)", "U struct { at0 [6]byte _ [2]byte }", "func (x *U) I() *int32", "func (x *U) Bytes() *[6]int8",
			"S struct { AB int8 AB2 int8 _ [6]byte F [8]byte at16 [1]byte _ [7]byte }",
			"func (x *S) X() uint32", "func (x *S) SetX2(v uint32)", "func (x *S) SetX() uint32", "func (x *S) SetSetX(v uint32)",
		},
		log: []string{"the member f of S is given as bytes"}},
}

func TestGoForms(t *testing.T) {
	for _, c := range forms {
		t.Run(c.name, func(t *testing.T) {
			r := run(t, c.source, Options{Instances: c.instances})
			r.want(t, c.want...)
			wantPhrases(t, r.log, c.log...)
		})
	}
}

func TestNVRTC12GivesTheSameForms(t *testing.T) {
	if testing.Short() {
		t.Skip("it compiles every case again")
	}
	if !testenv.InChild(t, testenv.CompilerEnv(testenv.Toolkit(t, "runtime-12.9"))...) {
		return
	}
	for _, c := range forms {
		if diff := cmp.Diff(c.want, run(t, c.source, Options{Instances: c.instances}).outline(t)); diff != "" {
			t.Errorf("%s (-want +got)\n%s", c.name, diff)
		}
	}
}

func TestTheToolkitsVariablesAreLeftOut(t *testing.T) {
	if testing.Short() {
		t.Skip("CCCL is slow to compile")
	}
	t.Chdir(filepath.Dir(filepath.Dir(must(filepath.EvalSymlinks(testenv.Toolkit(t, "runtime-13.0")))))) // the toolkit lies below the working folder
	r := run(t, "#include <cuda/std/complex>\n__global__ void k(cuda::std::complex<float> z) {}", Options{})
	if diff := cmp.Diff([]string{"K(…, z ComplexFloat)", "ComplexFloat struct { Re float32 Im float32 }"}, r.outline(t)); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func TestAFamilysFeaturesAreCompiledForIt(t *testing.T) {
	r := run(t, `__global__ void k() { asm volatile("tcgen05.fence::before_thread_sync;"); }`, Options{Archs: []cuda.Arch{"sm_100f", "sm_100f"}})
	wantPhrases(t, fmt.Sprint(r.err, r.code), "There is code for sm_100f.")
}

func must[V any](v V, err error) V {
	if err != nil {
		panic(err)
	}
	return v
}

func TestRefusals(t *testing.T) {
	testenv.Slow(t)
	const k = "__global__ void k(int) {}\n"
	two := []cuda.Arch{"sm_80", "sm_90"}
	for _, c := range []struct {
		name, source string
		opts         Options
		want         []string
	}{
		{"no Go form", `struct V { virtual __device__ void f() {} };
			__global__ void first(int ok, int &count, V v) {}
			namespace ns { __global__ void second(void (*)(int), __int128 wide) {} }`, Options{NVRTCFlags: []string{"--device-int128"}}, []string{
			"k.cu:2: kernel first: parameter 2 (count) has no Go form: it is a reference",
			"k.cu:2: kernel first: parameter 3 (v) has no Go form: V has virtual functions",
			"k.cu:3: kernel ns::second: parameter 1 has no Go form: it is a function pointer",
			"k.cu:3: kernel ns::second: parameter 2 (wide) has no Go form: there is no 128-bit Go number",
		}},
		{"empty", "", Options{}, []string{"k.cu has no kernels"}},
		{"only a template", "template <class T> __global__ void k(T) {}", Options{}, []string{"has no kernels, only templates: k<class T>", `--instance "k<...>"`}},
		{"compiled code", "\x7fELF\x02\x01\x01\x00", Options{}, []string{"k.cu is compiled code (cubin)"}},
		{"unknown instance", k, Options{Instances: []string{"scale<float>"}}, []string{`"scale" is undefined`}},
		{"unexported instance", k, Options{Instances: []string{"f=k"}}, []string{`"f" is not an exported Go name`}},
		{"instance of nothing", k, Options{Instances: []string{"F="}}, []string{"needs an expression"}},
		{"instance with a taken name", k, Options{Instances: []string{"Close=k"}}, []string{"another method called Close"}},
		{"instance with two names", k, Options{Instances: []string{"A=k", "B=&k"}}, []string{"both A and B"}},
		{"unknown architecture", k, Options{Archs: []cuda.Arch{"sm_30"}}, []string{"does not know sm_30"}},
		{"kernel of one architecture", k + "#if __CUDA_ARCH__ >= 900\n__global__ void late() {}\n#endif", Options{Archs: two},
			[]string{"late() is not the same for sm_80 and sm_90"}},
		{"layout of one architecture", "struct S { int a[__CUDA_ARCH__ / 100]; };\n__global__ void k(S *s) { s->a[0] = 1; }", Options{Archs: two},
			[]string{"S is not the same for sm_80 and sm_90"}},
	} {
		t.Run(c.name, func(t *testing.T) { wantPhrases(t, fmt.Sprint(run(t, c.source, c.opts).err), c.want...) })
	}
}

func TestAKernelThatGoCannotCallIsLeftOut(t *testing.T) {
	const source = "__global__ void good(int n) {}\ntemplate <class T> __global__ void bad(T f) {}\ntemplate __global__ void bad(void (*)());"
	r := run(t, source, Options{})
	r.want(t, "Good(…, n int32)")
	wantPhrases(t, r.log, "k.cu:2: kernel bad<void (*)()>: parameter 1 (f) has no Go form", "the kernel is left out")
	wantPhrases(t, run(t, source, Options{Instances: []string{"bad<void (*)()>"}}).problem, "has no Go form")
}

func TestANamespaceCalledCudaIsTheUsers(t *testing.T) {
	runFiles(t, files{"nv/cub/k.cu": "namespace cuda { __global__ void k() {} }\nnamespace cub { __global__ void k() {} }"}, Options{}).want(t, "CudaK(…)", "CubK(…)")
}

func TestAHugeSourceIsNotRead(t *testing.T) {
	file := filepath.Join(t.TempDir(), "huge.cu")
	f := must(os.Create(file))
	defer f.Close()
	if err := f.Truncate(1<<28 + 1); err != nil {
		t.Fatal(err)
	}
	_, err := Generate(t.Context(), Options{Files: []string{file}, Package: "k", Out: t.TempDir()})
	wantPhrases(t, fmt.Sprint(err), "huge.cu has 268435457 bytes, and the limit is 268435456")
}

func TestAFileNameStaysText(t *testing.T) {
	const name = "a\ufeff\xff`\n//go:generate x.cu"
	for _, template := range []string{"kernels.go.tmpl", "fatbin.go.tmpl"} {
		text, err := page{api: new(api), Package: "k", File: name}.render(template)
		if err != nil || strings.Contains(string(text), "\n//go:generate") {
			t.Errorf("%s: %v\n%s", template, err, text)
		}
	}
}

func TestAnAnonymousNamespaceAlone(t *testing.T) {
	const source = "namespace { __global__ void hidden(int *p) { *p = 1; } }"
	first := run(t, source, Options{Archs: []cuda.Arch{"sm_75", "sm_80"}})
	if diff := cmp.Diff([]string{"Hidden(…, p *Buffer[int32])"}, first.outline(t)); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(first.code, run(t, source, Options{Archs: []cuda.Arch{"sm_75", "sm_80"}}).code); diff != "" {
		t.Errorf("in another folder: %s", diff)
	}
}

func TestATemplateWithoutAnInstanceIsNamed(t *testing.T) {
	r := run(t, `template <class T> __global__ void used(T x) {}
		template <int N = 2>
		__global__ void __launch_bounds__(64) idle(int *p) {}
		// template <class T> __global__ void gone(T x) {}`, Options{Instances: []string{"used<int>"}})
	if _, notice, _ := strings.Cut(r.log, ": "); r.err != nil || notice != "the template idle<int N = 2> is left out, since no --instance names it\n" {
		t.Errorf("got %q and %v", r.log, r.err)
	}
}

func TestAFileOfTemplatesListsThem(t *testing.T) {
	r := runFiles(t, files{
		"k.cu": "#include \"ops.cuh\"\n#if 0\ntemplate <class T> __global__ void gone() {}\n#endif",
		"ops.cuh": `#pragma once
			#include "ops.cuh"
			namespace ops { template <class T> __global__ void __launch_bounds__((sizeof(T) * 32), 1) _scale(T) {} }
			template <int N> static __global__ void fill(int (*p)[N]) {}`,
	}, Options{})
	wantPhrases(t, r.problem, "only templates: _scale<class T>, fill<int N>; name")
}
