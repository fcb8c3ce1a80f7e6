package jit_test

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cudagen/cudagen/bindings/nvjitlink"
	. "github.com/cudagen/cudagen/internal/testing/gputest"
	"github.com/cudagen/cudagen/internal/testing/testenv"
	"github.com/cudagen/cudagen/wrappers/jit"
	"github.com/cudagen/cudagen/wrappers/kernel"
	"github.com/cudagen/cudagen/wrappers/mem"
)

const (
	caller = `extern __device__ int helper(int); template <int N> __global__ void run(int *p) { *p = helper(N); }`
	callee = `__device__ int helper(int x) { return 7 * x; }`
)

var (
	outputs  = []jit.Output{jit.Cubin, jit.PTX, jit.LTOIR}
	for90    = jit.LinkOptions{Arch: "sm_90"}
	linkable sync.Map // the arguments of object → kernel.Image
)

// object compiles source for linking, once in a run for each NVRTC.
func object(t testing.TB, source string, output jit.Output) kernel.Image {
	t.Helper()
	key := fmt.Sprint(output, source)
	if im, ok := linkable.Load(key); ok {
		return im.(kernel.Image)
	}
	opts := jit.Options{Arch: "sm_90", Output: output, Relocatable: true}
	opts.Cache.Dir = os.Getenv(objectsVariable)
	if source == caller {
		opts.Names = []string{"run<6>"}
	}
	im := compile(t, source, opts)
	linkable.Store(key, im)
	return im
}

func link(t testing.TB, images ...kernel.Image) (kernel.Image, error) {
	return jit.Link(t.Context(), images, for90)
}

func pack(t testing.TB, compress bool, images ...kernel.Image) kernel.Image {
	t.Helper()
	return Must(jit.Fatbin(images, jit.FatbinOptions{Compress: compress}))(t)
}

// eachLink links caller with callee in every pair of forms.
func eachLink(t *testing.T, check func(t *testing.T, im kernel.Image, bothLTO bool)) {
	for _, first := range outputs {
		for _, second := range outputs {
			a, b := object(t, caller, first), object(t, callee, second)
			forms := map[string]kernel.Image{b.Format().String(): b}
			if first == second {
				forms["fatbin"] = pack(t, false, b)
				forms["compressed"] = pack(t, true, b)
			}
			for name, b := range forms {
				t.Run(fmt.Sprint(a.Format(), "+", name), func(t *testing.T) {
					check(t, Must(link(t, a, b))(t), first == jit.LTOIR && second == jit.LTOIR)
				})
			}
		}
	}
}

func TestLinkTakesEveryForm(t *testing.T) {
	eachLink(t, func(t *testing.T, im kernel.Image, bothLTO bool) {
		Equal(t, partsOf(t, im), "cubin sm_90")
		Equal(t, Must(im.Parts())(t)[0].Linked, true)
		Equal(t, im.Names, map[string]string{"run<6>": "_Z3runILi6EEvPi"})
		if inlined := !bytes.Contains(im.Code, []byte(".text._Z6helperi")); inlined != bothLTO {
			t.Errorf("inlined: %v", inlined)
		}
	})
}

// stored runs a kernel that stores one number.
func stored(t *testing.T, e *Env, im kernel.Image, name string) int32 {
	t.Helper()
	mod, out := Keep(kernel.Load(e.GPU, im))(t), Keep(mem.Alloc[int32](e.GPU, 1))(t)
	OK(t, Must(mod.Kernel(name))(t).Grid(1).Block(1).Launch(e.Stream, out))
	return Must(out.Download(t.Context(), e.Stream))(t)[0]
}

func TestLinkedCodeRuns(t *testing.T) {
	e := GPU(t)
	if !strings.HasPrefix(string(e.GPU.Device().Arch()), "sm_9") {
		t.Skip("the images are for sm_90")
	}
	eachLink(t, func(t *testing.T, im kernel.Image, _ bool) { Equal(t, stored(t, e, im, "run<6>"), 42) })
}

func TestLinkTakesPTXAsItIsSaved(t *testing.T) {
	text := string(object(t, callee, jit.PTX).Code)
	for _, saved := range []string{text + "\x00", "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"), strings.TrimSpace(text)} {
		code := []byte(saved + "not PTX")[:len(saved)] // no NUL follows it
		OK(t, Err(link(t, object(t, caller, jit.Cubin), kernel.Image{Code: code})))
	}
}

func TestLinkOptions(t *testing.T) {
	for section, c := range map[string]struct {
		compile jit.Options
		link    jit.LinkOptions
	}{
		".debug_info": {jit.Options{Debug: true}, jit.LinkOptions{Debug: true, LineInfo: true}},
		".debug_line": {jit.Options{LineInfo: true, Output: jit.LTOIR}, jit.LinkOptions{LineInfo: true}},
	} {
		c.compile.Arch, c.compile.Relocatable, c.link.Arch = "sm_80", true, "sm_86"
		im := Must(jit.Link(t.Context(), []kernel.Image{compile(t, storing(1), c.compile)}, c.link))(t)
		Equal(t, partsOf(t, im), "cubin sm_86")
		wantText(t, string(im.Code), section)
	}
	images := []kernel.Image{object(t, storing(1), jit.PTX)}
	wantText(t, Must(jit.Link(t.Context(), images, jit.LinkOptions{Arch: "sm_90", Flags: []string{"-verbose"}}))(t).Log, "registers")
	Fails(t, Err(jit.Link(t.Context(), images, jit.LinkOptions{})), jit.ErrBadOption, "Arch")
	// The failed create returns a live handle, which holds the log.
	Fails(t, Err(jit.Link(t.Context(), images, jit.LinkOptions{Arch: "sm_90", Flags: []string{"-nonsense"}})), nvjitlink.ErrUnrecognizedOption, "-nonsense")
}

func TestBadLinkInputIsAnError(t *testing.T) {
	good := object(t, storing(1), jit.Cubin) // it links alone, so a bad image that is passed over would go unseen
	cubin, ptx := object(t, callee, jit.Cubin), object(t, callee, jit.PTX)
	finished := compile(t, callee, jit.Options{Arch: "sm_90"})
	half := func(im kernel.Image) kernel.Image { return kernel.Image{Code: im.Code[:len(im.Code)/2]} }
	for name, c := range map[string]struct {
		bad    kernel.Image
		want   error
		phrase string
	}{
		"empty":                   {kernel.Image{}, kernel.ErrBadImage, "empty"},
		"source":                  {kernel.Image{Code: []byte(caller)}, kernel.ErrBadImage, "jit.Compile"},
		"half a cubin":            {half(cubin), kernel.ErrBadImage, "cut short"},
		"half a fatbin":           {half(pack(t, false, cubin)), kernel.ErrBadImage, "cut short"},
		"PTX with no end":         {kernel.Image{Code: ptx.Code[:bytes.LastIndexByte(ptx.Code, '}')]}, nvjitlink.ErrPtxCompile, "syntax"},
		"not relocatable":         {finished, kernel.ErrBadImage, "Relocatable"},
		"not relocatable, packed": {pack(t, false, finished), kernel.ErrBadImage, "Relocatable"},
		"an older cubin":          {compile(t, callee, jit.Options{Arch: "sm_80", Relocatable: true}), kernel.ErrBadImage, "sm_80"},
		"newer PTX":               {compile(t, callee, jit.Options{Arch: "sm_100", Output: jit.PTX}), kernel.ErrBadImage, "sm_100"},
		"the same again":          {good, jit.ErrDefinedTwice, "store"},
		"the same as PTX":         {object(t, storing(1), jit.PTX), jit.ErrDefinedTwice, "store"},
		"the same as LTO-IR":      {object(t, storing(1), jit.LTOIR), jit.ErrDefinedTwice, "store"},
	} {
		t.Run(name, func(t *testing.T) { Fails(t, Err(link(t, good, c.bad)), c.want, "link: ", c.phrase) })
	}
	Fails(t, Err(link(t)), jit.ErrBadOption, "no images")
	Fails(t, Err(link(t, cubin)), jit.ErrNoKernels)
	Fails(t, Err(link(t, kernel.Image{Code: good.Code, Names: map[string]string{"k": "a"}}, kernel.Image{Code: cubin.Code, Names: map[string]string{"k": "b"}})),
		jit.ErrBadOption, `"k" means b here`)
	OK(t, Err(link(t, good, cubin)))
}

func TestCompressedLinkInputIsCheckedToo(t *testing.T) {
	good := object(t, storing(1), jit.Cubin)
	Fails(t, Err(link(t, good, pack(t, true, good))), jit.ErrDefinedTwice, "store")
	finished := compile(t, storing(2), jit.Options{Arch: "sm_90"})
	Fails(t, Err(link(t, good, pack(t, true, finished))), kernel.ErrBadImage, "images[1]", "Relocatable")
}

func TestLinkNamesWhatIsMissingOrDefinedTwice(t *testing.T) {
	for _, output := range outputs {
		variable := object(t, "__device__ int total[2] = {1, 2};", output)
		for phrase, images := range map[string][]kernel.Image{
			"helper": {object(t, caller, output)},
			"total":  {object(t, storing(1), output), variable, variable},
		} {
			if _, err := link(t, images...); err == nil || !strings.Contains(err.Error(), phrase) {
				t.Errorf("%v, %s: got %v", images[0].Format(), phrase, err)
			}
		}
		// Each source may instantiate a template.
		OK(t, Err(link(t, object(t, caller, output), object(t, caller, output), object(t, callee, output))))
	}
}

func TestTheLinkersMessagesOutliveACollection(t *testing.T) {
	testenv.Slow(t)
	compiler(t)
	if !testenv.InChild(t, "GODEBUG=clobberfree=1") {
		return
	}
	images := []kernel.Image{object(t, caller, jit.Cubin), object(t, storing(1), jit.PTX)}
	go func() {
		for t.Context().Err() == nil {
			runtime.GC()
		}
	}()
	for range 20 {
		Fails(t, Err(link(t, images...)), nvjitlink.ErrInternal, "Undefined reference to '_Z6helperi' in 'images[0]'")
	}
}

// nvJitLink 12.4 to 13.0 would hang on any other thread from then on.
func TestALinkWorksAfterARefusal(t *testing.T) {
	good := []kernel.Image{compile(t, `extern "C" __global__ void k() {}`, jit.Options{Arch: "sm_80", Relocatable: true})}
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	defer cancel()
	_, refusal := jit.Link(ctx, good, jit.LinkOptions{Arch: "sm_87"})
	t.Log("for sm_87:", refusal)
	for range 4 {
		Must(jit.Link(ctx, good, jit.LinkOptions{Arch: "sm_80"}))(t)
	}
}
