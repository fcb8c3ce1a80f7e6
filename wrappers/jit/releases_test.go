package jit_test

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/cudagen/cudagen/bindings/nvjitlink"
	. "github.com/cudagen/cudagen/internal/testing/gputest"
	"github.com/cudagen/cudagen/internal/testing/testenv"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/cudatest"
	"github.com/cudagen/cudagen/wrappers/jit"
	"github.com/cudagen/cudagen/wrappers/kernel"
)

// notAgain skips, in the second run that TestWithCUDA12 makes, a test that chooses its own libraries.
func notAgain(t *testing.T) {
	t.Helper()
	if os.Getenv(cuda12Variable) != "" {
		t.Skip("it has run already")
	}
}

// eachLinker leaves out an NVRTC that is too new for its nvJitLink.
func eachLinker(t *testing.T, test func(*testing.T, testenv.CompilerSet), env ...string) {
	t.Helper()
	notAgain(t)
	testenv.EachCompiler(t, func(t *testing.T, set testenv.CompilerSet) {
		if set.NVRTC > set.Linker {
			t.Skip("no nvJitLink of this release is packaged")
		}
		test(t, set)
	}, env...)
}

// scrubFreedMemory makes glibc overwrite what is freed, so that a library that goes on using it is likely to crash.
const scrubFreedMemory = "MALLOC_PERTURB_=165"

// onFake loads an image on a fake sm_90, and returns the parameters of a kernel.
func onFake(t *testing.T, e *Env, im kernel.Image, name string) []kernel.Param {
	t.Helper()
	return Must(Must(Keep(kernel.Load(e.GPU, im))(t).Kernel(name))(t).Params())(t)
}

func newFake(t *testing.T) *Env { return Fake(t, cudatest.FakeOptions{DriverVersion: 13040}) }

const callsTheDriver = `__global__ void k(cudaGraphExec_t g, void **p) {
	cudaGraphLaunch(g, 0); printf("x"); free(p[0]); p[1] = malloc(8); assert(p[2]);
}`

var futurePTX = kernel.Image{Code: []byte(".version 99.0\n.target sm_90\n")}

var onePointer = []kernel.Param{{Offset: 0, Size: 8}}

func TestEveryReleaseCompilesWhatLoads(t *testing.T) {
	const source = `__device__ int total; extern "C" __global__ void k(int *p) { printf("%d", total += *p); }`
	notAgain(t)
	testenv.EachCompiler(t, func(t *testing.T, _ testenv.CompilerSet) {
		e := newFake(t)
		for _, opts := range []jit.Options{{}, {LineInfo: true}, {Debug: true}, {Output: jit.PTX}} {
			opts.Arch = "sm_90"
			im := compile(t, source, opts)
			Equal(t, onFake(t, e, im, "k"), onePointer)
			Equal(t, onFake(t, e, pack(t, false, im), "k"), onePointer)
			Equal(t, slices.Collect(maps.Keys(Must(im.Parts())(t)[0].Symbols().Kernels)), []string{"k"})
			if opts.Debug {
				OK(t, Err(Must(im.Parts())(t)[0].DWARF()))
			}
		}
		for _, arch := range compiler(t).Archs[:1] { // older cubins have another kind of relocation
			OK(t, compile(t, source, jit.Options{Arch: arch}).Check())
		}
	})
}

func TestEveryReleaseLinksWhatLoads(t *testing.T) {
	notAgain(t)
	testenv.EachCompiler(t, func(t *testing.T, set testenv.CompilerSet) {
		e := newFake(t)
		for _, output := range outputs {
			im, err := link(t, object(t, caller, output), object(t, callee, output))
			if set.NVRTC > set.Linker {
				wantText(t, fmt.Sprint(err), "at least as new as the compiler of images[0]. This one is 13.2, from ")
				continue
			}
			OK(t, err)
			Equal(t, onFake(t, e, im, "run<6>"), onePointer)
		}
	})
}

func TestEveryReleaseTakesTheRightPartOfAFatbin(t *testing.T) {
	eachLinker(t, func(t *testing.T, set testenv.CompilerSet) {
		var images []kernel.Image
		for _, arch := range []cuda.Arch{"sm_86", "sm_87", "sm_80"} {
			source := fmt.Sprintf(`extern "C" __global__ void %s() {}`, arch)
			images = append(images, compile(t, source, jit.Options{Arch: arch, Relocatable: true}))
		}
		picks := map[cuda.Arch]string{"sm_80": "sm_80", "sm_86": "sm_86", "sm_87": "sm_87", "sm_89": "sm_86"}
		if set.Linker >= 1302 { // it no longer keeps a Jetson's cubins apart
			picks["sm_89"] = "sm_87"
		}
		for to, want := range picks {
			for _, compress := range []bool{false, true} {
				im := Must(jit.Link(t.Context(), []kernel.Image{pack(t, compress, images...)}, jit.LinkOptions{Arch: to}))(t)
				Equal(t, slices.Collect(maps.Keys(Must(im.Parts())(t)[0].Symbols().Kernels)), []string{want})
			}
		}
	}, scrubFreedMemory)
}

// After some refusals, nvJitLink 12.4 to 13.0 hangs on every other thread.
func TestEveryReleaseLinksAfterARefusal(t *testing.T) {
	eachLinker(t, func(t *testing.T, set testenv.CompilerSet) {
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		for80 := jit.Options{Arch: "sm_80", Relocatable: true}
		good, incomplete := compile(t, storing(1), for80), object(t, caller, jit.Cubin)
		Fails(t, Err(link(t, incomplete)), nvjitlink.ErrInternal, "_Z6helperi")
		first := Must(jit.Link(ctx, []kernel.Image{good}, jit.LinkOptions{Arch: "sm_80"}))(t)
		for name, c := range map[string]struct {
			image kernel.Image
			opts  jit.LinkOptions
		}{
			"a desktop's cubin for a Jetson": {good, jit.LinkOptions{Arch: "sm_87"}},
			"an undefined function":          {incomplete, for90},
			"bad PTX":                        {kernel.Image{Code: []byte(".version 8.0\n.target sm_90\nnonsense")}, for90},
			"PTX of a later release":         {futurePTX, for90},
			"an unknown option":              {good, jit.LinkOptions{Arch: "sm_80", Flags: []string{"-nonsense"}}},
		} {
			allowed := c.opts.Arch == "sm_87" && set.Linker >= 1302
			if _, err := jit.Link(ctx, []kernel.Image{c.image}, c.opts); err == nil && !allowed {
				t.Errorf("%s links", name)
			}
			for range 2 {
				Equal(t, Must(jit.Link(ctx, []kernel.Image{good}, jit.LinkOptions{Arch: "sm_80"}))(t).Code, first.Code)
			}
		}
		// Once it has refused PTX of a later release, nvJitLink reports success for these.
		const callsC = `extern "C" __device__ int absent(); __global__ void k(int *p) { *p = absent(); }`
		Fails(t, Err(link(t, incomplete)), nvjitlink.ErrInternal, "_Z6helperi")
		Fails(t, Err(link(t, object(t, callsC, jit.Cubin))), nvjitlink.ErrInternal, "absent")
		OK(t, Err(link(t, object(t, callsTheDriver, jit.Cubin))))
	})
}

func linkFor(t *testing.T, arch cuda.Arch, output jit.Output) (kernel.Image, error) {
	t.Helper()
	// Its symbol tells its signature, which spares a second pass.
	const source = "__global__ void store(int *out) { *out = 7; }"
	part := compile(t, source, jit.Options{Arch: arch, Output: output, Relocatable: true})
	return jit.Link(t.Context(), []kernel.Image{part}, jit.LinkOptions{Arch: arch})
}

func TestEveryReleaseLinksForTheGPUsOfItsNVRTC(t *testing.T) {
	testenv.Slow(t)
	eachLinker(t, func(t *testing.T, _ testenv.CompilerSet) {
		for _, arch := range compiler(t).Archs {
			Equal(t, partsOf(t, Must(linkFor(t, arch, jit.LTOIR))(t)), "cubin "+string(arch))
		}
	})
}

func TestALinkForAGPUNewerThanTheLinker(t *testing.T) {
	eachLinker(t, func(t *testing.T, _ testenv.CompilerSet) {
		known := compiler(t).Archs
		Equal(t, partsOf(t, Must(linkFor(t, "sm_130", jit.LTOIR))(t)), "PTX "+string(known[len(known)-1]))
		Fails(t, Err(linkFor(t, "sm_130", jit.Cubin)), jit.ErrUnsupportedArch, "does not know sm_130", "takes only LTO-IR")
	})
}
