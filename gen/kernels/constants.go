package kernels

import (
	"context"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/jit"
)

// The compiler works out each constant as the first value of a device variable, which PTX has in plain text.
// Only a constant expression can be one. The comparison with zero tells a negative number from a large unsigned one.
const (
	constantsHead = `
#define __CG_CONSTANT __host__ __device__ constexpr
template <class __T> __CG_CONSTANT unsigned long long __cg_whole(__T __v) {
	static_assert(sizeof(__T) <= 8, "a constant has at most 64 bits");
	return static_cast<unsigned long long>(__v);
}
__CG_CONSTANT unsigned long long __cg_whole(float) { return 0; }
__CG_CONSTANT unsigned long long __cg_whole(double) { return 0; }
template <class __T> __CG_CONSTANT int __cg_kind(__T __v) { return static_cast<double>(__v) < 0 ? 'i' : 'u'; }
__CG_CONSTANT int __cg_kind(bool) { return 'b'; }
__CG_CONSTANT int __cg_kind(float) { return 'f'; }
__CG_CONSTANT int __cg_kind(double) { return 'd'; }
`
	constantProbe = `constexpr auto __cg_value%[1]d = (%[2]s
);
__device__ int __cg_kind%[1]d = __cg_kind(__cg_value%[1]d);
__device__ unsigned long long __cg_whole%[1]d = __cg_whole(__cg_value%[1]d);
__device__ double __cg_real%[1]d = static_cast<double>(__cg_value%[1]d);
`
)

var initialValue = regexp.MustCompile(`\b(__cg_(?:kind|whole|real)\d+) = (\w+|-\d+);`)

// A constant is a request with its value, as it follows the name in Go: "= 128", or "float32 = 0.1".
type constant struct {
	request
	value string
}

// evaluate works out the constants, which must be the same in every file that has them and for every architecture.
func (b *build) evaluate(ctx context.Context, requests []request) error {
	for _, r := range requests {
		b.constants = append(b.constants, constant{request: r})
	}
	sources := b.sources
	for round, arch := range b.archs {
		answers, err := askAround(ctx, sources, requests, b.valuesFor(arch))
		if err != nil {
			return err
		}
		answered := map[int]bool{}
		for i := range b.constants {
			c, first := &b.constants[i], answers[i][0]
			for _, a := range answers[i] {
				if answered[a.source] = true; a.text != first.text {
					return fmt.Errorf("%v is %s in %s and %s in %s; choose with --const %[3]s:%[6]s",
						c.request, bare(first.text), b.sources[first.source].file, bare(a.text), b.sources[a.source].file, c.expression)
				}
			}
			if round > 0 && c.value != first.text {
				return fmt.Errorf("%v is %s for %s and %s for %s, and Go has one value for all", c.request, bare(c.value), b.archs[0], bare(first.text), arch)
			}
			c.value = first.text
		}
		sources = nil
		for _, s := range b.sources {
			if answered[s.index] {
				sources = append(sources, s)
			}
		}
	}
	return nil
}

func bare(value string) string { return strings.TrimPrefix(value, "= ") }

func (b *build) valuesFor(arch cuda.Arch) asker {
	return func(ctx context.Context, s source, expressions []string) (map[string]string, error) {
		probe := constantsHead
		for i, expression := range expressions {
			probe += fmt.Sprintf(constantProbe, i, expression)
		}
		s.instances = nil
		ptx, err := b.tools.compile(ctx, s, job{arch: arch, output: jit.PTX, probe: probe})
		if err != nil {
			return nil, fmt.Errorf("it is not a constant number or bool at the end of the file: %w", err)
		}
		initial := map[string]uint64{} // PTX leaves a zero out
		for _, m := range initialValue.FindAllStringSubmatch(string(ptx.Code), -1) {
			if initial[m[1]], err = ptxNumber(m[2]); err != nil {
				return nil, err
			}
		}
		values := map[string]string{}
		for i, expression := range expressions {
			part := func(name string) uint64 { return initial[fmt.Sprint("__cg_", name, i)] }
			if values[expression], err = goValue(part("kind"), part("whole"), math.Float64frombits(part("real"))); err != nil {
				return nil, err
			}
		}
		return values, nil
	}
}

// ptxNumber returns the bits of an integer or a double.
func ptxNumber(text string) (uint64, error) {
	if digits, ok := strings.CutPrefix(text, "0d"); ok {
		return strconv.ParseUint(digits, 16, 64)
	}
	if strings.HasPrefix(text, "-") {
		n, err := strconv.ParseInt(text, 10, 64)
		return uint64(n), err
	}
	return strconv.ParseUint(text, 0, 64)
}

// goValue leaves a constant untyped, except for a float: as a float64 its short digits would be another number.
func goValue(kind, whole uint64, number float64) (string, error) {
	switch {
	case kind == 'b':
		return fmt.Sprint("= ", whole != 0), nil
	case kind == 'i':
		return fmt.Sprint("= ", int64(whole)), nil
	case kind == 'u':
		return fmt.Sprint("= ", whole), nil
	case kind != 'f' && kind != 'd':
		return "", fmt.Errorf("the compiler's answer, of kind %d, cannot be read", kind)
	case math.IsInf(number, 0) || math.IsNaN(number) || number == 0 && math.Signbit(number):
		return "", fmt.Errorf("it is %v, which no Go constant can be", number)
	case kind == 'f':
		return "float32 = " + strconv.FormatFloat(number, 'g', -1, 32), nil
	}
	digits := strconv.FormatFloat(number, 'g', -1, 64)
	if !strings.ContainsAny(digits, ".e") {
		digits += ".0"
	}
	return "= " + digits, nil
}
