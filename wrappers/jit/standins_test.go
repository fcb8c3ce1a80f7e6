package jit_test

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/cudagen/cudagen/bindings/nvrtc"
	. "github.com/cudagen/cudagen/internal/testing/gputest"
	"github.com/cudagen/cudagen/internal/testing/testenv"
	"github.com/cudagen/cudagen/wrappers/jit"
)

func including(names string) (text string) {
	for name := range strings.FieldsSeq(names) {
		text += "#include <" + name + ">\n"
	}
	return text
}

const (
	cHeaders = `assert.h float.h inttypes.h limits.h math.h stdalign.h stdarg.h stdbool.h stddef.h stdint.h stdio.h stdlib.h
		string.h time.h sys/types.h cassert cfloat cinttypes climits cmath cstdarg cstddef cstdint cstdio cstdlib cstring
		ctime initializer_list new cuda.h cuda_runtime.h cuda_runtime_api.h device_launch_parameters.h vector_types.h`

	// usesC holds the C headers to the values and types that the standards give.
	usesC = `
template <class A, class B> struct same { static const bool is = false; };
template <class A> struct same<A, A> { static const bool is = true; };
#define TYPE(e, T) static_assert(same<decltype(e), T>::is, #e)
#define HOLDS(e) static_assert(e, #e)
HOLDS(sizeof(int8_t) == 1 && sizeof(uint16_t) == 2 && sizeof(std::int32_t) == 4 && sizeof(uint64_t) == 8);
HOLDS(int8_t(-1) < 0 && uint8_t(-1) == UINT8_MAX && uint16_t(-1) == UINT16_MAX && uint32_t(-1) == UINT32_MAX);
HOLDS(uint64_t(-1) == UINT64_MAX && size_t(-1) == SIZE_MAX && sizeof(uintptr_t) == sizeof(void *));
HOLDS(INT8_MIN == -128 && INT16_MIN == -32768 && INT32_MIN == -2147483648LL && INT64_MAX == UINT64_MAX / 2);
HOLDS(INT_MAX == ~0u / 2 && UINT_MAX == ~0u && LONG_MAX == ~0ul / 2 && LLONG_MIN == INT64_MIN && char(CHAR_MIN) == CHAR_MIN);
HOLDS(UINT64_C(1) << 63 == 0x8000000000000000 && UINT32_C(0) - 1 == 0xffffffff);
HOLDS(FLT_MAX == 0x1.fffffep127f && FLT_MIN == 0x1p-126f && FLT_EPSILON == 0x1p-23f && FLT_MANT_DIG == 24);
HOLDS(DBL_MAX == 0x1.fffffffffffffp1023 && DBL_MIN == 0x1p-1022 && DBL_EPSILON == 0x1p-52);
HOLDS(INFINITY > FLT_MAX && -HUGE_VAL < -DBL_MAX);
HOLDS(M_PI == 0x1.921fb54442d18p1 && M_E == 0x1.5bf0a8b145769p1 && M_SQRT2 == 2 * M_SQRT1_2 && M_2_PI == 2 * M_1_PI);
HOLDS(sizeof(CUtensorMap) == 128 && alignof(CUtensorMap) == (CUDA_VERSION >= 13000 ? 128 : 64));
HOLDS(offsetof(dim3, z) == 8);
TYPE(INFINITY, float); TYPE(FLT_MAX, float); TYPE(sqrt(2), double); TYPE(std::sqrt(2.f), float);
TYPE(pow(2, 3), double); TYPE(std::fmax(1.f, 2.f), float); TYPE(std::abs(-1.f), float); TYPE(std::abs(-1), int);
TYPE(fma(1.f, 2.f, 3), double); TYPE(fma(1.f, 2.f, 3.f), float); TYPE(min(uint64_t(1), size_t(2)), uint64_t);
TYPE(max(2L, int64_t(1)), int64_t); HOLDS(RAND_MAX >= 32767 && EOF < 0 && MAXFLOAT == FLT_MAX);
__constant__ float lowest = -INFINITY;
__global__ void k(uint *out, std::size_t n, const __grid_constant__ CUtensorMap map) {
	assert(n > 0);
	std::memset(out, 0, n);
	std::printf("%" PRIu64 "\n", uint64_t(n));
	*new (out) uint = std::isnan(lowest) + std::floor(std::exp(n)) + atan2(n, 1.f) + map.opaque[0];
}
`

	usesCCCL = `
static_assert(std::is_same<std::make_unsigned<int64_t>::type, cuda::std::uint64_t>::value, "");
static_assert(std::numeric_limits<int>::max() == INT_MAX && std::tuple_size<std::tuple<int, int>>::value == 2, "");
__global__ void twins(std::complex<float> *z, float *out) {
	std::array<int, 2> a{2, 1};
	std::swap(a[0], a[1]);
	auto [first, second] = std::make_pair(std::move(a[0]), std::get<1>(std::make_tuple(1, 2.f)));
	*out = std::abs(std::exp(*z)) + std::abs(second) + std::norm(std::pow(*z, 2.f) + std::pow(2.f, *z));
	using namespace std;
	*out += abs(*z) + std::sqrt(*out) + max(first, 1) + numeric_limits<float>::infinity();
}
`
	twinHeaders = "array complex functional limits tuple type_traits utility"

	usesAlgorithm = `
#include <algorithm>
#include <numeric>
__global__ void algorithms(int *p) { *p = std::min(std::gcd(p[0], p[1]), std::accumulate(p, p + 4, 0)); }
`
)

// compilesCleanly fails on a warning too.
func compilesCleanly(t *testing.T, source string, opts jit.Options) {
	t.Helper()
	opts.Arch = "sm_80"
	Equal(t, compile(t, source, opts).Log, "")
}

func TestTheCHeadersNeedNoToolkit(t *testing.T) {
	once(t)
	testenv.EachCompiler(t, func(t *testing.T, _ testenv.CompilerSet) {
		compilesCleanly(t, including(cHeaders)+usesC, jit.Options{})
		compilesCleanly(t, "extern \"C\" {\n"+including("math.h stdint.h stdlib.h assert.h")+"}\n"+storing("sqrt(4)"), jit.Options{})
		ptx := func(source string) string { return string(compile(t, source, jit.Options{Output: jit.PTX}).Code) }
		wantText(t, ptx(including("math.h")+storing("__float_as_int(NAN) == 0x7fc00000 ? 77 : 0")), ", 77;")
		const asserts = "__global__ void k(int *p) { assert(*p); }"
		wantText(t, ptx("#define NDEBUG\n#include <cassert>\n#undef NDEBUG\n#include <cassert>\n"+asserts), "__assertfail")
		Equal(t, strings.Contains(ptx("#define NDEBUG\n#include <assert.h>\n"+asserts), "__assertfail"), false)
		compilesCleanly(t, "typedef long int64_t;\n"+storing("sizeof(int64_t)"), jit.Options{})
		compilesCleanly(t, including("math.h stdio.h")+"typedef long int64_t;\n"+storing("sizeof(int64_t)"), jit.Options{})
	}, "CUDA_HOME=")
}

func TestEachCHeaderStandsAlone(t *testing.T) {
	testenv.Slow(t)
	for name := range strings.FieldsSeq(cHeaders) {
		compilesCleanly(t, including(name), jit.Options{Flags: []string{"--std=c++11"}})
	}
}

// CCCL 12.0 includes its own headers under the standard ones' names, and has fewer of them.
func TestTheStandardHeadersGoWithCCCLs(t *testing.T) {
	once(t)
	for _, c := range []struct{ nvrtc, headers, more string }{
		{"runtime-12.0", "headers-12.0", ""},
		{"runtime-12.9", "headers-12.9", usesAlgorithm},
		{"runtime-13.0", "runtime-13.0", usesAlgorithm},
	} {
		t.Run(c.nvrtc, func(t *testing.T) {
			env := append(testenv.CompilerEnv(testenv.Toolkit(t, c.nvrtc)), "CUDA_HOME="+testenv.Toolkit(t, c.headers))
			if !testenv.InChild(t, env...) {
				return
			}
			cccl := including("cuda/std/cstdint cuda/std/climits cuda/std/cfloat cuda/std/cmath cuda_fp16.h cooperative_groups.h")
			compilesCleanly(t, including(cHeaders)+usesC+including(twinHeaders)+cccl+usesCCCL+c.more, jit.Options{})
			compilesCleanly(t, cccl+including(twinHeaders+" "+cHeaders)+usesC+usesCCCL+c.more, jit.Options{})
		})
	}
}

// pip's CUDA 12 has a folder for each package, and most environments lack the compiler's.
func TestPipsLayoutWithoutTheCompilersHeaders(t *testing.T) {
	once(t)
	headers, venv := testenv.Include(t, "headers-12.9"), t.TempDir()
	for _, file := range Must(os.ReadDir(headers))(t) {
		folder := "cuda_runtime"
		switch name := file.Name(); {
		case name == "crt":
			continue
		case strings.HasPrefix(name, "curand"):
			folder = "curand"
		}
		dir := filepath.Join(venv, "lib/python3.12/site-packages/nvidia", folder, "include")
		OK(t, errors.Join(os.MkdirAll(dir, 0o755), os.Symlink(filepath.Join(headers, file.Name()), filepath.Join(dir, file.Name()))))
	}
	if testenv.InChild(t, append(testenv.CompilerEnv(testenv.Toolkit(t, "runtime-12.9")), "CUDA_HOME=", "VIRTUAL_ENV="+venv)...) {
		compilesCleanly(t, including("cuda_runtime.h cuComplex.h cuda_fp16.h curand_kernel.h")+
			"__global__ void draw(curandState *s, float *out) { *out = curand_uniform(s); }", jit.Options{})
	}
}

func TestTheUsersOwnRedefinitionIsStillReported(t *testing.T) {
	im := compile(t, including("limits.h cuda/std/climits math.h")+"#define M_PI 3\n", jit.Options{Arch: "sm_80"})
	Equal(t, strings.Count(im.Log, "redefinition"), 1)
	wantText(t, im.Log, `macro "M_PI"`)
}

func TestAUsersHeaderWins(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "beside", "math.h"), "#include <math.h>\n#define VALUE int(M_PI * 10)")
	write(t, filepath.Join(dir, "folder", "stdint.h"), "#define VALUE 31")
	write(t, filepath.Join(dir, "folder", "cuda.h"), "#define VALUE 31")
	folder := filepath.Join(dir, "folder")
	for name, c := range map[string]struct {
		include string
		opts    jit.Options
	}{
		"in memory":         {"<stdint.h>", jit.Options{Headers: map[string]string{"stdint.h": "#define VALUE 31"}}},
		"in a folder":       {"<stdint.h>", jit.Options{IncludeDirs: []string{folder}}},
		"in a flag":         {"<cuda.h>", jit.Options{Flags: []string{"-I" + folder}}},
		"beside the source": {`"math.h"`, jit.Options{FileName: filepath.Join(dir, "beside", "k.cu")}},
	} {
		t.Run(name, func(t *testing.T) {
			c.opts.Output = jit.PTX
			wantStored(t, compile(t, "#include "+c.include+"\n"+storing("VALUE"), c.opts), 31)
		})
	}
}

func TestAUsersHeaderOfAnotherKindSpoilsNoOther(t *testing.T) {
	compilesCleanly(t, including("math.h cmath")+storing("MINE + std::sqrt(M_PI)"), jit.Options{Headers: map[string]string{"math.h": "#define MINE 1"}})
}

func TestASourceThatMakesDoWithoutAHeaderStillDoes(t *testing.T) {
	const source = "#if __has_include(<cstdint>) || __has_include(<charconv>)\n#include <cstdint>\n#include <charconv>\n#endif\ntypedef long int64_t;\n"
	compilesCleanly(t, source+storing("sizeof(int64_t)"), jit.Options{})
}

func TestTheStandardHeadersCanBeChosen(t *testing.T) {
	source := "#if __has_include(<stdint.h>)\n#define VALUE 111\n#else\n#define VALUE 222\n#endif\n" + storing("VALUE")
	opts := jit.Options{Output: jit.PTX, Cache: jit.Cache{Dir: t.TempDir()}}
	for use, want := range map[jit.HeaderUse]int{jit.HeadersIfNeeded: 222, jit.HeadersAlways: 111, jit.HeadersNever: 222} {
		opts.StandardHeaders = use
		wantStored(t, compile(t, source, opts), want)
	}
	opts.StandardHeaders = jit.HeadersNever
	Fails(t, Err(jit.Compile(t.Context(), including("stdint.h"), opts)), nvrtc.ErrCompilation, "stdint.h")
}

func TestLineTablesDoNotNameTheTemporaryFolder(t *testing.T) {
	t.Setenv("TMPDIR", t.TempDir())
	code := string(compile(t, including("cmath")+storing("std::sqrt(*out)"), jit.Options{Output: jit.PTX, LineInfo: true}).Code)
	wantText(t, code, "math.h")
	Equal(t, strings.Contains(code, os.TempDir()), false)
}

func TestCudaHCompilesWhenTheUserNamesTheToolkit(t *testing.T) {
	opts := jit.Options{IncludeDirs: []string{testenv.Include(t, "runtime-13.0")}}
	compilesCleanly(t, including("cuda.h")+storing("sizeof(CUtensorMap)"), opts)
	opts.Flags = []string{"-default-device"} // with which the real one compiles
	compilesCleanly(t, including("cuda.h")+storing("CUDA_ERROR_NOT_READY"), opts)
}

func TestTheCacheFollowsTheStandardHeaders(t *testing.T) {
	mine := t.TempDir()
	t.Setenv("TMPDIR", t.TempDir())
	opts := jit.Options{Output: jit.PTX, IncludeDirs: []string{mine}, Cache: jit.Cache{Dir: t.TempDir()}}
	source := including("limits.h") + storing("SHRT_MAX")
	step := func(value int, wantHit bool) {
		t.Helper()
		im, hit := cached(t, source, opts)
		wantStored(t, im, value)
		Equal(t, hit, wantHit)
	}
	step(32767, false)
	step(32767, true)

	// An entry that another release made with its own stand-ins, or a process that has other libraries.
	entry := entries(t, opts.Cache)[0]
	write(t, entry, strings.Replace(string(Must(os.ReadFile(entry))(t)), "\nsearch\t", "\nsearch\tother", 1))
	step(32767, false)

	// The headers may go at any time. A hit needs none, and a compile mends them.
	ours := Must(filepath.Glob(filepath.Join(os.TempDir(), "cudagen-headers-*", "*", "std", "limits.h")))(t)[0]
	write(t, ours, "#define SHRT_MAX 5")
	step(32767, true)
	OK(t, opts.Cache.Clear())
	step(32767, false)

	write(t, filepath.Join(mine, "limits.h"), "#define SHRT_MAX 77")
	step(77, false)
}

func TestTheCacheTellsLibrariesApart(t *testing.T) {
	once(t)
	const variable = "CUDAGEN_TEST_FOLDER"
	top := cmp.Or(os.Getenv(variable), t.TempDir())
	for _, value := range []int{111, 222} {
		t.Run(fmt.Sprint(value), func(t *testing.T) {
			venv := filepath.Join(top, fmt.Sprint(value))
			write(t, filepath.Join(venv, "lib/python3.12/site-packages/nvidia/lib/include/value.h"), fmt.Sprint("#define VALUE ", value))
			if testenv.InChild(t, variable+"="+top, "VIRTUAL_ENV="+venv) {
				opts := jit.Options{Output: jit.PTX, Cache: jit.Cache{Dir: filepath.Join(top, "cache")}}
				wantStored(t, compile(t, including("value.h")+storing("VALUE"), opts), value)
			}
		})
	}
}

func TestManyFirstCompilesShareOneFolder(t *testing.T) {
	testenv.Slow(t)
	compiler(t)
	t.Setenv("TMPDIR", t.TempDir())
	opts := jit.Options{Output: jit.PTX, Cache: jit.Cache{Dir: t.TempDir()}}
	var running sync.WaitGroup
	for i := range 8 {
		running.Go(func() {
			if _, err := jit.Compile(t.Context(), including("cstdint cmath")+storing(i), opts); err != nil {
				t.Error(err)
			}
		})
	}
	running.Wait()
}

func TestAFolderThatOthersCanWriteToIsNotUsed(t *testing.T) {
	compiler(t)
	temp := t.TempDir()
	t.Setenv("TMPDIR", temp)
	open := filepath.Join(temp, fmt.Sprint("cudagen-headers-", os.Geteuid()))
	OK(t, os.Mkdir(open, 0o700))
	for _, c := range []struct {
		mode    fs.FileMode
		folders int
	}{{0o777, 0}, {0o700, 1}} {
		OK(t, os.Chmod(open, c.mode))
		compilesCleanly(t, including("stdint.h"), jit.Options{})
		Equal(t, len(Must(os.ReadDir(open))(t)), c.folders)
	}
}

func TestBundledHeadersNeedNoToolkit(t *testing.T) {
	once(t)
	env := append(testenv.CompilerEnv(testenv.Toolkit(t, "nvrtc-13.4")), "CUDA_HOME=")
	if !testenv.InChild(t, env...) {
		return
	}
	t.Setenv("TMPDIR", t.TempDir())
	headers := including("cuda_fp16.h cuComplex.h cooperative_groups.h " + twinHeaders + " " + cHeaders)
	// CCCL warns of its own deprecated types and inexact numbers.
	compilesCleanly(t, headers+usesC+usesCCCL+usesAlgorithm, jit.Options{Flags: []string{"--diag-suppress=1444,1046"}})
	compile(t, including("cub/warp/warp_reduce.cuh"), jit.Options{Arch: "sm_80"})
	unpacked := compiler(t).IncludeDirs[1]
	wantText(t, unpacked, os.Getenv("TMPDIR"))
	OK(t, os.Remove(filepath.Join(unpacked, "cuda_fp16.h")))
	compilesCleanly(t, including("cuda_fp16.h"), jit.Options{})
}

func TestErrorsSayWhatToIncludeOrInstall(t *testing.T) {
	testenv.Slow(t)
	compiler(t)
	for source, want := range map[string][]string{
		storing("uint8_t(1) + int64_t(1) + FLT_MAX"):                         {"For uint8_t, add #include <stdint.h>.\nFor FLT_MAX, add #include <float.h>."},
		storing("std::uint8_t(1) + std::sqrt(2.f)"):                          {"For std::uint8_t, add #include <cstdint>.\nFor std::sqrt, add #include <cmath>."},
		storing("-INFINITY"):                                                 {"add #include <math.h>"},
		"__global__ void k(half *h) {}":                                      {"add #include <cuda_fp16.h>"},
		including("curand_absent.h"):                                         {"install cuRAND", "Include folders searched"},
		including("complex") + "using namespace std;" + storing("abs(*out)"): {"Write std::abs"},
		including("cuda/std/absent"):                                         {"This CCCL has no <cuda/std/absent>"},
	} {
		Fails(t, Err(jit.Compile(t.Context(), source, jit.Options{Arch: "sm_80"})), nvrtc.ErrCompilation, want...)
	}
	for _, source := range []string{including("iostream"), including("cublas_v2.h"), "int main() {}", "__host__ void f() {}", "int counter;"} {
		err := Err(jit.Compile(t.Context(), source, jit.Options{Arch: "sm_80"}))
		Fails(t, err, jit.ErrHostCode, "has host code", "__CUDACC_RTC__")
		Fails(t, err, nvrtc.ErrCompilation)
	}
}
