package jit_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cudagen/cudagen/bindings/nvrtc"
	. "github.com/cudagen/cudagen/internal/testing/gputest"
	"github.com/cudagen/cudagen/internal/testing/testenv"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/jit"
	"github.com/cudagen/cudagen/wrappers/kernel"
)

func TestOutputs(t *testing.T) {
	oldest := compiler(t).Archs[0]
	for _, c := range []struct {
		opts   jit.Options
		want   string
		linked bool
	}{
		{jit.Options{Arch: "sm_80"}, "cubin sm_80", true}, // the default suits a driver older than NVRTC
		{jit.Options{Arch: "sm_90a"}, "cubin sm_90a", true},
		{jit.Options{Arch: "sm_120"}, "cubin sm_120", true},
		{jit.Options{Arch: "sm_90", Relocatable: true}, "cubin sm_90", false},
		{jit.Options{Arch: "sm_90a", Output: jit.PTX}, "PTX sm_90a", false},
		{jit.Options{Output: jit.PTX}, "PTX " + string(oldest), false},
		{jit.Options{Arch: "sm_86", Output: jit.LTOIR}, "LTO-IR sm_86", false},
	} {
		im := compile(t, storing(1), c.opts)
		Equal(t, partsOf(t, im), c.want)
		Equal(t, Must(im.Parts())(t)[0].Linked, c.linked)
		if c.opts.Arch != "" { // NVRTC 12.9 warns that its oldest is deprecated
			Equal(t, im.Log, "")
		}
	}
}

func TestOptionsChangeTheCode(t *testing.T) {
	const source = `extern "C" __global__ void k(float *p) { *p = 1 / *p; }`
	plain := compile(t, source, jit.Options{Arch: "sm_90", Output: jit.PTX})
	for phrase, opts := range map[string]jit.Options{
		".debug_info":  {Debug: true, LineInfo: true},
		"my file.cu\"": {LineInfo: true, FileName: "my file.cu"},
		".approx":      {FastMath: true},
		".ftz":         {Flags: []string{"--ftz=true"}},
	} {
		opts.Arch, opts.Output = "sm_90", jit.PTX
		im := compile(t, source, opts)
		if !bytes.Contains(im.Code, []byte(phrase)) || bytes.Contains(plain.Code, []byte(phrase)) || im.Log != "" {
			t.Errorf("%+v does not add %q; log: %s", opts, phrase, im.Log)
		}
	}
}

func TestDefinesAndHeaders(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "my héaders, v=2")
	write(t, filepath.Join(dir, "first", "a.h"), "\ufeff#include \"sub/b.h\"\r\n#define A \\\r\n 1000\r\n")
	write(t, filepath.Join(dir, "first", "sub", "b.h"), "#define B 200")
	write(t, filepath.Join(dir, "second", "a.h"), "#error the first folder wins")
	write(t, filepath.Join(dir, "second", "c.h"), "#error memory wins")
	write(t, filepath.Join(dir, "beside.h"), "#define D 4")
	source := "\ufeff#include <a.h>\r\n#include \"c.h\"\r\n#include \"beside.h\"\r\n" + storing("SUM(A + B, C + D) + sizeof(TEXT) * 10000 EMPTY")
	wantStored(t, compile(t, source, jit.Options{
		Output:      jit.PTX,
		FileName:    filepath.Join(dir, "main.cu"),
		IncludeDirs: []string{filepath.Join(dir, "first"), filepath.Join(dir, "second")},
		Headers:     map[string]string{"c.h": "\ufeff#define C 30"},
		Defines:     map[string]string{"SUM(x, y)": "(x + y)", "TEXT": `"a, -b"`, "EMPTY": ""},
	}), 61234)
}

func TestNameExpressions(t *testing.T) {
	const source = `namespace ns { __device__ int table[2]; template <typename T, int N> __global__ void k(T *p) { *p = N; } }`
	im := compile(t, source, jit.Options{Arch: "sm_90", Names: []string{"ns::k<float, 2>", "&ns::table", "ns::k<float, 2>", "ns::k<int, 1+2>"}})
	Equal(t, im.Names, map[string]string{
		"ns::k<float, 2>": "_ZN2ns1kIfLi2EEEvPT_", "ns::k<int, 1+2>": "_ZN2ns1kIiLi3EEEvPT_", "&ns::table": "_ZN2ns5tableE",
	})
	Fails(t, Err(jit.Compile(t.Context(), source, jit.Options{Arch: "sm_90", Names: []string{"absent<int>"}})), nvrtc.ErrCompilation, `"absent"`)
}

func TestTheLogIsInTheErrorOrTheImage(t *testing.T) {
	wantText(t, compile(t, `__global__ void k() { int idle; }`, jit.Options{Output: jit.PTX}).Log, `"idle" was declared but never referenced`)

	_, err := jit.Compile(t.Context(), "\n"+storing("oops"), jit.Options{Arch: "sm_90", FileName: "mine.cu"})
	Fails(t, err, nvrtc.ErrCompilation, "compile mine.cu: ", `mine.cu(2): error: identifier "oops" is undefined`)
	if e := new(jit.Error); !errors.As(err, &e) || !strings.HasPrefix(e.Log, "mine.cu(2)") || e.Hint != "" {
		t.Errorf("got %#v", err)
	}
}

func TestAMissingHeaderListsTheFolders(t *testing.T) {
	folders := append([]string{"/my/headers"}, compiler(t).IncludeDirs...)
	_, err := jit.Compile(t.Context(), "#include <absent.h>", jit.Options{Arch: "sm_90", IncludeDirs: folders[:1]})
	Fails(t, err, nvrtc.ErrCompilation, append(folders, `open source file "absent.h"`)...)
}

func TestTheToolkitsHeadersAreFound(t *testing.T) {
	source := "#include <cuda_fp16.h>\n#include <cuda/std/cstdint>\n" + storing("sizeof(__half) * 100 + sizeof(cuda::std::int64_t)")
	wantStored(t, compile(t, source, jit.Options{Output: jit.PTX}), 208)
}

func TestBadOptions(t *testing.T) {
	compiler(t)
	for phrase, opts := range map[string]jit.Options{
		"Output is 7":                {Output: 7},
		"a cubin needs an Arch":      {},
		`"90" is not`:                {Arch: "90"},
		`"sm_90 -G" is not`:          {Arch: "sm_90 -G"},
		"FileName":                   {Output: jit.PTX, FileName: "a\nb"},
		`"A=1" is not a macro`:       {Output: jit.PTX, Defines: map[string]string{"A=1": ""}},
		"A has a line break":         {Output: jit.PTX, Defines: map[string]string{"A": "1\n#include <x>"}},
		"not an expression":          {Output: jit.PTX, Names: []string{" "}},
		"IncludeDirs has an empty":   {Output: jit.PTX, IncludeDirs: []string{""}},
		"Cache.MaxBytes is -1":       {Output: jit.PTX, Cache: jit.Cache{MaxBytes: -1}},
		"h has a NUL byte in line 2": {Output: jit.PTX, Headers: map[string]string{"h": "\n#\x00"}},
		"makes no cubin":             {Arch: "sm_90", Flags: []string{"-dlto"}},
	} {
		Fails(t, Err(jit.Compile(t.Context(), storing(1), opts)), jit.ErrBadOption, phrase)
	}
	Fails(t, Err(jit.Compile(t.Context(), "\xff\xfea\x00", jit.Options{Arch: "sm_90"})), jit.ErrBadOption, "UTF-16")
	Fails(t, Err(jit.Compile(t.Context(), "", jit.Options{Arch: "sm_35"})), jit.ErrUnsupportedArch, "sm_35", "sm_90", "an older NVRTC")
	Fails(t, Err(jit.Compile(t.Context(), "", jit.Options{Arch: "sm_90", Flags: []string{"--nonsense"}})), nvrtc.ErrInvalidOption, "--nonsense")
	Fails(t, Err(jit.Compile(t.Context(), "", jit.Options{Arch: "sm_90", Flags: []string{"-DA\x00B"}})), nvrtc.ErrNulInString)

	megabyte, headers := strings.Repeat(" ", 1<<20), map[string]string{}
	for i := range jit.MaxSourceBytes >> 20 {
		headers[fmt.Sprint(i)] = megabyte
	}
	Fails(t, Err(jit.Compile(t.Context(), " ", jit.Options{Arch: "sm_90", Headers: headers})), jit.ErrBadOption, "the limit is 268435456")
}

func TestWithoutNVRTC(t *testing.T) {
	if !testenv.InChild(t) {
		return
	}
	OK(t, nvrtc.SetPath(filepath.Join(t.TempDir(), "absent.so")))
	if _, err := jit.Info(); errors.Is(err, nvrtc.ErrUnsupportedPlatform) {
		t.Skip(err)
	}
	Fails(t, Err(jit.Compile(t.Context(), "", jit.Options{Arch: "sm_90"})), nvrtc.ErrLibraryNotFound, "absent.so")
	Fails(t, Err(jit.CompileFatbin(t.Context(), "", nil, jit.Options{})), nvrtc.ErrLibraryNotFound)
}

// endless takes the optimiser minutes. NVRTC asks whether to stop only between its stages, so the parser is kept busy
// until well after the cancellation.
var endless = strings.Repeat("namespace { static_assert(sizeof(sinf(1.0f) * cosf(2.0f)) == 4); }\n", 30_000) + `template <int N> __device__ __forceinline__ float f(float x) { return f<N - 1>(sinf(x)) + f<N - 1>(cosf(x)); }
template <> __device__ __forceinline__ float f<0>(float x) { return x; }
extern "C" __global__ void k(float *p) { *p = f<14>(*p); }`

func TestCancellation(t *testing.T) {
	testenv.Slow(t)
	compiler(t)
	if !testenv.InChild(t) { // an NVRTC that cannot be stopped ends with the process
		return
	}
	opts := jit.Options{Arch: "sm_90", Cache: jit.Cache{Dir: t.TempDir()}}
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	results := make(chan error)
	for range 3 { // one compiles, and two wait for its result
		go func() { results <- Err(jit.Compile(ctx, endless, opts)) }()
	}
	for range 3 {
		Fails(t, <-results, context.DeadlineExceeded, "compile kernel.cu")
	}
	Equal(t, len(entries(t, opts.Cache)), 0)
	if info := compiler(t); info.Major > 12 || info.Minor >= 8 {
		for stacks, start := make([]byte, 1<<20), time.Now(); bytes.Contains(stacks[:runtime.Stack(stacks, true)], []byte("nvrtc.CompileProgram")); {
			if time.Sleep(10 * time.Millisecond); time.Since(start) > 30*time.Second {
				t.Fatal("the compiler goes on")
			}
		}
	}

	im := compile(t, storing(1), jit.Options{Arch: "sm_90", Relocatable: true})
	Fails(t, Err(jit.Compile(ctx, storing(1), opts)), context.DeadlineExceeded)
	Fails(t, Err(jit.CompileFatbin(ctx, storing(1), nil, jit.Options{})), context.DeadlineExceeded)
	Fails(t, Err(jit.Link(ctx, []kernel.Image{im}, jit.LinkOptions{Arch: "sm_90"})), context.DeadlineExceeded)
}

func TestLargeSourcesDoNotOverflowTheStack(t *testing.T) {
	testenv.Slow(t)
	compiler(t)
	if !testenv.InChild(t) {
		return
	}
	// This overflows 8 MiB in the parser. Being dead code, it costs the optimiser nothing.
	arms := slices.Repeat([]string{"if (x == 1) x = 2;\n"}, 12_000)
	source := "__device__ inline int unused(int x) {" + strings.Join(arms, "else ") + "return x; }\n" + storing(77)
	wantStored(t, compile(t, source, jit.Options{Output: jit.PTX}), 77)
}

func TestAGPUNewerThanNVRTCGetsPTX(t *testing.T) {
	known := compiler(t).Archs
	for arch, want := range map[cuda.Arch]cuda.Arch{"sm_200": known[len(known)-1], "sm_91": "sm_90"} {
		im := compile(t, storing(7), jit.Options{Arch: arch})
		Equal(t, partsOf(t, im), "PTX "+string(want))
		Equal(t, im.Signatures, map[string][]string{"store": {"int*"}})
	}
	Fails(t, Err(jit.Compile(t.Context(), "", jit.Options{Arch: "sm_200a"})), jit.ErrUnsupportedArch, "sm_200a")
}

func TestCompiledCodeIsNotTakenForSource(t *testing.T) {
	for output, name := range map[jit.Output]string{jit.Cubin: "(cubin)", jit.PTX: "(PTX)", jit.LTOIR: "(LTO-IR)"} {
		opts := jit.Options{Arch: "sm_80", Output: output}
		code := compile(t, storing(7), opts).Code
		Fails(t, Err(jit.Compile(t.Context(), string(code), opts)), jit.ErrBadOption, name, "kernel.Load")
	}
}
