package algo_test

import (
	"slices"
	"testing"

	. "github.com/cudagen/cudagen/internal/testing/gputest"
	"github.com/cudagen/cudagen/wrappers/algo"
	"github.com/cudagen/cudagen/wrappers/mem"
)

// lowerBounds is the reference for LowerBound.
func lowerBounds[I algo.Index, T algo.Number](sorted, targets []T) []I {
	return tabulate(len(targets), func(i int) I {
		position, _ := slices.BinarySearchFunc(sorted, targets[i], compareNumbers)
		return I(position)
	})
}

func TestLowerBound(t *testing.T) {
	r := onGPU(t)
	checkLowerBound[int32, uint32](r, deepSizes())
	checkLowerBound[int, float32](r, someSizes())
	checkLowerBound[uint32, int8](r, someSizes())
	checkLowerBound[uint64, int64](r, someSizes())
	checkLowerBound[int32, float64](r, someSizes())
	checkLowerBound[int64, mem.BFloat16](r, someSizes())
}

func checkLowerBound[I algo.Index, T algo.Number](r *rig, plan []trial) {
	r.spawnEach(nameOfType[T](), plan, func(r *rig, n int) {
		data := numbers[T](r, n)
		targets := slices.Concat(edgesOf[T](), nansOf[T](), randomBytes[T](r, 200))
		for _, x := range data[:min(n, oneOf(r, 100, 10_000))] {
			targets = append(targets, x, fromBits[T](toBits(x)+1))
		}
		slices.SortFunc(data, compareNumbers)
		sorted := input(r, data)
		for _, count := range []int{0, 1, len(targets)} {
			r.note("%d targets", count)
			dst := newOutput[I](r, count)
			OK(r, algo.LowerBound(r.s, dst.buf, sorted, input(r, targets[:count])))
			dst.expect("LowerBound", lowerBounds[I](data, targets[:count]))
		}
	})
}

func TestLowerBoundInASequence(t *testing.T) {
	r := onGPU(t)
	r.each(trialsOf(0, 1, 1000, 1<<33+5), func(n int) {
		targets := []int64{-1, 0, 1, 3, 4, 3*int64(n) - 4, 3*int64(n) - 3, 3*int64(n) - 2, 1 << 62}
		dst := newOutput[int64](r, len(targets))
		OK(r, algo.LowerBound(r.s, dst.buf, algo.Sequence[int64](n, 0, 3), input(r, targets)))
		dst.expect("LowerBound", tabulate(len(targets), func(i int) int64 {
			return min(max(targets[i]+2, 0)/3, int64(n))
		}))
	})
}
