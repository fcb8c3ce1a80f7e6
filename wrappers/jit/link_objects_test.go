package jit_test

import (
	"bytes"
	"cmp"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/cudagen/cudagen/internal/testing/gputest"
	"github.com/cudagen/cudagen/internal/testing/testenv"
	"github.com/cudagen/cudagen/wrappers/jit"
	"github.com/cudagen/cudagen/wrappers/kernel"
)

// A workshop makes files with the host's tools.
type workshop struct {
	t   *testing.T
	dir string
}

func newWorkshop(t *testing.T) workshop { return workshop{t, t.TempDir()} }

// run returns the file that a command makes.
func (w workshop) run(file, program string, args ...string) kernel.Image {
	w.t.Helper()
	testenv.Run(w.t, w.dir, nil, program, args...)
	return kernel.Image{Code: Must(os.ReadFile(filepath.Join(w.dir, file)))(w.t)}
}

func (w workshop) nvcc(nvcc, file, source, flags string) kernel.Image {
	w.t.Helper()
	write(w.t, filepath.Join(w.dir, file+".cu"), source)
	return w.run(file, nvcc, append(strings.Fields(flags), "-o", file, file+".cu")...)
}

func (w workshop) archive(file string, members ...string) kernel.Image {
	w.t.Helper()
	return w.run(file, "ar", append([]string{"rcs", file}, members...)...)
}

// wrap puts a fatbin where nvcc -dc would, for the releases whose nvcc is not installed.
func (w workshop) wrap(file string, fatbin kernel.Image) kernel.Image {
	w.t.Helper()
	write(w.t, filepath.Join(w.dir, "code"), string(fatbin.Code))
	write(w.t, filepath.Join(w.dir, "wrap.s"), ".section __nv_relfatbin, \"a\"\n.balign 8\n.incbin \"code\"\n")
	return w.run(file, "as", "-o", file, "wrap.s")
}

const nvccCaller = `extern __device__ int helper(int);
static __global__ void run(int *p) { *p = helper(6); }
void start(int *p) { run<<<1, 1>>>(p); }`

func TestWhatNvccMakesLinks(t *testing.T) {
	once(t)
	nvcc := testenv.Nvcc(t)
	if !testenv.InChild(t, testenv.CompilerEnv(testenv.Toolkit(t, testenv.NvccToolkit))...) {
		return
	}
	e, w := newFake(t), newWorkshop(t)
	build := func(file, source, flags string) kernel.Image { return w.nvcc(nvcc, file, source, "-arch=sm_90 "+flags) }
	const longName = "a_helper_with_a_long_name.o"
	main, helper := build("main.o", nvccCaller, "-dc"), build(longName, callee, "-dc")
	finished := build("finished.o", storing(1), "-c")
	build("idle.o", "int idle() { return 0; }", "-dc")
	write(t, filepath.Join(w.dir, "host.c"), "int host(void) { return 0; }")
	host := w.run("host.o", "g++", "-c", "host.c")
	lto := build("lto.o", callee, "-dc -dlto")
	const unlaunched = `extern __device__ int helper(int); __global__ void run(int *p) { *p = helper(6); }`
	program := build("program.o", unlaunched, "-dc -dlto")

	t.Run("to a cubin", func(t *testing.T) {
		for name, images := range map[string][]kernel.Image{
			"Zstandard":    {main, helper},
			"LZ4":          {main, build("lz4.o", callee, "-dc --compress-mode=speed")},
			"uncompressed": {main, build("plain.o", callee, "-dc -no-compress")},
			"LTO-IR":       {main, lto},
			"archive":      {w.archive("all.a", "host.o", longName, "idle.o", "main.o")},
			"ld -r":        {w.run("both.o", "ld", "-r", "-o", "both.o", "main.o", longName)},
			"beside NVRTC": {object(t, caller, jit.Cubin), helper},
		} {
			im, err := link(t, images...)
			if err != nil {
				t.Fatal(name, err)
			}
			Equal(t, onFake(t, e, im, "run"), onePointer)
		}
		Equal(t, hasRuntime(Must(link(t, build("launcher.o", launcher, "-dc")))(t)), true)
		mixed := Must(link(t, w.archive("mixed.a", "main.o", "finished.o"), helper))(t)
		wantText(t, mixed.Log, "images[0](finished.o) is left out")
	})
	t.Run("to PTX", func(t *testing.T) {
		for _, other := range []kernel.Image{
			lto, object(t, callee, jit.LTOIR),
			build("helper.ltoir", callee, "-rdc=true -dlto -ltoir"),
			w.nvcc(nvcc, "helper.fatbin", callee, "-rdc=true -fatbin -gencode arch=compute_80,code=lto_80"),
		} {
			im := Must(jit.Link(t.Context(), []kernel.Image{program, other}, toPTX))(t)
			wantStored(t, im, 42)
			Equal(t, onFake(t, e, im, "run"), onePointer)
		}
	})
	t.Run("refusals", func(t *testing.T) {
		library := w.archive("helper.a", longName)
		Equal(t, partsOf(t, library), "cubin sm_90, PTX sm_90")
		Fails(t, Err(link(t, main, helper, library)), jit.ErrDefinedTwice, "images[2]("+longName+"): _Z6helperi")
		Fails(t, Err(link(t, program, lto, helper)), jit.ErrDefinedTwice, "_Z6helperi", "in images[2]")
		Fails(t, Err(link(t, finished)), kernel.ErrBadImage, "nvcc -dc")
		Fails(t, Err(link(t, main, host)), kernel.ErrBadImage, "images[1]", "object file has no device code")
		Fails(t, Err(link(t, w.archive("host.a", "host.o"))), kernel.ErrBadImage, "archive has no device code")
		Fails(t, Err(link(t, w.run("thin.a", "ar", "rcT", "thin.a", "main.o"))), kernel.ErrBadImage, "thin archive")
		Fails(t, Err(jit.Link(t.Context(), []kernel.Image{main}, jit.LinkOptions{Arch: "sm_80"})), kernel.ErrBadImage, "is for [sm_90]")
		for kind, im := range map[string]kernel.Image{"an object file": main, "an archive": library} {
			Fails(t, Err(kernel.Load(e.GPU, im)), kernel.ErrBadImage, kind, "jit.Link")
			Fails(t, Err(kernel.LoadLibrary(im)), kernel.ErrBadImage, kind, "jit.Link")
			Fails(t, Err(jit.Fatbin([]kernel.Image{im}, jit.FatbinOptions{})), kernel.ErrBadImage, kind, "Link")
		}
	})
}

func TestEveryReleaseLinksCompressedObjects(t *testing.T) {
	eachLinker(t, func(t *testing.T, _ testenv.CompilerSet) {
		e, w := newFake(t), newWorkshop(t)
		main := w.wrap("main.o", pack(t, true, object(t, caller, jit.Cubin)))
		helper := w.wrap("helper.o", pack(t, true, object(t, callee, jit.PTX)))
		Equal(t, Must(main.Parts())(t)[0].Code == nil, true)
		library := w.archive("helper.a", "helper.o")
		Equal(t, onFake(t, e, Must(link(t, main, library))(t), "run"), onePointer)
		Fails(t, Err(link(t, main, helper, library)), jit.ErrDefinedTwice, "images[2](helper.o)")
	}, scrubFreedMemory)
}

// nvJitLink 12.0 ends the process when it is given such PTX.
func TestEveryReleaseSurvivesAnObjectOfALaterOne(t *testing.T) {
	once(t)
	const variable = "CUDAGEN_TEST_OBJECT"
	path := os.Getenv(variable)
	if path == "" {
		w := newWorkshop(t)
		w.nvcc(testenv.Nvcc(t), "k.o", storing(1), "-dc -gencode arch=compute_90,code=compute_90")
		path = filepath.Join(w.dir, "k.o")
	}
	eachLinker(t, func(t *testing.T, set testenv.CompilerSet) {
		_, err := link(t, kernel.Image{Code: Must(os.ReadFile(path))(t)})
		switch {
		case set.Linker < 1209:
			Fails(t, err, kernel.ErrBadImage, "Zstandard needs nvJitLink 13")
		case set.Linker < 1301:
			wantText(t, fmt.Sprint(err), "at least as new as the compiler of images[0]")
		default:
			OK(t, err)
		}
	}, variable+"="+path)
}

func TestADamagedObjectOrArchiveIsAnError(t *testing.T) {
	testenv.Slow(t)
	compiler(t)
	w := newWorkshop(t)
	helper := w.wrap("a_name_of_over_16_bytes.o", pack(t, false, object(t, callee, jit.Cubin)))
	random := rand.New(rand.NewPCG(1, 2))
	for _, im := range []kernel.Image{helper, w.archive("helper.a", "a_name_of_over_16_bytes.o")} {
		OK(t, im.Check())
		for n := range len(im.Code) {
			Fails(t, kernel.Image{Code: im.Code[:n]}.Check(), kernel.ErrBadImage)
		}
		refused := 0
		for range 5000 {
			code := bytes.Clone(im.Code)
			code[random.IntN(len(code))] = byte(random.Uint32())
			if (kernel.Image{Code: code}).Check() != nil {
				refused++
			}
		}
		if refused == 0 {
			t.Errorf("no damage to the %v is noticed", im.Format())
		}
	}
}

// It takes the GPU host's own nvcc, which is of the release of its nvJitLink.
func TestCodeFromNvccRuns(t *testing.T) {
	e, w := GPU(t), newWorkshop(t)
	beside := filepath.Join(filepath.Dir(compiler(t).Path), "../../../bin/nvcc")
	own, _ := exec.LookPath(beside) // the PATH may have one instead
	nvcc, flags := cmp.Or(own, "nvcc"), "-dc -arch="+string(e.GPU.Device().Arch())
	main := w.nvcc(nvcc, "main.o", strings.Replace(nvccCaller, "static ", "", 1), flags)
	w.nvcc(nvcc, "helper.o", callee, flags)
	images := []kernel.Image{main, w.archive("helper.a", "helper.o")}
	Equal(t, stored(t, e, Must(jit.Link(t.Context(), images, jit.LinkOptions{Arch: e.GPU.Device().Arch()}))(t), "run"), 42)
	wantChildRan(t, e, w.nvcc(nvcc, "launcher.o", launcher, flags))
}
