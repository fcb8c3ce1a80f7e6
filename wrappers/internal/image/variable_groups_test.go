package image_test

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	. "github.com/cudagen/cudagen/internal/testing/gputest"
	"github.com/cudagen/cudagen/internal/testing/testenv"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/image"
	"github.com/cudagen/cudagen/wrappers/jit"
	"github.com/cudagen/cudagen/wrappers/kernel"
)

const variablesSource = `
__device__ int counter, five = 5, *alias = &five, steps, row[64];
static __device__ int hidden;
__managed__ int managed;
__constant__ int factor;
__device__ __noinline__ void bump() { atomicAdd(&hidden, 1); }
__device__ __noinline__ void forward() { atomicAdd(&steps, 1); }
__device__ __noinline__ void back() { atomicAdd(&steps, -1); }
__device__ void (*moves[2])() = {forward, back};
extern "C" {
__global__ void printer(float *x, int i) { float t[9] = {1, 2, 7, 3, 9, 4}; *x = sinf(*x) + factor + t[i]; printf("%d", i); }
__global__ void plain(double *x) { *x = *x * 2.5 + 0x1000000; }
__global__ void count() { atomicAdd(&counter, 1); }
__global__ void reset() { counter = 0; }
__global__ void add() { bump(); }
__global__ void peek(int *x) { *x = hidden; }
__global__ void direct() { five++; }
__global__ void aliased() { *alias = 3; }
__global__ void move(int i) { moves[i](); }
__global__ void tell(int *x) { *x = steps; }
__global__ void indexed(int i) { row[i + threadIdx.x] = i; }
__global__ void unified() { managed++; }
__global__ void local(int *x) { static int n; *x = n++; }
}`

const indirectSource = `
__device__ int sum, called;
struct Params { int n, *total; };
__constant__ Params params = {3, &sum};
struct Base { __device__ virtual void f() {} };
struct Derived : Base { __device__ void f() override { atomicAdd(&called, 1); } };
extern "C" {
__global__ void constant() { ++*params.total; }
__global__ void direct() { sum++; }
__global__ void make(Base **p) { *p = new Derived; }
__global__ void dispatch(Base **p) { (*p)->f(); }
__global__ void tell(int *x) { *x = called; }
__global__ void plain(int *x) { *x = 1; }
}`

// groupsOf lists the kernels that share variables, a group to a string.
func groupsOf(t *testing.T, code kernel.Image) []string {
	t.Helper()
	part := Must(image.Parts(code.Code))(t)[0]
	numbers, members := part.VariableGroups(), map[int][]string{}
	for _, s := range part.Symbols() {
		if n := numbers[s.Name]; s.Kernel != nil && n > 0 {
			members[n] = append(members[n], s.Name)
		}
	}
	var groups []string
	for _, names := range members {
		groups = append(groups, strings.Join(slices.Sorted(slices.Values(names)), " "))
	}
	return slices.Sorted(slices.Values(groups))
}

// Machine code has no published layout, so this holds each compiler and architecture to what the source says.
func TestKernelsAreGroupedByTheirVariables(t *testing.T) {
	want := []string{"add peek", "aliased direct", "count reset", "indexed", "local", "move tell", "unified"}
	testenv.EachCompiler(t, func(t *testing.T, set testenv.CompilerSet) {
		archs := []cuda.Arch{"sm_75", "sm_80", "sm_89", "sm_90"}
		if set.NVRTC < 1300 {
			archs = append(archs, "sm_70")
		}
		if set.NVRTC >= 1208 {
			archs = append(archs, "sm_100", "sm_120")
		}
		forms := map[string]jit.Options{
			"PTX":   {Arch: "sm_90", Output: jit.PTX},
			"debug": {Arch: "sm_90", Debug: true},
		}
		for _, arch := range archs {
			forms[string(arch)] = jit.Options{Arch: arch}
		}
		for name, opts := range forms {
			t.Run(name, func(t *testing.T) {
				Equal(t, groupsOf(t, Must(jit.Compile(t.Context(), variablesSource, opts))(t)), want)
			})
		}
		if set.Linker < set.NVRTC {
			return
		}
		for _, output := range []jit.Output{jit.Cubin, jit.LTOIR} {
			part := Must(jit.Compile(t.Context(), variablesSource, jit.Options{Arch: "sm_90", Relocatable: true, Output: output}))(t)
			Equal(t, groupsOf(t, Must(jit.Link(t.Context(), []kernel.Image{part}, jit.LinkOptions{Arch: "sm_90"}))(t)), want)
		}
	})
}

func TestDamagedCodeGivesGroupsOrNothing(t *testing.T) {
	testenv.SkipIfEmulated(t)
	for _, output := range []jit.Output{jit.Cubin, jit.PTX} {
		whole := Must(jit.Compile(t.Context(), variablesSource, jit.Options{Arch: "sm_90", Output: output}))(t).Code
		random, grouped := rand.New(rand.NewPCG(1, 2)), 0
		for range 2000 {
			code := bytes.Clone(whole)
			for range 1 + random.IntN(32) {
				code[random.IntN(len(code))] = []byte{0, 0xff, byte(random.Uint32())}[random.IntN(3)]
			}
			if len((image.Part{Format: image.FormatOf(whole), Code: code}).VariableGroups()) > 0 {
				grouped++
			}
		}
		Equal(t, grouped > 100, true)
	}
}

func TestVariablesAreFoundThroughPointers(t *testing.T) {
	testenv.EachCompiler(t, func(t *testing.T, set testenv.CompilerSet) {
		forms := []jit.Options{{Arch: "sm_80"}, {Arch: "sm_90"}, {Arch: "sm_90", Output: jit.PTX}, {Arch: "sm_90", Debug: true}}
		if set.Linker >= set.NVRTC {
			forms = append(forms, jit.Options{Arch: "sm_90", Relocatable: true})
		}
		for _, opts := range forms {
			code := Must(jit.Compile(t.Context(), indirectSource, opts))(t)
			if opts.Relocatable {
				code = Must(jit.Link(t.Context(), []kernel.Image{code}, jit.LinkOptions{Arch: opts.Arch}))(t)
			}
			g := Must(image.Parts(code.Code))(t)[0].VariableGroups()
			together := func(a, b string) bool { return g[a] > 0 && g[a] == g[b] }
			apart := !together("direct", "tell") && g["plain"] == 0
			if !together("constant", "direct") || !together("dispatch", "tell") || !apart && !opts.Debug {
				t.Errorf("with %+v the groups are %q", opts, groupsOf(t, code))
			}
		}
	})
}

func TestLaunchingAChildSharesNoVariable(t *testing.T) {
	const source = `__global__ void child(int *x) { *x = 1; } __global__ void parent(int *x) { child<<<1, 1>>>(x); }`
	testenv.SkipIfEmulated(t)
	t.Setenv("CUDA_HOME", testenv.Toolkit(t, "cudart-13.0"))
	part := Must(jit.Compile(t.Context(), source, jit.Options{Arch: "sm_90", Relocatable: true}))(t)
	Equal(t, groupsOf(t, Must(jit.Link(t.Context(), []kernel.Image{part}, jit.LinkOptions{Arch: "sm_90"}))(t)), nil)
}

func TestCodeThatCannotBeReadIsOneGroup(t *testing.T) {
	for _, catalog := range []image.Catalog{{}, image.NewCatalog([]image.Part{{Format: image.PTX, Arch: "sm_75"}})} {
		Equal(t, []int{catalog.Group("a", "sm_90"), catalog.Group("b", "sm_90")}, []int{1, 1})
	}
}

// Only the part that the device runs says which variables its kernels use.
func TestTheGroupsOfACompressedPartAreItsOwn(t *testing.T) {
	const source = `__device__ int n;
extern "C" __global__ void put() { n = __CUDA_ARCH__; }
extern "C" __global__ void get(int *x) {
#if __CUDA_ARCH__ >= 800
	*x = n;
#endif
}`
	testenv.EachCompiler(t, func(t *testing.T, _ testenv.CompilerSet) {
		for _, output := range []jit.Output{jit.Cubin, jit.PTX} {
			var images []kernel.Image
			for _, arch := range []cuda.Arch{"sm_75", "sm_80"} {
				images = append(images, Must(jit.Compile(t.Context(), source, jit.Options{Arch: arch, Output: output}))(t))
			}
			code := Must(jit.Fatbin(images, jit.FatbinOptions{Compress: true}))(t).Code
			parts := Must(image.Parts(code))(t)
			Equal(t, parts[0].Code == nil && parts[1].Code == nil, true)
			catalog := image.NewCatalog(parts)
			clear(code) // the user may use it again
			put := catalog.Group("put", "sm_80")
			Equal(t, put > 0 && catalog.Group("get", "sm_80") == put, true)
			Equal(t, catalog.Group("get", "sm_75"), 0)
		}
	})
}

func TestPTXOfAFamilyServesNoOtherDevice(t *testing.T) {
	part := func(arch, body string) image.Part {
		code := ".version 8.8\n.target " + arch + "\n.global .u32 n;\n.entry k() { " + body + " ret; }"
		return image.Part{Format: image.PTX, Arch: arch, Code: []byte(code)}
	}
	catalog := image.NewCatalog([]image.Part{part("sm_100f", ""), part("sm_90", "st.global.u32 [n], 1;")})
	Equal(t, catalog.Group("k", "sm_103"), 0)
	Equal(t, catalog.Group("k", "sm_120") > 0, true)
}
