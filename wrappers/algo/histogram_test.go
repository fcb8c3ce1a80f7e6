package algo_test

import (
	"math"
	"math/big"
	"math/bits"
	"slices"
	"testing"

	. "github.com/cudagen/cudagen/internal/testing/gputest"
	"github.com/cudagen/cudagen/wrappers/algo"
	"github.com/cudagen/cudagen/wrappers/mem"
)

// binCounts is the reference for Histogram.
func binCounts[C algo.Index, T algo.Number](data []T, bins int, lo, hi T) []C {
	counts := make([]C, bins)
	scale := 0.0
	if isFloat[T]() {
		scale, _ = new(big.Float).SetPrec(53).SetMode(big.ToPositiveInf).Quo(big.NewFloat(float64(bins)), big.NewFloat(toFloat(hi)-toFloat(lo))).Float64()
	}
	for _, x := range data {
		switch {
		case compareNumbers(x, lo) < 0 || compareNumbers(x, hi) > 0: // a NaN is below everything
		case isFloat[T]():
			counts[min(int((toFloat(x)-toFloat(lo))*scale), bins-1)]++
		default:
			counts[scaledDown(uint64(x)-uint64(lo), uint64(bins), uint64(hi)-uint64(lo))]++
		}
	}
	return counts
}

// scaledDown returns a*b/(last+1) without overflow.
func scaledDown(a, b, last uint64) uint64 {
	high, low := bits.Mul64(a, b)
	if last == math.MaxUint64 {
		return high
	}
	quotient, _ := bits.Div64(high, low, last+1)
	return quotient
}

// binEdges returns the numbers at and beside the start of every bin, and the end of the last.
func binEdges[T algo.Number](bins int, lo, hi T) (edges []T) {
	for bin := range bins + 1 {
		var edge T
		switch {
		case bin == bins:
			edge = hi
		case isFloat[T]():
			edge = fromFloat[T](toFloat(lo) + (toFloat(hi)-toFloat(lo))/float64(bins)*float64(bin))
		default:
			edge = lo + T(scaledDown(uint64(hi)-uint64(lo), uint64(bin), uint64(bins-1)))
		}
		at := toBits(edge)
		edges = append(edges, fromBits[T](at-1), edge, fromBits[T](at+1), fromBits[T](at+2))
	}
	return edges
}

func TestHistogramOfIntegers(t *testing.T) {
	r := onGPU(t)
	checkHistogram[int32](r, everySize(), [][2]uint32{{0, math.MaxUint32}, {0, 255}, {1000, 3_000_000_000}, {7, 7}})
	checkHistogram[int64](r, deepSizes(), [][2]uint8{{0, 255}, {10, 19}, {255, 255}})
	checkHistogram[uint32](r, someSizes(), [][2]int16{{math.MinInt16, math.MaxInt16}, {-100, 899}})
	checkHistogram[int](r, someSizes(), [][2]int32{{math.MinInt32, math.MaxInt32}, {-5, 5}, {-2e9, 2e9}})
	checkHistogram[uint64](r, someSizes(), [][2]int64{
		{math.MinInt64, math.MaxInt64}, {math.MinInt64, math.MaxInt64 - 1}, {-3, 1 << 32}, {1 << 60, 1<<60 + 999},
	})
	checkHistogram[int32](r, someSizes(), [][2]uint64{{0, math.MaxUint64}, {1, math.MaxUint64}, {5, 1e18}})
}

func TestHistogramOfFloats(t *testing.T) {
	r := onGPU(t)
	checkHistogram[int32](r, deepSizes(), [][2]float32{
		{0, 1}, {-0.1, 0.7}, {-math.MaxFloat32, math.MaxFloat32}, {0, 1e-42}, {1, 1.0000001},
	})
	checkHistogram[int64](r, someSizes(), [][2]float64{{0, 1}, {0, 49}, {-1e300, 1e300}, {-0.3, 0}, {1e15, 1e15 + 3}})
	checkHistogram[uint32](r, someSizes(), [][2]mem.Float16{
		{mem.NewFloat16(-2), mem.NewFloat16(-1)}, {mem.NewFloat16(-65504), mem.NewFloat16(65504)},
	})
}

func checkHistogram[C algo.Index, T algo.Number](r *rig, plan []trial, ranges [][2]T) {
	expect := func(r *rig, data []T, bins int, lo, hi T) {
		r.note("%d bins from %v to %v", bins, lo, hi)
		counts := newOutput[C](r, bins)
		OK(r, algo.Histogram(r.s, counts.buf, input(r, data), lo, hi))
		counts.expect("Histogram", binCounts[C](data, bins, lo, hi))
	}
	binChoices := unlessShort([]int{1, 2, 7, 10, 256, 1000, 4096, 12287, 12288, 12289, 70_001}, []int{7, 12289})
	r.spawnEach(nameOfType[T](), plan, func(r *rig, n int) {
		data := numbers[T](r, n)
		for _, limits := range [][2]T{ranges[0], oneOf(r, ranges...)} {
			expect(r, data, oneOf(r, binChoices...), limits[0], limits[1])
		}
	})
	r.spawn(nameOfType[T]()+" at the edges of bins", func(r *rig) {
		for _, limits := range ranges {
			for _, bins := range binChoices {
				data := slices.Concat(binEdges(bins, limits[0], limits[1]), edgesOf[T](), nansOf[T]())
				r.trial = trial{n: len(data), pattern: "edges of bins", shifted: bins%2 == 1}
				expect(r, data, bins, limits[0], limits[1])
				r.endTrial()
			}
		}
	})
}

// Every increment goes to one counter, more often than 16 bits can count.
func TestHistogramOfOneValue(t *testing.T) {
	r := onGPU(t)
	r.each([]trial{{n: unlessShort(40_000_003, 70_001), pattern: constant}}, func(n int) {
		src := trialBuffer[uint8](r, n)
		OK(r, src.FillAsync(r.s, 200))
		for _, bins := range []int{256, 256 * 64} {
			r.note("%d bins", bins)
			counts, want := newOutput[int64](r, bins), make([]int64, bins)
			want[200*bins/256] = int64(n)
			OK(r, algo.Histogram(r.s, counts.buf, src, 0, 255))
			counts.expect("Histogram", want)
		}
	})
}
