package jit_test

import (
	"bytes"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/cudagen/cudagen/bindings/nvjitlink"
	. "github.com/cudagen/cudagen/internal/testing/gputest"
	"github.com/cudagen/cudagen/internal/testing/testenv"
	"github.com/cudagen/cudagen/wrappers/jit"
	"github.com/cudagen/cudagen/wrappers/kernel"
)

const (
	otherCallee       = `__device__ int helper(int x) { return 8 * x; }`
	selfContained     = callee + `extern "C" __global__ void first(int *p) { *p = helper(*p); }`
	secondCaller      = `extern __device__ int helper(int); extern "C" __global__ void second(int *p) { *p = helper(6); }`
	readsAbsent       = `extern __device__ int absent; extern "C" __global__ void k(int *p) { *p = absent; }`
	readsAbsentShared = `extern __shared__ int absent; extern "C" __global__ void k(int *p) { *p = absent; }`

	usesWhatALaunchSupplies = `extern __shared__ int tile[]; extern __device__ int unused;
extern "C" __global__ void k(int *p) { printf("%d", tile[threadIdx.x] + warpSize); }`
)

func ltoOf(t *testing.T, source string) kernel.Image { return object(t, source, jit.LTOIR) }

func kernelsOf(t *testing.T, im kernel.Image) []string {
	t.Helper()
	return slices.Sorted(maps.Keys(Must(im.Parts())(t)[0].Symbols().Kernels))
}

// linksQuietly wants no warning, such as that a check could not be made.
func linksQuietly(t *testing.T, images ...kernel.Image) kernel.Image {
	t.Helper()
	im := Must(link(t, images...))(t)
	Equal(t, im.Log, "")
	return im
}

func TestEveryReleaseRefusesASecondDefinitionBesideLTOIR(t *testing.T) {
	eachLinker(t, func(t *testing.T, set testenv.CompilerSet) {
		whole, cubin := ltoOf(t, selfContained), object(t, otherCallee, jit.Cubin)
		// As the first failure of the process, this shows that the check does not make the linker hide one.
		bystander := object(t, storing(1), jit.Cubin)
		Fails(t, Err(link(t, ltoOf(t, secondCaller), bystander)), nvjitlink.ErrInternal, "_Z6helperi")
		for _, other := range []kernel.Image{cubin, object(t, otherCallee, jit.PTX), pack(t, true, cubin)} {
			Fails(t, Err(link(t, whole, other)), jit.ErrDefinedTwice, "images[0]: _Z6helperi", "in images[1]")
		}
		packed := pack(t, set.Linker >= 1204, whole) // older linkers cannot unpack what nvFatbin makes of LTO-IR
		Fails(t, Err(link(t, cubin, packed)), jit.ErrDefinedTwice, "_Z6helperi", "in images[0]")
		Fails(t, Err(link(t, whole, ltoOf(t, otherCallee))), jit.ErrDefinedTwice, "images[1]: _Z6helperi")
		const variable = "__device__ int total = 1;"
		Fails(t, Err(link(t, whole, ltoOf(t, variable), object(t, variable, jit.Cubin))), jit.ErrDefinedTwice,
			"images[1]: total", "in images[2]")

		const shared = `inline __device__ __noinline__ int helper(int x) { return 7 * x; }
template <int N> __device__ __noinline__ int times(int x) { return N * x; }
template <int N> __device__ int count = N;
static __device__ __noinline__ int own(int x) { return x + 1; }
extern "C" __global__ void NAME(int *p) { *p = own(times<3>(helper(count<2>++))); }`
		weak := ltoOf(t, strings.Replace(shared, "NAME", "a", 1))
		weakToo := object(t, strings.Replace(shared, "NAME", "b", 1), jit.Cubin)
		Equal(t, kernelsOf(t, linksQuietly(t, weak, weakToo)), []string{"a", "b"})
		linksQuietly(t, weak, cubin)
		linksQuietly(t, whole, weakToo)
	})
}

// nvJitLink 12.9 links such an object, but cannot hand back its symbols.
func TestEveryReleaseRefusesASecondDefinitionUnderZstandard(t *testing.T) {
	testenv.Slow(t)
	eachLinker(t, func(t *testing.T, set testenv.CompilerSet) {
		if set.Linker < 1209 {
			t.Skip("it has no Zstandard")
		}
		smallest := jit.FatbinOptions{Compress: true, Flags: []string{"-compress-mode=size"}}
		packed := Must(jit.Fatbin([]kernel.Image{object(t, otherCallee, jit.Cubin)}, smallest))(t)
		wantText(t, string(packed.Code), "\x28\xb5\x2f\xfd") // Zstandard's magic
		other := newWorkshop(t).wrap("other.o", packed)
		Fails(t, Err(link(t, ltoOf(t, selfContained), other)), jit.ErrDefinedTwice, "_Z6helperi")
	})
}

// From sm_100 on, another compiler reads the LTO-IR.
func TestEveryReleaseChecksLTOIRForItsOldestAndNewestGPU(t *testing.T) {
	testenv.Slow(t)
	eachLinker(t, func(t *testing.T, _ testenv.CompilerSet) {
		archs := compiler(t).Archs
		for _, opts := range []jit.LinkOptions{{Arch: archs[0]}, {Arch: "sm_90a"}, {Arch: archs[len(archs)-1]}} {
			build := func(source string, output jit.Output) kernel.Image {
				return compile(t, source, jit.Options{Arch: opts.Arch, Output: output, Relocatable: true})
			}
			whole := build(selfContained, jit.LTOIR)
			_, err := jit.Link(t.Context(), []kernel.Image{whole, build(otherCallee, jit.Cubin)}, opts)
			Fails(t, err, jit.ErrDefinedTwice, "_Z6helperi")
			im := Must(jit.Link(t.Context(), []kernel.Image{whole, build(secondCaller, jit.Cubin)}, opts))(t)
			Equal(t, kernelsOf(t, im), []string{"first", "second"})
			Equal(t, strings.Contains(im.Log, "did not tell"), false)
		}
	})
}

func TestEveryReleaseRefusesAVariableThatNothingDefines(t *testing.T) {
	eachLinker(t, func(t *testing.T, _ testenv.CompilerSet) {
		reader, bystander := ltoOf(t, readsAbsent), object(t, storing(1), jit.Cubin)
		const several = `extern __constant__ int b; extern __managed__ int a; __global__ void k(int *p) { *p = a + b; }`
		check := func() {
			// An error of ptxas, unlike a warning, leaves nothing in the driver's cache.
			Fails(t, Err(link(t, reader)), nvjitlink.ErrInternal, "no image defines absent", "ptxas error")
			Fails(t, Err(link(t, ltoOf(t, several))), nvjitlink.ErrInternal, "no image defines a, b")
			Fails(t, Err(link(t, reader, bystander)), nvjitlink.ErrInternal, "absent")
			linksQuietly(t, reader, ltoOf(t, "__device__ int absent;"))
			linksQuietly(t, ltoOf(t, usesWhatALaunchSupplies))
			linksQuietly(t, ltoOf(t, usesWhatALaunchSupplies), bystander)
			linksQuietly(t, ltoOf(t, callsTheDriver))
		}
		check()
		Fails(t, Err(link(t, futurePTX)), nvjitlink.ErrPtxCompile) // from here on, it hides some failures
		check()
	})
}

func TestEveryReleaseLinksLTOIRThatHasAnotherWarning(t *testing.T) {
	eachLinker(t, func(t *testing.T, _ testenv.CompilerSet) {
		const crowded = `extern "C" __global__ void __launch_bounds__(1024, 9) crowded() {}`
		im := Must(link(t, ltoOf(t, crowded)))(t)
		Equal(t, kernelsOf(t, im), []string{"crowded"})
		wantText(t, im.Log, "ptxas warning")
		Fails(t, Err(link(t, ltoOf(t, crowded), ltoOf(t, readsAbsent))), nvjitlink.ErrInternal, "no image defines absent")
	})
}

func TestEveryReleaseKeepsWhatIsBesideLTOIR(t *testing.T) {
	eachLinker(t, func(t *testing.T, set testenv.CompilerSet) {
		t.Setenv("CUDA_HOME", runtimeHome(t, set.Linker))
		whole, bystander := ltoOf(t, selfContained), object(t, storing(1), jit.Cubin)
		Equal(t, kernelsOf(t, linksQuietly(t, whole, bystander)), []string{"first", "store"})

		defined := linksQuietly(t, ltoOf(t, readsAbsent), object(t, "__device__ int absent = 0x64636261;", jit.Cubin))
		Equal(t, bytes.Contains(defined.Code, []byte("abcd")), true)

		Equal(t, hasRuntime(Must(link(t, ltoOf(t, launcher), bystander))(t)), true)
		Equal(t, kernelsOf(t, linksQuietly(t, whole, object(t, secondCaller, jit.Cubin))), []string{"first", "second"})
	})
}

func TestEveryReleaseLinksLTOIRWithCubinsForDebugging(t *testing.T) {
	testenv.Slow(t)
	eachLinker(t, func(t *testing.T, _ testenv.CompilerSet) {
		Fails(t, Err(link(t, object(t, caller, jit.Cubin))), nvjitlink.ErrInternal) // from here on, results are checked too
		e, plain := newFake(t), []kernel.Image{ltoOf(t, selfContained), object(t, secondCaller, jit.Cubin)}
		debug := []kernel.Image{
			compile(t, selfContained, jit.Options{Arch: "sm_90", Output: jit.LTOIR, LineInfo: true}),
			compile(t, secondCaller, jit.Options{Arch: "sm_90", Relocatable: true, Debug: true}),
		}
		for _, opts := range []jit.LinkOptions{{}, {Debug: true}, {LineInfo: true}, {Flags: []string{"-g"}}} {
			opts.Arch = "sm_90"
			for _, images := range [][]kernel.Image{plain, debug} {
				im := Must(jit.Link(t.Context(), images, opts))(t)
				Equal(t, kernelsOf(t, im), []string{"first", "second"})
				Equal(t, onFake(t, e, im, "second"), onePointer)
			}
		}
	})
}

// What NVRTC 12 makes has a note of its length. Without one, only the linker's complaint tells of a cut.
func TestEveryReleaseRefusesCutLTOIR(t *testing.T) {
	eachLinker(t, func(t *testing.T, set testenv.CompilerSet) {
		good, lto := ltoOf(t, storing(1)), ltoOf(t, callee)
		for n := len(lto.Code) - 8; n > 0; n -= len(lto.Code) / 16 {
			_, err := link(t, good, kernel.Image{Code: lto.Code[:n]})
			if set.NVRTC < 1300 {
				Fails(t, err, kernel.ErrBadImage, "images[1]", "cut short")
			} else if err == nil {
				t.Errorf("%d of %d bytes link", n, len(lto.Code))
			}
		}
		// A cut at a multiple of 4 bytes could end this process.
		unnoted := bytes.Replace(lto.Code, []byte("cudagen:"), make([]byte, 8), 1)
		OK(t, Err(link(t, good, kernel.Image{Code: unnoted})))
		for _, n := range []int{len(unnoted) - 1, len(unnoted)/2 | 1} {
			Fails(t, Err(link(t, good, kernel.Image{Code: unnoted[:n]})), kernel.ErrBadImage, "images[1]", "cut short")
		}
	})
}

func BenchmarkLink(b *testing.B) {
	for name, images := range map[string][]kernel.Image{
		"cubins": {object(b, caller, jit.Cubin), object(b, callee, jit.Cubin)},
		"LTO-IR": {object(b, caller, jit.LTOIR), object(b, callee, jit.LTOIR)},
		"mixed":  {object(b, caller, jit.LTOIR), object(b, callee, jit.Cubin)},
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				OK(b, Err(link(b, images...)))
			}
		})
	}
}
