package jit

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A subject pairs the names that a pattern matches with what provides them.
type subject struct {
	names    *regexp.Regexp
	provider string
}

func providing(provider, pattern string) subject {
	return subject{regexp.MustCompile(`^(` + pattern + `)$`), provider}
}

func providerOf(name string, subjects []subject) string {
	for _, s := range subjects {
		if s.names.MatchString(name) {
			return s.provider
		}
	}
	return ""
}

// declarers are the headers of names that nvcc knows without one, or that people often use.
var declarers = []subject{
	providing("stdint.h", `u?int(_least|_fast)?(\d+|ptr|max)_t|U?INT(\d+|PTR|MAX)_(MIN|MAX|C)|SIZE_MAX`),
	providing("limits.h", `(U|S)?(CHAR|SHRT|INT|LONG|LLONG)_(MIN|MAX)|CHAR_BIT`),
	providing("float.h", `(FLT|DBL)_[A-Z_0-9]+`),
	providing("math.h", `INFINITY|NAN|HUGE_VALF?|M_(E|PI|PI_[24]|[12]_PI|LN(2|10)|LOG(2|10)E|SQRT(2|1_2)|2_SQRTPI)`),
	providing("stddef.h", `offsetof`),
	providing("sys/types.h", `uint|ushort|ulong|ssize_t`),
	providing("cuda.h", `CUtensorMap|CUdeviceptr`),
	providing("cuda_fp16.h", `(__)?half2?|__float2half\w*|__half2float`),
	providing("cuda_bf16.h", `(__)?nv_bfloat162?|__float2bfloat16\w*|__bfloat162float`),
	providing("cuda_fp8.h", `__nv_fp8\w+`),
	providing("cuComplex.h", `cu(Float|Double)?Complex`),
	providing("math_constants.h", `CUDART_[A-Z_0-9]+`),
	providing("curand_kernel.h", `curand(State|_)\w*`),
}

// stdDeclarers are the same for names in std.
var stdDeclarers = []subject{
	providing("cstdint", `u?int(_least|_fast)?(\d+|ptr|max)_t`),
	providing("cstddef", `size_t|ptrdiff_t|nullptr_t`),
	providing("cmath", `f?abs|(sqrt|cbrt|exp2?|log(2|10|1p)?|pow|a?(sin|cos|tan)h?|atan2|floor|ceil|round|fma|fmod|fmin|fmax|erfc?)f?|is(nan|inf|finite)`),
	providing("limits", `numeric_limits`),
	providing("algorithm", `min|max|clamp`),
	providing("utility", `pair|make_pair|swap|(make_)?(index|integer)_sequence`),
	providing("tuple", `tuple|make_tuple|tie`),
	providing("array", `array`),
	providing("complex", `complex`),
	providing("type_traits", `is_\w+|(enable_if|conditional|decay|common_type|remove_\w+?|make_(un)?signed)(_t)?|(true|false)_type|integral_constant`),
}

// packages say what to install for a header.
var packages = []subject{
	providing("CCCL: conda's cuda-cccl, or pip's nvidia-cuda-cccl", `(cuda|cub|thrust|nv)/.+`),
	providing("cuRAND: conda's libcurand-dev, or pip's nvidia-curand", `curand\w*\.h`),
	providing("the CUDA compiler's headers: conda's cuda-crt, or pip's nvidia-cuda-crt (nvidia-cuda-nvcc for CUDA 12)", `crt/.+`),
	providing("the CUDA runtime: conda's cuda-cudart-dev, or pip's nvidia-cuda-runtime",
		`(cuda_(fp\d+|bf16|pipeline\w*|awbarrier\w*)|cooperative_groups(/\w+)?|mma|cuComplex|math_constants|driver_types)\.h`),
}

var (
	missingHeader = regexp.MustCompile(`open source file "([^"\n]+)"`)
	missingName   = regexp.MustCompile(`identifier "(\w+)" is undefined|namespace "std" has no member "(\w+)"`)
	// CCCL has its own abs, sqrt and so on, which "using namespace std" brings in beside NVRTC's.
	twinFunction = regexp.MustCompile(`more than one instance of overloaded function "(\w+)".*\n(.*function.*\n)*?.*function.*cuda::std::`)
	hostCode     = regexp.MustCompile(`host (functions|variables) are not allowed|__host__ function is not allowed`)
	hostHeader   = regexp.MustCompile(`^(iostream|[fios]stream|iomanip|iosfwd|string|vector|list|deque|queue|stack|` +
		`(unordered_)?(map|set)|thread|mutex|future|condition_variable|random|regex|filesystem|stdexcept|exception|typeinfo|` +
		`bits/stdc\+\+\.h|(cublas|cufft|cusparse|cusolver|cudnn|nccl|npp)\w*\.h|valarray|locale|c(ctype|errno|signal)|(ctype|errno|signal|fcntl|unistd|getopt|pthread|omp|mpi|windows|dlfcn|sys/\w+)\.h)$`)
)

// hasHostCode reports whether a log shows what only a compiler for the host would take.
func hasHostCode(log string) bool {
	m := missingHeader.FindStringSubmatch(log)
	return hostCode.MatchString(log) || m != nil && hostHeader.MatchString(m[1])
}

// hint says what would mend the errors in a log.
func (c *compiler) hint(log string, userDirs []string, own ownHeaders) string {
	var lines []string
	if hasHostCode(log) {
		lines = append(lines, "NVRTC compiles only device code. Mark the kernels' functions and variables __device__, "+
			"and put the rest under #ifndef __CUDACC_RTC__.")
	} else if m := missingHeader.FindStringSubmatch(log); m != nil {
		lines = c.missingHeaderHint(m[1], userDirs, own)
	}
	if m := twinFunction.FindStringSubmatch(log); m != nil {
		lines = append(lines, fmt.Sprintf("Write std::%s, which means one function also after \"using namespace std\".", m[1]))
	}
	var told []string
	for _, m := range missingName.FindAllStringSubmatch(log, -1) {
		name, header := m[1], providerOf(m[1], declarers)
		if m[2] != "" {
			name, header = "std::"+m[2], providerOf(m[2], stdDeclarers)
		}
		if header != "" && !slices.Contains(told, header) {
			told = append(told, header)
			lines = append(lines, fmt.Sprintf("For %s, add #include <%s>.", name, header))
		}
	}
	return strings.Join(lines, "\n")
}

func (c *compiler) missingHeaderHint(header string, userDirs []string, own ownHeaders) (lines []string) {
	if own.err != nil {
		lines = append(lines, "The standard headers need a folder to be written to; set CUDAGEN_CACHE to one: "+own.err.Error())
	}
	found := c.headers
	if len(own.bundled) > 0 {
		found.dirs, found.missing = slices.Concat(own.bundled, found.dirs), nil
	}
	switch provider := providerOf(header, packages); {
	case strings.HasPrefix(header, "cuda/") && !slices.Contains(found.missing, ccclSet):
		lines = append(lines, fmt.Sprintf("This CCCL has no <%s>; a later release may.", header))
	case provider != "":
		lines = append(lines, fmt.Sprintf("For <%s>, install %s.", header, provider))
	}
	return append(lines, found.explain(userDirs))
}
