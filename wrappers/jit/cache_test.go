package jit_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/cudagen/cudagen/internal/testing/gputest"
	"github.com/cudagen/cudagen/internal/testing/testenv"
	"github.com/cudagen/cudagen/wrappers/jit"
)

func cachedPTX(t *testing.T) jit.Options {
	return jit.Options{Arch: "sm_80", Output: jit.PTX, Cache: jit.Cache{Dir: filepath.Join(t.TempDir(), "my cache")}}
}

// wantCompile checks a kernel from storing, and where it came from.
func wantCompile(t *testing.T, source string, opts jit.Options, value int, hit bool) {
	t.Helper()
	im, got := cached(t, source, opts)
	wantStored(t, im, value)
	if got != hit {
		t.Errorf("for the value %d, a hit: %v, want %v", value, got, hit)
	}
}

func TestAHitIsTheWholeResult(t *testing.T) {
	const source = "template <int N> __global__ void k() { int idle; }"
	opts := jit.Options{Arch: "sm_90", Names: []string{"k<\t1>"}, Cache: cachedPTX(t).Cache}
	cold := compile(t, source, opts)
	wantText(t, cold.Log, "idle")
	warm, _ := cached(t, source, opts)
	cold.Log = "!" + cold.Log
	Equal(t, warm, cold)
}

func TestTheKeyCoversEveryOption(t *testing.T) {
	testenv.Slow(t)
	base := cachedPTX(t)
	compile(t, storing(1), base)
	for name, change := range map[string]func(o *jit.Options){
		"Arch":            func(o *jit.Options) { o.Arch = "sm_90" },
		"Output":          func(o *jit.Options) { o.Output = jit.LTOIR },
		"Relocatable":     func(o *jit.Options) { o.Relocatable = true },
		"Debug":           func(o *jit.Options) { o.Debug = true },
		"LineInfo":        func(o *jit.Options) { o.LineInfo = true },
		"FastMath":        func(o *jit.Options) { o.FastMath = true },
		"FileName":        func(o *jit.Options) { o.FileName = "other.cu" },
		"Defines":         func(o *jit.Options) { o.Defines = map[string]string{"A": "1"} },
		"Headers":         func(o *jit.Options) { o.Headers = map[string]string{"a": "bc"} },
		"a header's text": func(o *jit.Options) { o.Headers = map[string]string{"a": "bd"} },
		"where it splits": func(o *jit.Options) { o.Headers = map[string]string{"ab": "c"} },
		"StandardHeaders": func(o *jit.Options) { o.StandardHeaders = jit.HeadersAlways },
		"IncludeDirs":     func(o *jit.Options) { o.IncludeDirs = []string{"."} },
		"Names":           func(o *jit.Options) { o.Names = []string{"store"} },
		"Flags":           func(o *jit.Options) { o.Flags = []string{"--ftz=true"} },
	} {
		opts := base
		change(&opts)
		_, first := cached(t, storing(1), opts)
		if _, second := cached(t, storing(1), opts); first || !second {
			t.Errorf("%s: hits: %v, then %v", name, first, second)
		}
	}
	wantCompile(t, storing(222), base, 222, false)
}

func TestTheKeyCoversTheCompiler(t *testing.T) {
	testenv.Slow(t)
	older := testenv.Toolkit(t, "runtime-12.9")
	if compiler(t).Major == 12 && os.Getenv("SHARED_CACHE") == "" {
		t.Skip("needs two compilers")
	}
	opts := jit.Options{Arch: "sm_90", Output: jit.PTX, Cache: jit.Cache{Dir: os.Getenv("SHARED_CACHE")}}
	if opts.Cache.Dir == "" {
		opts.Cache.Dir = t.TempDir()
	}
	version := storing("__CUDACC_VER_MAJOR__ * 100")
	wantCompile(t, version, opts, compiler(t).Major*100, false)
	// With the same headers, nothing but the compiler differs.
	testenv.InChild(t, append(testenv.CompilerEnv(older), "CUDA_HOME="+filepath.Dir(filepath.Dir(compiler(t).Path)), "SHARED_CACHE="+opts.Cache.Dir)...)
}

func TestAChangedHeaderIsNoticed(t *testing.T) {
	testenv.Slow(t)
	for name, c := range map[string]struct {
		include string
		change  func(o *jit.Options)
	}{
		"quoted":               {include: `#include "value.h"`},
		"nested":               {include: `#include <sub/outer.h>`},
		"through a macro":      {include: "#define A <value.h>\n#define B A\n#include B"},
		"oddly written":        {include: "/* \n */ # /**/ inc\\\r\nlude<value.h> // x"},
		"after a raw string":   {include: "__device__ const char *s = R\"x(\" /*)x\";\n#include <value.h>\n// */"},
		"named by a define":    {"#include NAME", func(o *jit.Options) { o.Defines = map[string]string{"NAME": `"value.h"`} }},
		"from a memory header": {`#include "m.h"`, func(o *jit.Options) { o.Headers = map[string]string{"m.h": "#include <value.h>"} }},
		"pre-included":         {"", func(o *jit.Options) { o.Flags = []string{"--pre-include=value.h"} }},
		"in a flag's folder":   {"#include <value.h>", func(o *jit.Options) { o.Flags, o.IncludeDirs = []string{"-I" + o.IncludeDirs[0]}, nil }},
		"beside the source":    {`#include "value.h"`, func(o *jit.Options) { o.FileName, o.IncludeDirs = o.IncludeDirs[0]+"/k.cu", nil }},
	} {
		t.Run(name, func(t *testing.T) {
			dir, opts, source := t.TempDir(), cachedPTX(t), c.include+"\n"+storing("VALUE")
			if opts.IncludeDirs = []string{dir}; c.change != nil {
				c.change(&opts)
			}
			header := filepath.Join(dir, "value.h")
			write(t, filepath.Join(dir, "sub", "outer.h"), `#include "../value.h"`)
			for _, value := range []int{111, 222} { // of one size, and with one modification time
				write(t, header, fmt.Sprint("#define VALUE ", value))
				OK(t, os.Chtimes(header, time.Unix(1e9, 0), time.Unix(1e9, 0)))
				wantCompile(t, source, opts, value, false)
				wantCompile(t, source, opts, value, true)
			}
		})
	}
}

func TestAnEditToASettledHeaderIsNoticed(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	opts, header := cachedPTX(t), filepath.Join(t.TempDir(), "value.h")
	source := fmt.Sprintf("#include %q\n%s", header, storing("VALUE"))
	for _, value := range []int{111, 222} {
		write(t, header, fmt.Sprint("#define VALUE ", value))
		OK(t, os.Chtimes(header, time.Unix(1e9, 0), time.Unix(1e9, 0)))
		wantCompile(t, source, opts, value, false)
		if value == 111 {
			time.Sleep(2100 * time.Millisecond) // from now on a hit trusts the file's stamp
		}
		wantCompile(t, source, opts, value, true)
	}
}

func TestANewHeaderIsNoticed(t *testing.T) {
	first, second, opts := t.TempDir(), t.TempDir(), cachedPTX(t)
	opts.IncludeDirs = []string{first, second}
	source := "#include <lib/value.h>\n#if __has_include(<extra.h>)\n#define EXTRA 1000\n#else\n#define EXTRA 0\n#endif\n" + storing("VALUE + EXTRA")
	write(t, filepath.Join(second, "lib", "value.h"), "#define VALUE 111")
	wantCompile(t, source, opts, 111, false)
	write(t, filepath.Join(first, "unrelated.h"), "")
	wantCompile(t, source, opts, 111, true)
	write(t, filepath.Join(first, "lib", "value.h"), "#define VALUE 222")
	wantCompile(t, source, opts, 222, false)
	write(t, filepath.Join(second, "extra.h"), "")
	wantCompile(t, source, opts, 1222, false)
}

func TestWhatCannotBeFollowedIsNotKept(t *testing.T) {
	opts := cachedPTX(t)
	opts.IncludeDirs = []string{t.TempDir()}
	write(t, filepath.Join(opts.IncludeDirs[0], "h"), "")
	compile(t, storing("__TIME__[7]"), opts)
	compile(t, "#define QUOTE(x) #x\n#include QUOTE(h)", opts)
	if _, err := jit.Compile(t.Context(), "#error", opts); err == nil {
		t.Error("#error compiles")
	}
	opts.Flags = []string{"--time=" + filepath.Join(t.TempDir(), "times.csv")}
	compile(t, "", opts)
	Equal(t, entries(t, opts.Cache), nil)
}

func TestCCCLIsCached(t *testing.T) {
	opts, source := cachedPTX(t), "#include <cuda_fp16.h>\n#include <cuda/std/cstddef>\n"+storing(333)
	wantCompile(t, source, opts, 333, false)
	wantCompile(t, source, opts, 333, true)
}

func TestADamagedEntryIsReplaced(t *testing.T) {
	opts := cachedPTX(t)
	compile(t, storing(222), opts)
	another := Must(os.ReadFile(entries(t, opts.Cache)[0]))(t)
	OK(t, opts.Cache.Clear())
	compile(t, storing(111), opts)
	path := entries(t, opts.Cache)[0]
	whole := Must(os.ReadFile(path))(t)
	for _, damaged := range [][]byte{nil, whole[:len(whole)-1], bytes.Replace(whole, []byte(", 111;"), []byte(", 112;"), 1), another} {
		write(t, path, string(damaged))
		wantStored(t, compile(t, storing(111), opts), 111)
		Equal(t, Must(os.ReadFile(path))(t), whole)
	}
}

func TestACacheThatCannotBeWrittenFailsNoCompile(t *testing.T) {
	opts := cachedPTX(t)
	compile(t, storing(111), opts)
	path := entries(t, opts.Cache)[0]
	OK(t, os.Remove(path))
	write(t, filepath.Join(path, "mine"), "") // a folder in the entry's place
	wantStored(t, compile(t, storing(111), opts), 111)
	Equal(t, len(Must(os.ReadDir(opts.Cache.Dir))(t)), 1)

	opts.Cache.Dir = filepath.Join(path, "mine") // a file in the folder's place
	wantStored(t, compile(t, storing(111), opts), 111)
}

func TestProcessesShareACache(t *testing.T) {
	testenv.Slow(t)
	compiler(t)
	const variable = "SHARED_CACHE"
	if dir := os.Getenv(variable); dir != "" {
		// There is room for three of the four entries, so they are written, read and removed all the time.
		opts := jit.Options{Output: jit.PTX, Cache: jit.Cache{Dir: dir, MaxBytes: 2500}}
		for i := range 16 {
			value := 100 + (i/2+os.Getpid())%4
			wantStored(t, compile(t, storing(value), opts), value)
		}
		return
	}
	cache := cachedPTX(t).Cache
	self := Must(os.Executable())(t)
	t.Run("four", func(t *testing.T) {
		for range 4 {
			t.Run("", func(t *testing.T) {
				t.Parallel()
				testenv.Run(t, "", []string{variable + "=" + cache.Dir}, self, "-test.run=^TestProcessesShareACache$")
			})
		}
	})
	if kept, all := len(entries(t, cache)), len(Must(os.ReadDir(cache.Dir))(t)); kept == 0 || kept != all {
		t.Errorf("%d entries among %d files", kept, all)
	}
}

func TestMovingClearingAndTurningOff(t *testing.T) {
	moved, own := t.TempDir(), t.TempDir()
	t.Setenv("CUDAGEN_CACHE", "")
	if base, err := os.UserCacheDir(); err == nil {
		Equal(t, jit.Cache{}.Folder(), filepath.Join(base, "cudagen", "jit"))
	}
	t.Setenv("CUDAGEN_CACHE", "off")
	Equal(t, []string{jit.Cache{}.Folder(), jit.Cache{Dir: own}.Folder(), jit.Cache{Dir: own, Off: true}.Folder()}, []string{"", own, ""})
	OK(t, jit.Cache{}.Clear())

	t.Setenv("CUDAGEN_CACHE", moved)
	compile(t, "", jit.Options{Output: jit.PTX, Cache: jit.Cache{Off: true}})
	Equal(t, len(entries(t, jit.Cache{})), 0)
	compile(t, "", jit.Options{Output: jit.PTX})
	Equal(t, len(entries(t, jit.Cache{Dir: moved})), 1)

	mine := []string{"notes.jit", strings.Repeat("a", 64)}
	for _, name := range mine {
		write(t, filepath.Join(moved, name), "mine")
	}
	OK(t, jit.Cache{}.Clear())
	var left []string
	for _, file := range Must(os.ReadDir(moved))(t) {
		left = append(left, file.Name())
	}
	Equal(t, left, slices.Sorted(slices.Values(mine)))
	OK(t, jit.Cache{Dir: filepath.Join(moved, "absent")}.Clear())
}
