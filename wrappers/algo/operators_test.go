package algo_test

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cudagen/cudagen/wrappers/algo"
)

type (
	// affineMap is x → A*x + B.
	affineMap struct{ A, B uint32 }
	// gappy has padding in its middle and at its end.
	gappy struct {
		First uint8
		Sum   uint32
		Last  int16
	}
	// matrix2 is too large to be staged or swapped in one word.
	matrix2 struct{ A, B, C, D uint64 }
	// shear is the upper triangle of a 3×3 matrix with ones on its diagonal.
	shear struct{ V [3]uint32 }
	// pixel has an odd size, and no alignment.
	pixel struct{ R, G, B uint8 }
	// ledger is the largest element that an Operator takes.
	ledger struct{ V [32]uint64 }
	// page is the largest element.
	page struct{ Words [1024]uint32 }
)

// A fold is an operator, with data for it and its reference.
type fold[T comparable] struct {
	name     string
	op       algo.Op[T]
	data     func(r *rig, n int) []T
	prefixes func(data []T) []T // one more than data: the start, and then the result after each element
	equal    func(a, b T) bool
}

func (f fold[T]) total(data []T) T { return f.prefixes(data)[len(data)] }

func (f fold[T]) rowTotals(data []T, width int) []T { return perRow(data, width, f.total) }

func perRow[T, R any](data []T, width int, f func(row []T) R) (results []R) {
	for row := range slices.Chunk(data, width) {
		results = append(results, f(row))
	}
	return results
}

func prefixesBy[T any](start T, combine func(a, b T) T) func(data []T) []T {
	return func(data []T) []T {
		prefixes := make([]T, len(data)+1)
		prefixes[0] = start
		for i, x := range data {
			prefixes[i+1] = combine(prefixes[i], x)
		}
		return prefixes
	}
}

// sums gives floats small whole numbers, whose sum in float32 is exact in any order. They lean to one side, so that a
// half cannot hold their sum exactly.
func sums[T algo.Number]() fold[T] {
	f := fold[T]{name: "sum of " + nameOfType[T](), op: algo.Add[T](), data: numbers[T], equal: sameOrBothNaN[T]}
	if !isFloat[T]() {
		f.prefixes = prefixesBy(0, func(a, b T) T { return a + b })
		return f
	}
	f.data = func(r *rig, n int) []T {
		return tabulate(n, func(int) T { return fromFloat[T](float64(r.rand.IntN(6) - 2)) })
	}
	f.prefixes = func(data []T) []T {
		prefixes := make([]T, len(data)+1)
		var sum float64
		for i, x := range data {
			sum += toFloat(x)
			prefixes[i+1] = fromFloat[T](sum)
		}
		return prefixes
	}
	return f
}

func minima[T algo.Number]() fold[T] {
	_, highest := limitsOf[T]()
	prefixes := prefixesBy(highest, func(a, b T) T {
		if isHalf[T]() {
			return fromFloat[T](min(toFloat(a), toFloat(b)))
		}
		return min(a, b)
	})
	return fold[T]{"minimum of " + nameOfType[T](), algo.Minimum[T](), numbers[T], prefixes, sameOrBothNaN[T]}
}

func maxima[T algo.Number]() fold[T] {
	lowest, _ := limitsOf[T]()
	prefixes := prefixesBy(lowest, func(a, b T) T {
		if isHalf[T]() {
			return fromFloat[T](max(toFloat(a), toFloat(b)))
		}
		return max(a, b)
	})
	return fold[T]{"maximum of " + nameOfType[T](), algo.Maximum[T](), numbers[T], prefixes, sameOrBothNaN[T]}
}

// None of the operators below commutes, and no start is an identity.
func customFold[T comparable](expression string, start T, combine func(a, b T) T, args ...algo.Arg) fold[T] {
	op := algo.Operator(expression, start, args...)
	return fold[T]{"operator on " + nameOfType[T](), op, randomBytes[T], prefixesBy(start, combine), identical[T]}
}

// maskedSums keeps the high bits of its left side, and adds the low bits.
func maskedSums() fold[uint32] {
	const low uint32 = 1<<24 - 1
	combine := func(a, b uint32) uint32 { return a&^low | (a+b)&low }
	return customFold("(a & ~low) | ((a + b) & low)", 0x12345678, combine, algo.With("low", low))
}

func affineMaps() fold[affineMap] {
	f := customFold("{a.A * b.A, a.B * b.A + b.B}", affineMap{3, 7}, func(a, b affineMap) affineMap {
		return affineMap{a.A * b.A, a.B*b.A + b.B}
	})
	f.data = func(r *rig, n int) []affineMap {
		// Even factors would soon shift every earlier element out of the result.
		return tabulate(n, func(int) affineMap { return affineMap{r.rand.Uint32() | 1, r.rand.Uint32()} })
	}
	return f
}

func gappySums() fold[gappy] {
	return customFold("gappy{a.First, a.Sum + b.Sum, b.Last}", gappy{9, 1000, -5}, func(a, b gappy) gappy {
		return gappy{a.First, a.Sum + b.Sum, b.Last}
	})
}

func matrixProducts() fold[matrix2] {
	const product = "{a.A*b.A + a.B*b.C, a.A*b.B + a.B*b.D, a.C*b.A + a.D*b.C, a.C*b.B + a.D*b.D}"
	f := customFold(product, matrix2{1, 2, 3, 5}, func(a, b matrix2) matrix2 {
		return matrix2{a.A*b.A + a.B*b.C, a.A*b.B + a.B*b.D, a.C*b.A + a.D*b.C, a.C*b.B + a.D*b.D}
	})
	f.data = func(r *rig, n int) []matrix2 {
		// An odd determinant keeps the product from decaying to zero.
		next := r.rand.Uint64
		return tabulate(n, func(int) matrix2 { return matrix2{next() | 1, next() &^ 1, next(), next() | 1} })
	}
	return f
}

func shears() fold[shear] {
	const product = "{{a.V[0] + b.V[0], a.V[1] + b.V[1], a.V[2] + b.V[2] + a.V[0]*b.V[1]}}"
	return customFold(product, shear{[3]uint32{1, 2, 3}}, func(a, b shear) shear {
		return shear{[3]uint32{a.V[0] + b.V[0], a.V[1] + b.V[1], a.V[2] + b.V[2] + a.V[0]*b.V[1]}}
	})
}

// ledgers adds every entry but the first, which it takes from the right side.
func ledgers() fold[ledger] {
	entries := tabulate(len(ledger{}.V), func(i int) string { return fmt.Sprintf("a.V[%d] + b.V[%[1]d]", i) })
	entries[0] = "b.V[0]"
	return customFold("{{"+strings.Join(entries, ", ")+"}}", ledger{[32]uint64{1, 2, 31: 3}}, func(a, b ledger) ledger {
		for i := 1; i < len(b.V); i++ {
			b.V[i] += a.V[i]
		}
		return b
	})
}
