package jit_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/cudagen/cudagen/bindings/nvfatbin"
	"github.com/cudagen/cudagen/bindings/nvrtc"
	. "github.com/cudagen/cudagen/internal/testing/gputest"
	"github.com/cudagen/cudagen/internal/testing/testenv"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/jit"
	"github.com/cudagen/cudagen/wrappers/kernel"
)

func TestFatbinHoldsEveryForm(t *testing.T) {
	images := []kernel.Image{object(t, caller, jit.Cubin), object(t, caller, jit.PTX), object(t, caller, jit.LTOIR)}
	plain, small := pack(t, false, images...), pack(t, true, images...)
	for _, im := range []kernel.Image{plain, small} {
		Equal(t, im.Format(), kernel.Fatbin)
		Equal(t, partsOf(t, im), "cubin sm_90, PTX sm_90, LTO-IR sm_90")
		Equal(t, im.Names, images[0].Names)
	}
	wantText(t, string(Must(plain.Parts())(t)[0].Code), string(images[0].Code))
	if len(small.Code) >= len(plain.Code) {
		t.Errorf("%d bytes compress to %d", len(plain.Code), len(small.Code))
	}
}

func TestBadFatbinInput(t *testing.T) {
	cubin := object(t, callee, jit.Cubin)
	refused := func(images ...kernel.Image) error { return Err(jit.Fatbin(images, jit.FatbinOptions{})) }
	Fails(t, refused(), jit.ErrBadOption, "no images")
	Fails(t, refused(), cuda.ErrInvalidValue)
	Fails(t, refused(kernel.Image{Code: []byte("x")}), cuda.ErrInvalidValue, "bad image")
	Fails(t, refused(cubin, kernel.Image{Code: cubin.Code[:100]}), kernel.ErrBadImage, "images[1]", "cut short")
	Fails(t, refused(pack(t, false, cubin)), kernel.ErrBadImage, "a fatbin already")
	Fails(t, refused(kernel.Image{Code: []byte(".version 8.0")}), kernel.ErrBadImage, "no architecture")
	Fails(t, refused(cubin, object(t, caller, jit.Cubin)), jit.ErrBadOption, "both cubin for sm_90")
	Fails(t, Err(jit.Fatbin([]kernel.Image{cubin}, jit.FatbinOptions{Flags: []string{"-nonsense"}})), nvfatbin.ErrUnrecognizedOption, "-nonsense")
}

func TestCompileFatbin(t *testing.T) {
	compiler(t)
	build := func(source string, opts jit.Options, archs ...cuda.Arch) (kernel.Image, error) {
		return jit.CompileFatbin(t.Context(), source, archs, opts)
	}
	im := Must(build(`__global__ void k() { int idle; }`, jit.Options{Names: []string{"k"}}, "sm_86", "sm_90a", "sm_80", "sm_86", "sm_100f"))(t)
	Equal(t, partsOf(t, im), "cubin sm_86, cubin sm_90a, cubin sm_80, cubin sm_100, PTX sm_86") // a cubin does not record the "f"
	Equal(t, im.Names, map[string]string{"k": "_Z1kv"})
	Equal(t, strings.Count(im.Log, "never referenced"), 1)

	Fails(t, Err(build("#if __CUDA_ARCH__ == 750\n#error too old\n#endif", jit.Options{}, "sm_90", "sm_75")), nvrtc.ErrCompilation, "sm_75: ", "too old")
	Fails(t, Err(build("", jit.Options{Arch: "sm_90"})), jit.ErrBadOption, "sets Arch and Output itself")
	Fails(t, Err(build("", jit.Options{}, "hopper")), jit.ErrBadOption, "hopper")
}

func TestCompileFatbinCoversEveryGPUByDefault(t *testing.T) {
	testenv.Slow(t)
	want, known := map[int]string{
		12: "cubin sm_50, cubin sm_60, cubin sm_70, cubin sm_72, cubin sm_80, cubin sm_87, cubin sm_90, cubin sm_100, cubin sm_101, cubin sm_120, PTX sm_120",
		13: "cubin sm_75, cubin sm_80, cubin sm_87, cubin sm_90, cubin sm_100, cubin sm_110, cubin sm_120, PTX sm_120",
	}[compiler(t).Major]
	if !known {
		t.Skip("an NVRTC of another major version")
	}
	Equal(t, partsOf(t, Must(jit.CompileFatbin(t.Context(), storing(1), nil, jit.Options{}))(t)), want)
}

func TestDefaultArchs(t *testing.T) {
	for supported, want := range map[string]string{
		"sm_50 sm_52 sm_60 sm_61 sm_70 sm_72 sm_75 sm_80 sm_86 sm_87 sm_89 sm_90": "[sm_50 sm_60 sm_70 sm_72 sm_80 sm_87 sm_90]",
		"sm_120 sm_103 sm_100 sm_110 sm_101 sm_121 sm_101 sm_90a sm_100f":         "[sm_100 sm_101 sm_110 sm_120]",
		"sm_72 sm_75 sm_87 sm_89": "[sm_72 sm_75 sm_87 sm_89]",
		"":                        "[]",
	} {
		var archs []cuda.Arch
		for name := range strings.FieldsSeq(supported) {
			archs = append(archs, cuda.Arch(name))
		}
		Equal(t, fmt.Sprint(Must(jit.DefaultArchs(archs))(t)), want)
	}
	Fails(t, Err(jit.DefaultArchs([]cuda.Arch{"sm_90", "hopper"})), jit.ErrBadOption, "hopper")
}

func TestTheDriverPicksFromAFatbin(t *testing.T) {
	e := GPU(t)
	arch := e.GPU.Device().Arch()
	marked := func(value int, arch cuda.Arch, output jit.Output) kernel.Image {
		return compile(t, storing(value), jit.Options{Arch: arch, Output: output})
	}
	own, ptx := marked(1, arch, jit.Cubin), marked(2, "", jit.PTX)
	other := marked(3, map[bool]cuda.Arch{true: "sm_90", false: "sm_80"}[strings.HasPrefix(string(arch), "sm_8")], jit.Cubin)
	for _, compress := range []bool{false, true} {
		Equal(t, stored(t, e, pack(t, compress, other, ptx, own), "store"), 1)
		Equal(t, stored(t, e, pack(t, compress, other, ptx), "store"), 2)
		Fails(t, Err(kernel.Load(e.GPU, pack(t, compress, other))), cuda.ErrNoBinaryForGpu, "the device is "+string(arch), "the driver supports CUDA")
	}
}

func TestEverythingFrom32Goroutines(t *testing.T) {
	testenv.Slow(t)
	compiler(t)
	cache := jit.Cache{Dir: t.TempDir()}
	work := func(g int) error {
		opts := jit.Options{Arch: "sm_90", Output: outputs[g%3], Relocatable: true, Cache: cache}
		shared, err := jit.Compile(t.Context(), callee, opts)
		if err != nil {
			return err
		}
		name := fmt.Sprintf("run<%d>", g)
		opts.Names = []string{name}
		own, err := jit.Compile(t.Context(), caller, opts)
		if err == nil {
			own, err = link(t, own, shared)
		}
		if err == nil {
			own, err = jit.Fatbin([]kernel.Image{own}, jit.FatbinOptions{})
		}
		if err == nil {
			wantText(t, own.Names[name], fmt.Sprintf("_Z3runILi%dEE", g))
			wantText(t, string(own.Code), ".text."+own.Names[name])
		}
		return err
	}
	var wg sync.WaitGroup
	for g := range 32 {
		wg.Go(func() {
			if err := work(g); err != nil {
				t.Error(g, err)
			}
		})
	}
	wg.Wait()
	Equal(t, len(entries(t, cache)), 32+3)
}
