package jit_test

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/cudagen/cudagen/internal/testing/gputest"
	"github.com/cudagen/cudagen/internal/testing/testenv"
	"github.com/cudagen/cudagen/wrappers/jit"
	"github.com/cudagen/cudagen/wrappers/kernel"
)

type signatures = map[string][]string

const signedSource = `extern "C" __global__ void add(float *__restrict__ a, const float *b, int n) { int idle; }`

var signed = signatures{"add": {"float*", "const float*", "int"}}

func TestSignaturesOfEveryKindOfKernel(t *testing.T) {
	testenv.Slow(t)
	const prelude = `enum Mode { off }; namespace geo { struct Box { int a; }; } template <class T> struct Of { typedef T type; };
		#define ALL geo::Box box, Mode mode, float4 v, const geo::Box *boxes, char *const *list, unsigned short n, bool b, void *p
		`
	all := []string{"struct geo::Box", "enum Mode", "float4", "const geo::Box*", "char* const*", "unsigned short", "bool", "void*"}
	for name, c := range map[string]struct {
		source string
		opts   jit.Options
		want   signatures
	}{
		"plain": {source: `extern "C" { __global__ void k(ALL) {} __global__ void none() {} }`, want: signatures{"k": all, "none": {}}},
		"by a macro in a header": {`#include "make.h"
			MAKE(short) MAKE(double)`, jit.Options{Headers: map[string]string{"make.h": `#define MAKE(T) extern "C" __global__ void k_##T(const T *) {}`}},
			signatures{"k_short": {"const short*"}, "k_double": {"const double*"}}},
		"in a namespace": {source: `struct Box { int a; };
			namespace in { extern "C" __global__ void k(Box, Mode, float4, const Box *, char *const *, unsigned short, bool, void *) {} }`,
			want: signatures{"k": {"struct Box", "enum Mode", "float4", "const Box*", "char* const*", "unsigned short", "bool", "void*"}}},
		"behind another function": {source: `__device__ void k(int *) {} namespace in { extern "C" __global__ void k(const float *) {} }`,
			want: signatures{"k": {"const float*"}}},
		"behind another kernel": {source: `__global__ void k(int *) {} namespace in { extern "C" __global__ void k(double *) {} }`,
			want: signatures{"k": {"double*"}, "_Z1kPi": {"int*"}}},
		"overloaded": {source: `__global__ void k(float *) {} extern "C" __global__ void k(const unsigned char (*rows)[3], long long, signed char) {}`,
			want: signatures{"_Z1kPf": {"float*"}, "k": {"const unsigned char[3]*", "long long", "signed char"}}},
		"templates": {`template <class T, int N, class... U> __global__ void k(const T *, T, T (*)[N], U *...) {}
			template <class T> __global__ void alias(typename Of<T>::type *, typename Of<T>::type) {}`,
			jit.Options{Names: []string{"k<float, 2, int, Mode>", "alias<double>"}},
			signatures{"k<float, 2, int, Mode>": {"const float*", "float", "float[2]*", "int*", "Mode*"}, "alias<double>": {"double*", "double"}}},
		"C++11":               {signedSource, jit.Options{Flags: []string{"--std=c++11"}}, signed},
		"C++03":               {signedSource, jit.Options{Flags: []string{"--std=c++03"}, LineInfo: true}, signed},
		"against the probe":   {source: signedSource + "\n__device__ int __cudagen_signature();\n#define decltype !\n// \\", want: signed},
		"PTX":                 {signedSource, jit.Options{Output: jit.PTX}, signed},
		"LTO-IR":              {signedSource, jit.Options{Output: jit.LTOIR}, signed},
		"with debug":          {signedSource, jit.Options{Debug: true, Relocatable: true}, signed},
		"none in debug build": {source: "#ifdef __CUDACC_DEBUG__\n#error\n#endif\nnamespace in {" + signedSource + "}"},
	} {
		t.Run(name, func(t *testing.T) {
			c.opts.Arch = "sm_90"
			im := compile(t, prelude+c.source, c.opts)
			for expression, symbol := range im.Names {
				c.want[symbol] = c.want[expression]
				delete(c.want, expression)
			}
			Equal(t, im.Signatures, c.want)
			Equal(t, len(im.Names), len(c.opts.Names))
			if strings.Contains(im.Log+string(im.Code), "__cudagen_T") || strings.Count(im.Log, `variable "idle"`) > 1 {
				t.Errorf("the recording left a trace:\n%s", im.Log)
			}
		})
	}
}

func TestANameThatCannotBeProbedCostsTheOthersNothing(t *testing.T) {
	testenv.Slow(t)
	const source = signedSource + `
		#ifdef __CUDACC_DEBUG__
		#error only the probe may answer
		#endif
		extern "C" __global__ void last(double *) {}
		namespace in { extern "C" __global__ void hidden(int *) {} }
		__device__ void shadowed(int) {} namespace in { extern "C" __global__ void shadowed(int *) {} }
		__device__ void twice(int) {} extern "C" __global__ void twice(int *) {}`
	for name, flags := range map[string][]string{"the log quotes the name": nil, "it does not": {"--brief-diagnostics=true"}} {
		t.Run(name, func(t *testing.T) {
			if info := compiler(t); flags != nil && info.Major == 12 && info.Minor < 2 {
				t.Skip("needs NVRTC 12.2")
			}
			im := compile(t, source, jit.Options{Arch: "sm_90", Flags: flags})
			Equal(t, im.Signatures, signatures{"add": signed["add"], "last": {"double*"}})
		})
	}
}

func TestCodeThatIsYetToBeLinkedHasEverySignature(t *testing.T) {
	testenv.Slow(t)
	const source = signedSource + `
		struct Box { int a; }; extern __device__ int elsewhere();
		namespace in { extern "C" __global__ void hidden(unsigned *out, Box) { *out = elsewhere(); } }`
	for name, opts := range map[string]jit.Options{
		"cubin":  {Relocatable: true},
		"PTX":    {Relocatable: true, Output: jit.PTX},
		"LTO-IR": {Output: jit.LTOIR, LineInfo: true},
	} {
		t.Run(name, func(t *testing.T) {
			opts.Arch = "sm_90"
			Equal(t, compile(t, source, opts).Signatures, signatures{"add": signed["add"], "hidden": {"unsigned int*", "struct Box"}})
		})
	}
}

func TestRecordingWritesNoFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "times.csv")
	rows := func(source string) int {
		im := compile(t, source, jit.Options{Arch: "sm_90", Flags: []string{"--time=" + path}})
		Equal(t, len(im.Signatures), 1)
		text := Must(os.ReadFile(path))(t)
		OK(t, os.Remove(path))
		return strings.Count(string(text), "\n")
	}
	Equal(t, rows(signedSource), rows(`__global__ void mangled(int) {}`))
}

func TestSignaturesSurviveLinkAndFatbin(t *testing.T) {
	first := compile(t, signedSource, jit.Options{Arch: "sm_90", Output: jit.LTOIR})
	second := compile(t, storing(1), jit.Options{Arch: "sm_90", Relocatable: true})
	linked := Must(jit.Link(t.Context(), []kernel.Image{first, second}, jit.LinkOptions{Arch: "sm_90"}))(t)
	Equal(t, linked.Signatures, signatures{"add": signed["add"], "store": {"int*"}})

	other := compile(t, signedSource+`extern "C" __global__ void store(float *) {}`, jit.Options{Arch: "sm_80"})
	packed := Must(jit.Fatbin([]kernel.Image{linked, other}, jit.FatbinOptions{Compress: true}))(t)
	Equal(t, packed.Signatures, signed) // the two differ on store
}

func TestAnEntryOfFormat1GainsSignatures(t *testing.T) {
	testenv.Slow(t)
	for _, output := range []jit.Output{jit.Cubin, jit.PTX, jit.LTOIR} {
		opts := jit.Options{Arch: "sm_90", Output: output, Names: []string{"add"}, Cache: cachedPTX(t).Cache}
		want := compile(t, signedSource, opts)
		path := entries(t, opts.Cache)[0]
		body := strings.SplitN(string(Must(os.ReadFile(path))(t)), "\n", 3)[2]
		body = regexp.MustCompile("signature\t.*\nlog\t\"").ReplaceAllLiteralString(body, "log\t\"old ")
		write(t, path, fmt.Sprintf("cudagen-jit-cache 1\n%x\n%s", sha256.Sum256([]byte(body)), body))

		want.Log = "old " + want.Log
		Equal(t, want.Signatures, signed)
		for range 2 {
			Equal(t, compile(t, signedSource, opts), want)
			wantText(t, string(Must(os.ReadFile(path))(t)), "signature\t\"add\"\t\"float*\"")
		}
	}
}
