package jit_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/cudagen/cudagen/bindings/nvjitlink"
	. "github.com/cudagen/cudagen/internal/testing/gputest"
	"github.com/cudagen/cudagen/internal/testing/testenv"
	"github.com/cudagen/cudagen/wrappers/jit"
	"github.com/cudagen/cudagen/wrappers/kernel"
	"github.com/cudagen/cudagen/wrappers/mem"
)

const launcher = `__global__ void child(int *p) { p[threadIdx.x] = threadIdx.x + 1; }
extern "C" __global__ void parent(int *p) { child<<<1, 4>>>(p); }`

// runtimeHome returns an installation with the device runtime of a release's major version.
func runtimeHome(t *testing.T, r testenv.Release) string {
	t.Helper()
	return testenv.Toolkit(t, fmt.Sprintf("cudart-%d.0", r/100))
}

func runtimeIn(home string) string {
	return filepath.Join(home, "targets/x86_64-linux/lib/libcudadevrt.a")
}

func hasRuntime(im kernel.Image) bool { return bytes.Contains(im.Code, []byte("cuda_device_runtime")) }

// hideRuntimes leaves the search only the linker's own installation and the system's folders.
func hideRuntimes(t *testing.T) {
	t.Helper()
	for _, variable := range []string{"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX", "VIRTUAL_ENV", "HOME"} {
		t.Setenv(variable, "")
	}
	for _, pattern := range []string{"/usr/local/cuda*", "/opt/cuda", "/usr/lib/*/libcudadevrt.a", "/usr/local/lib/python3*/*/nvidia"} {
		if found := Must(filepath.Glob(pattern))(t); len(found) > 0 {
			t.Skip("the machine may have a device runtime in ", found[0])
		}
	}
}

func TestEveryReleaseLinksAKernelThatLaunchesAKernel(t *testing.T) {
	eachLinker(t, func(t *testing.T, set testenv.CompilerSet) {
		e, home := newFake(t), runtimeHome(t, set.Linker)
		t.Setenv("CUDA_HOME", home)
		cubin := object(t, launcher, jit.Cubin)
		for name, images := range map[string][]kernel.Image{
			"cubin":      {cubin},
			"PTX":        {object(t, launcher, jit.PTX)},
			"LTO-IR":     {object(t, launcher, jit.LTOIR)},
			"compressed": {pack(t, true, cubin)},
			"given":      {cubin, {Code: Must(os.ReadFile(runtimeIn(home)))(t)}},
			"no launch":  {object(t, `extern "C" __global__ void parent(int *p) { *p = cudaGetLastError(); }`, jit.Cubin)},
		} {
			im, err := link(t, images...)
			if err != nil || !hasRuntime(im) {
				t.Fatalf("%s: the result lacks the runtime: %v", name, err)
			}
			Equal(t, onFake(t, e, im, "parent"), onePointer)
		}
		Equal(t, hasRuntime(Must(link(t, object(t, callsTheDriver, jit.Cubin)))(t)), false)
	}, scrubFreedMemory)
}

func TestEveryReleaseSaysThatTheDeviceRuntimeIsMissing(t *testing.T) {
	eachLinker(t, func(t *testing.T, set testenv.CompilerSet) {
		hideRuntimes(t)
		if set.Linker == 1301 { // its own installation has one
			Equal(t, hasRuntime(Must(link(t, object(t, launcher, jit.Cubin)))(t)), true)
			return
		}
		for _, output := range outputs {
			Fails(t, Err(link(t, object(t, launcher, output))), jit.ErrNoDeviceRuntime,
				"calls __cudaCDP2", "libcudadevrt.a", "cuda-cudart-static", "CUDA_HOME", "/usr/local/cuda")
		}
		Fails(t, Err(link(t, futurePTX)), nvjitlink.ErrPtxCompile) // from here on, it reports success for what is undefined
		other := runtimeHome(t, map[bool]testenv.Release{true: 1300, false: 1200}[set.Linker < 1300])
		t.Setenv("CUDA_HOME", other)
		Fails(t, Err(link(t, object(t, launcher, jit.Cubin))), jit.ErrNoDeviceRuntime, "libcudadevrt.a: it is from CUDA 1")

		const unused = `__device__ int idle() { return cudaGetLastError(); } __global__ void k() {}`
		OK(t, Err(link(t, object(t, unused, jit.Cubin))))
	})
}

func TestTheSearchPassesOverRuntimesThatDoNotFit(t *testing.T) {
	once(t)
	compiler(t)
	later := Must(os.ReadFile(runtimeIn(testenv.Toolkit(t, testenv.NvccToolkit))))(t)
	good := Must(os.ReadFile(runtimeIn(runtimeHome(t, 1300))))(t)
	if !testenv.InChild(t, testenv.CompilerEnv(testenv.Toolkit(t, "runtime-13.0"))...) {
		return
	}
	hideRuntimes(t)
	top, im := filepath.Join(t.TempDir(), "a [folder]"), object(t, launcher, jit.Cubin)
	t.Setenv("CUDA_HOME", top)
	write(t, filepath.Join(top, "lib64/libcudadevrt.a"), string(later))
	write(t, filepath.Join(top, "lib/libcudadevrt.a"), string(good[:len(good)/2]))
	write(t, filepath.Join(top, "lib/x86_64-linux-gnu/libcudadevrt.a"), "")
	Fails(t, Err(link(t, im)), jit.ErrNoDeviceRuntime, "lib64/libcudadevrt.a: nvJitLink refuses it", "cut short", "not an archive")

	t.Setenv("VIRTUAL_ENV", top)
	write(t, filepath.Join(top, "lib/python3.12/site-packages/nvidia/cu13/lib/libcudadevrt.a"), string(good))
	Equal(t, hasRuntime(Must(link(t, im))(t)), true)
}

// wantChildRan launches launcher's parent.
func wantChildRan(t *testing.T, e *Env, images ...kernel.Image) {
	t.Helper()
	im, err := jit.Link(t.Context(), images, jit.LinkOptions{Arch: e.GPU.Device().Arch()})
	if errors.Is(err, jit.ErrNoDeviceRuntime) {
		t.Skip(err)
	}
	OK(t, err)
	mod, out := Keep(kernel.Load(e.GPU, im))(t), Keep(mem.Upload(e.Stream, make([]int32, 4)))(t)
	OK(t, Must(mod.Kernel("parent"))(t).Grid(1).Block(1).Launch(e.Stream, out))
	Equal(t, Must(out.Download(t.Context(), e.Stream))(t), []int32{1, 2, 3, 4})
}

func TestAKernelLaunchesAKernel(t *testing.T) {
	e := GPU(t)
	for _, output := range outputs {
		wantChildRan(t, e, compile(t, launcher, jit.Options{Arch: e.GPU.Device().Arch(), Output: output, Relocatable: true}))
	}
}
