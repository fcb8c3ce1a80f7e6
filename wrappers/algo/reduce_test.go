package algo_test

import (
	"math"
	"slices"
	"testing"

	. "github.com/cudagen/cudagen/internal/testing/gputest"
	"github.com/cudagen/cudagen/wrappers/algo"
	"github.com/cudagen/cudagen/wrappers/mem"
)

func TestSum(t *testing.T) {
	r := onGPU(t)
	checkSum[uint32](r, everySize())
	checkSum[float32](r, everySize())
	checkSum[int8](r, deepSizes())
	checkSum[uint8](r, someSizes())
	checkSum[ticket](r, someSizes())
	checkSum[uint16](r, someSizes())
	checkSum[int32](r, someSizes())
	checkSum[int](r, someSizes())
	checkSum[uint64](r, someSizes())
	checkSum[float64](r, deepSizes())
	checkSum[mem.Float16](r, someSizes())
	checkSum[mem.BFloat16](r, someSizes())
}

func checkSum[T algo.Number](r *rig, plan []trial) {
	f := sums[T]()
	r.spawnEach(nameOfType[T](), plan, func(r *rig, n int) {
		data := f.data(r, n)
		src, dst, want := input(r, data), newOutput[T](r, 1), f.total(data)
		expectValue(r, "Sum", Must(algo.Sum(r.ctx, r.s, src))(r), want, f.equal)
		OK(r, algo.SumAsync(r.s, dst.buf, src))
		dst.expect("SumAsync", []T{want})
	})
}

func TestSumOfSpecialFloats(t *testing.T) {
	r := onGPU(t)
	checkSpecialSums[float32](r)
	checkSpecialSums[float64](r)
	checkSpecialSums[mem.Float16](r)
	checkSpecialSums[mem.BFloat16](r)
}

func checkSpecialSums[T algo.Number](r *rig) {
	below, above := limitsOf[T]()
	one, nan := fromFloat[T](1), nansOf[T]()[1]
	r.spawnEach(nameOfType[T](), trialsOf(2, 1000, severalTiles), func(r *rig, n int) {
		for _, c := range []struct{ first, last, want T }{
			{one, above, above},
			{below, one, below},
			{below, above, nan},
			{one, nan, nan},
			{fromBits[T](1), fromBits[T](2), fromBits[T](3)}, // denormals are not flushed
		} {
			r.note("%v and %v with zeros between", c.first, c.last)
			data := make([]T, n)
			data[0], data[n-1] = c.first, c.last
			expectValue(r, "Sum", Must(algo.Sum(r.ctx, r.s, input(r, data)))(r), c.want, sameOrBothNaN)
		}
	})
}

func TestReduceKeepsTheOrderAndAppliesTheStartOnce(t *testing.T) {
	r := onGPU(t)
	checkReduce(r, affineMaps(), everySize())
	checkReduce(r, maskedSums(), someSizes())
	checkReduce(r, gappySums(), someSizes())
	checkReduce(r, matrixProducts(), someSizes())
	checkReduce(r, shears(), someSizes())
	checkReduce(r, ledgers(), bulkySizes())
}

func TestReduceWithMinimumAndMaximum(t *testing.T) {
	r := onGPU(t)
	checkReduce(r, minima[float32](), someSizes())
	checkReduce(r, maxima[float32](), someSizes())
	checkReduce(r, minima[int8](), someSizes())
	checkReduce(r, maxima[int64](), someSizes())
}

func checkReduce[T comparable](r *rig, f fold[T], plan []trial) {
	r.spawnEach(f.name, plan, func(r *rig, n int) {
		data := f.data(r, n)
		src, dst, want := input(r, data), newOutput[T](r, 1), f.total(data)
		expectValue(r, "Reduce", Must(algo.Reduce(r.ctx, r.s, src, f.op))(r), want, f.equal)
		OK(r, algo.ReduceAsync(r.s, dst.buf, src, f.op))
		dst.expectFunc("ReduceAsync", []T{want}, f.equal)
	})
}

// Most types get one end from Min or Max and the other from ArgMax or ArgMin, which halves the kernels to compile.
func TestExtremes(t *testing.T) {
	r := onGPU(t)
	checkMinAndArgMax[float32](r, everySize())
	checkMaxAndArgMin[float32](r, deepSizes())
	checkMinAndArgMax[uint32](r, deepSizes())
	checkMinAndArgMax[int8](r, someSizes())
	checkMaxAndArgMin[int64](r, someSizes())
	checkMaxAndArgMin[float64](r, someSizes())
	checkMinAndArgMax[mem.Float16](r, someSizes())
	checkMaxAndArgMin[mem.BFloat16](r, someSizes())
}

func checkMinAndArgMax[T algo.Number](r *rig, plan []trial) {
	r.spawnEach("Min and ArgMax of "+nameOfType[T](), plan, func(r *rig, n int) {
		data := numbers[T](r, n)
		src := input(r, data)
		least, minErr := algo.Min(r.ctx, r.s, src)
		position, argErr := algo.ArgMax(r.ctx, r.s, src)
		if n == 0 {
			Fails(r, minErr, algo.ErrEmpty)
			Fails(r, argErr, algo.ErrEmpty)
			return
		}
		expectValue(r, "Min", Must(least, minErr)(r), minima[T]().total(data), sameOrBothNaN)
		expectInt(r, "ArgMax", Must(position, argErr)(r), firstLargest(data))
	})
}

func checkMaxAndArgMin[T algo.Number](r *rig, plan []trial) {
	r.spawnEach("Max and ArgMin of "+nameOfType[T](), plan, func(r *rig, n int) {
		data := numbers[T](r, n)
		src := input(r, data)
		most, maxErr := algo.Max(r.ctx, r.s, src)
		position, argErr := algo.ArgMin(r.ctx, r.s, src)
		if n == 0 {
			Fails(r, maxErr, algo.ErrEmpty)
			Fails(r, argErr, algo.ErrEmpty)
			return
		}
		expectValue(r, "Max", Must(most, maxErr)(r), maxima[T]().total(data), sameOrBothNaN)
		expectInt(r, "ArgMin", Must(position, argErr)(r), firstSmallest(data))
	})
}

func firstSmallest[T algo.Number](data []T) int { return firstExtreme(data, -1) }

func firstLargest[T algo.Number](data []T) int { return firstExtreme(data, +1) }

func firstExtreme[T algo.Number](data []T, sign int) (best int) {
	for i, x := range data {
		if isNaN(x) {
			return i
		}
		if compareNumbers(x, data[best]) == sign {
			best = i
		}
	}
	return best
}

// An element that equals a kernel's own starting value must still be found.
func TestArgOfNothingButTheOppositeLimit(t *testing.T) {
	r := onGPU(t)
	r.each(trialsOf(1, 33, severalTiles), func(n int) {
		below, above := limitsOf[float32]()
		expectInt(r, "ArgMax of -Inf", Must(algo.ArgMax(r.ctx, r.s, input(r, slices.Repeat([]float32{below}, n))))(r), 0)
		expectInt(r, "ArgMin of +Inf", Must(algo.ArgMin(r.ctx, r.s, input(r, slices.Repeat([]float32{above}, n))))(r), 0)
		expectInt(r, "ArgMax of zeros", Must(algo.ArgMax(r.ctx, r.s, input(r, make([]uint32, n))))(r), 0)
	})
}

func TestReduceRows(t *testing.T) {
	r := onGPU(t)
	checkReduceRows(r, affineMaps(), everyWidth())
	checkReduceRows(r, matrixProducts(), someWidths())
	checkSumRows[float32](r, everyWidth())
	checkSumRows[uint8](r, someWidths())
	checkSumRows[mem.Float16](r, someWidths())
}

func checkReduceRows[T comparable](r *rig, f fold[T], plan []trial) {
	r.spawnEach(f.name, plan, func(r *rig, n int) {
		data, width := f.data(r, n), r.trial.width
		dst := newOutput[T](r, n/width)
		OK(r, algo.ReduceRows(r.s, dst.buf, input(r, data), width, f.op))
		dst.expectFunc("ReduceRows", f.rowTotals(data, width), f.equal)
	})
}

func checkSumRows[T algo.Number](r *rig, plan []trial) {
	f := sums[T]()
	r.spawnEach(f.name, plan, func(r *rig, n int) {
		data, width := f.data(r, n), r.trial.width
		dst := newOutput[T](r, n/width)
		OK(r, algo.SumRows(r.s, dst.buf, input(r, data), width))
		dst.expect("SumRows", f.rowTotals(data, width))
	})
}

func TestExtremesOfRows(t *testing.T) {
	r := onGPU(t)
	r.spawnEach("Max and ArgMin", someWidths(), func(r *rig, n int) {
		data, width := numbers[float32](r, n), r.trial.width
		src, most, positions := input(r, data), newOutput[float32](r, n/width), newOutput[int](r, n/width)
		OK(r, algo.MaxRows(r.s, most.buf, src, width))
		most.expectFunc("MaxRows", perRow(data, width, slices.Max[[]float32]), sameOrBothNaN)
		OK(r, algo.ArgMinRows(r.s, positions.buf, src, width))
		positions.expect("ArgMinRows", perRow(data, width, firstSmallest[float32]))
	})
	r.spawnEach("Min and ArgMax", everyWidth(), func(r *rig, n int) {
		data, width := numbers[float32](r, n), r.trial.width
		src, least, positions := input(r, data), newOutput[float32](r, n/width), newOutput[int32](r, n/width)
		OK(r, algo.MinRows(r.s, least.buf, src, width))
		least.expectFunc("MinRows", perRow(data, width, slices.Min[[]float32]), sameOrBothNaN)
		OK(r, algo.ArgMaxRows(r.s, positions.buf, src, width))
		positions.expect("ArgMaxRows", asIndices[int32](perRow(data, width, firstLargest[float32])))
	})
}

func asIndices[I algo.Integer](positions []int) []I {
	return tabulate(len(positions), func(i int) I { return I(positions[i]) })
}

func TestFloatSumsRepeatExactly(t *testing.T) {
	r := onGPU(t)
	checkSumRepeats[float32](r)
	checkSumRepeats[float64](r)
	r.spawnEach("rows", someWidths(), func(r *rig, n int) {
		data, width := inexactFloats[float32](r, n), r.trial.width
		expectRepeats(r, data, sums[float32]().rowTotals(data, width), func(src *mem.Buffer[float32]) []float32 {
			dst := newOutput[float32](r, n/width)
			OK(r, algo.SumRows(r.s, dst.buf, src, width))
			return dst.written("SumRows", n/width)
		})
	})
}

func checkSumRepeats[T algo.Number](r *rig) {
	r.spawnEach(nameOfType[T](), repeatSizes(), func(r *rig, n int) {
		data := inexactFloats[T](r, n)
		expectRepeats(r, data, []T{sums[T]().total(data)}, func(src *mem.Buffer[T]) []T {
			return []T{Must(algo.Sum(r.ctx, r.s, src))(r)}
		})
	})
}

func repeatSizes() (plan []trial) {
	for _, n := range unlessShort([]int{1000, severalTiles, 2_000_003}, []int{severalTiles}) {
		plan = append(plan, trial{n: n, pattern: uniform, shifted: true})
	}
	return plan
}

// inexactFloats returns numbers whose sum depends on the order of adding. They are positive, which bounds its error.
func inexactFloats[T algo.Number](r *rig, n int) []T {
	return tabulate(n, func(int) T { return fromFloat[T](r.rand.ExpFloat64()) })
}

// expectRepeats checks that compute comes close to the exact result, and gives the same bits at every alignment.
func expectRepeats[T algo.Number](r *rig, data, exact []T, compute func(src *mem.Buffer[T]) []T) {
	r.Helper()
	first := compute(inputAt(r, data, 0))
	expectSlice(r, "beside the exact sum", first, exact, func(got, want T) bool {
		return math.Abs(toFloat(got)-toFloat(want)) <= 1e-4*toFloat(want)
	})
	for _, offset := range unlessShort([]int{0, 0, 0, 1, 2, 3, 4, 9}, []int{0, 1}) {
		r.note("the input at offset %d", offset)
		expectSlice(r, "beside the first run", compute(inputAt(r, data, offset)), first, identical)
	}
}
