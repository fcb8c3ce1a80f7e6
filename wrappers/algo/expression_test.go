package algo_test

import (
	"math"
	"strings"
	"testing"

	. "github.com/cudagen/cudagen/internal/testing/gputest"
	"github.com/cudagen/cudagen/wrappers/algo"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/cudatest"
	"github.com/cudagen/cudagen/wrappers/mem"
)

type sale struct {
	Price float32
	ID    int32
}

func TestAMistakeShowsTheExpressionAndNotTheKernel(t *testing.T) {
	needsNVRTC(t)
	e := Fake(t, cudatest.FakeOptions{})
	x, y, sales := alloc[float32](e, 4), alloc[float32](e, 4), alloc[sale](e, 4)
	check := func(err error, expression, problem string) {
		t.Helper()
		Fails(t, err, algo.ErrExpression, strings.ReplaceAll(expression, "\n", `\n`), problem)
		if err != nil && (strings.Contains(err.Error(), ".cu") || strings.Contains(err.Error(), "algo::")) {
			t.Errorf("the error shows a kernel: %v", err)
		}
	}
	for expression, problem := range map[string]string{
		"x * limt":                    `"limt" is undefined; it has x float32, i int64, limit int, and gives float32`,
		"x +":                         "expected an expression",
		"x % 2":                       "integral",
		"x.Price":                     "class type",
		"&x":                          "not a number",
		"x = 3":                       "modifiable",
		"":                            "it is empty",
		"// x":                        "it is empty",
		"(x":                          `lacks a ')'`,
		"x))); } } } int evil((((1":   `its ')' closes nothing`,
		"x; x":                        "no statement",
		"x\n#include <stdio.h>\n":     `stray "#"`,
		"x /* never ends":             `stray "/*"`,
		"x %> <% 1":                   `stray "%>"`,
		"'a + x":                      `stray "'"`,
		"x /* ( */ ) /* ) */ + (x //": "closes nothing",
	} {
		check(algo.Copy(e.Stream, y, algo.Map[float32](x, expression, algo.With("limit", 1))), expression, problem)
	}
	inner := algo.Map[float32](sales, "x.Prize")
	check(Err(algo.Sum(t.Context(), e.Stream, algo.Map[float32](inner, "x * 2"))), "x.Prize", `no member "Prize"`)
	check(algo.Copy(e.Stream, y, algo.Map[float32](sales, "x")), "x", "not a number")
	check(algo.Copy(e.Stream, sales, algo.Map[sale](x, "x")), "x", "sale")
	check(algo.Scan(e.Stream, y, x, algo.Operator("a + x", float32(0))), "a + x", "it has a float32, b float32")
	check(Err(algo.Select(t.Context(), e.Stream, y, x, algo.Where("x >> 1"))), "x >> 1", "gives bool")
	check(Err(algo.Select(t.Context(), e.Stream, y, x, algo.Predicate{})), "", "it is empty")
	for name, problem := range map[string]string{"x": "is taken", "new": "cannot be a name", "a) {": "cannot be a name", "": "cannot be"} {
		check(algo.Copy(e.Stream, y, algo.Map[float32](x, "x", algo.With(name, 1))), "x", problem)
	}
	Fails(t, algo.Copy(e.Stream, y, algo.Map[float32](x, strings.Repeat("x+", 1<<20)+"x")), algo.ErrExpression, "the limit is")
	Fails(t, algo.Prepare(t.Context(), e.GPU, func(s *cuda.Stream) error {
		return algo.Copy(s, nothing[int](), algo.Map[int](nothing[int](), "y"))
	}), algo.ErrExpression, "prepare copy", `"y" is undefined`)
}

// evaluates checks a lazy source on a GPU. The fake shows only that it compiles.
func evaluates[T any](e *Env, src algo.Lazy[T], want ...T) {
	e.T.Helper()
	if got := Must(src.Download(e.T.Context(), e.Stream))(e.T); e.Fake == nil {
		Equal(e.T, got, want)
	}
}

func TestExpressionsAsPeopleWriteThem(t *testing.T) {
	needsNVRTC(t)
	Each(t, func(_ *testing.T, e *Env) {
		x := upload[int32](e, 40, 41, math.MaxInt32)
		evaluates(e, algo.Map[int32](x, "\ufeffx // twice (\r\n\t+ x /* ) */ // the end \\"), 80, 82, -2)
		evaluates(e, algo.Map[bool](x, `x == '(' || x == '\'' || x > 1'000`), true, false, true)
		evaluates(e, algo.Map[float32](x, "float32(uint8(x)) / größe", algo.With("größe", 2)), 20, 20.5, 127.5)
		evaluates(e, algo.Map[int32](x, "[&] { int n = 0; for (int v = x; v; v /= 10) n++; return n; }()"), 2, 2, 10)
		evaluates(e, algo.Map[int64](x, "x * x"), 1600, 1681, 1) // it wraps as an int32
		evaluates(e, algo.Map[sale](x, "sale{0.5f, x}"), sale{0.5, 40}, sale{0.5, 41}, sale{0.5, math.MaxInt32})
		evaluates(e, algo.Map[int16](x, "table[i]", algo.With("table", [3]int16{7, 8, 9})), 7, 8, 9)
		evaluates(e, algo.Map[int32](algo.Convert[int64](x), "x % width", algo.With("width", 7)), 5, 6, 1)
		evaluates(e, algo.Map[float64](x, "max(x - 40.5f, 0) > 1 ? -INFINITY : min(x, most) + sqrt(i * 16)", algo.With("most", 40)),
			40, 44, math.Inf(-1))
		wide := upload[int64](e, 40, 41, 1<<40)
		evaluates(e, algo.Map[int32](wide, "x % width", algo.With("width", 7)), 5, 6, 2)
	})
}

func TestExpressionsThatAreTooBulkyToInline(t *testing.T) {
	needsNVRTC(t)
	Each(t, func(t *testing.T, e *Env) {
		if e.Fake != nil {
			skipIfShort(t, "they are slow to compile")
		}
		x := upload[int32](e, 40, 41, math.MaxInt32)
		evaluates(e, algo.Map[int32](x, "fmod(x, 3.0) + pow(i, 2) + 0.5"), 1, 3, 5)
		evaluates(e, chain(algo.Sequence[float32](2, 0, 1), 100), 100, 101)
		evaluates(e, algo.Map[int32](algo.Map[[1024]int32](x, "{x, 1, 2}"), "x[i]"), 40, 1, 2)
	})
}

func TestAStructHasGosLayout(t *testing.T) {
	needsNVRTC(t)
	type inner[T any] struct{ Pair [2]T }
	type awkward struct {
		small uint8
		_     [0]int64
		Moved uint8
		_     int16
		class bool
		inner[mem.Float16]
		Größe complex64
		Sale  sale
		end   struct{}
	}
	Each(t, func(_ *testing.T, e *Env) {
		value := awkward{small: 1, Moved: 2, class: true, Größe: 8 + 16i, Sale: sale{32, 64}, end: struct{}{}}
		value.Pair[1] = mem.NewFloat16(128)
		sum := "x.small + x.Moved + 4*x.class_ + x.Größe.real + x.Größe.imag + x.Sale.Price + x.Sale.ID + x.inner.Pair[1]"
		evaluates(e, algo.Map[float32](upload(e, awkward{}, value), sum), 0, 255)
	})
}
