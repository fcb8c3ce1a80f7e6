package algo_test

import (
	"math"
	"slices"

	"github.com/cudagen/cudagen/wrappers/algo"
)

// A pattern is a shape of data.
type pattern string

const (
	uniform     pattern = "random"
	rising      pattern = "sorted"
	falling     pattern = "reversed"
	constant    pattern = "constant"
	skewed      pattern = "skewed"
	fewDistinct pattern = "few distinct"
	inRuns      pattern = "runs"
	withEdges   pattern = "edges"
	withNaNs    pattern = "edges and NaNs"
	rareNaNs    pattern = "rare NaNs"
	bothZeros   pattern = "zeros of both signs"
)

var allPatterns = []pattern{
	uniform, fewDistinct, withNaNs, inRuns, skewed, rareNaNs, rising, withEdges, constant, falling, bothZeros,
}

// anyNumber returns random bits that are no NaN.
func anyNumber[T algo.Number](r *rig) T {
	for {
		x := fromBits[T](r.rand.Uint64())
		if !isNaN(x) {
			return x
		}
	}
}

// numbers returns n numbers in the pattern of the trial.
func numbers[T algo.Number](r *rig, n int) []T {
	next := generatorOf[T](r)
	data := tabulate(n, func(int) T { return next() })
	switch r.trial.pattern {
	case rising:
		slices.SortFunc(data, compareNumbers)
	case falling:
		slices.SortFunc(data, compareNumbers)
		slices.Reverse(data)
	case rareNaNs:
		for range min(n, 3) {
			data[r.rand.IntN(n)] = oneOf(r, nansOf[T]()...)
		}
	}
	return data
}

func generatorOf[T algo.Number](r *rig) func() T {
	few := tabulate(5, func(int) T { return anyNumber[T](r) })
	var choices []T
	switch r.trial.pattern {
	case constant:
		choices = few[:1]
	case fewDistinct:
		choices = few
	case withEdges:
		choices = slices.Concat(few, edgesOf[T]())
	case withNaNs:
		choices = slices.Concat(few, edgesOf[T](), nansOf[T]())
	case bothZeros:
		choices = edgesOf[T]()[:2] // of an integer type, 0 and the top bit
	case skewed:
		// One bit in eight is set, so that most digits of a radix sort are 0.
		return func() T { return fromBits[T](toBits(anyNumber[T](r)) & r.rand.Uint64() & r.rand.Uint64()) }
	case inRuns:
		return runsOf[T](r)
	default:
		return func() T { return anyNumber[T](r) }
	}
	return func() T { return oneOf(r, choices...) }
}

// runsOf repeats each number. Most runs are short, and some cover several tiles.
func runsOf[T algo.Number](r *rig) func() T {
	var x T
	left := 0
	return func() T {
		if left == 0 {
			x = anyNumber[T](r)
			left = int(math.Exp2(16 * math.Pow(r.rand.Float64(), 8)))
		}
		left--
		return x
	}
}

// randomBytes returns n elements of any type.
func randomBytes[T any](r *rig, n int) []T {
	data := make([]T, n)
	raw := rawBytes(data)
	var bits uint64
	for i := range raw {
		if i%8 == 0 {
			bits = r.rand.Uint64()
		}
		raw[i] = byte(bits >> (i % 8 * 8))
	}
	return data
}
