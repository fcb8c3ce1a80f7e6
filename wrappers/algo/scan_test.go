package algo_test

import (
	"testing"

	. "github.com/cudagen/cudagen/internal/testing/gputest"
	"github.com/cudagen/cudagen/wrappers/algo"
	"github.com/cudagen/cudagen/wrappers/mem"
)

func TestScan(t *testing.T) {
	r := onGPU(t)
	checkScan(r, sums[uint32](), everySize())
	checkScan(r, sums[int8](), deepSizes())
	checkScan(r, sums[int64](), deepSizes())
	checkScan(r, sums[float32](), deepSizes())
	checkScan(r, sums[float64](), someSizes())
	checkScan(r, sums[mem.Float16](), someSizes())
	checkScan(r, minima[float32](), someSizes())
	checkScan(r, maxima[mem.BFloat16](), someSizes())
	checkScan(r, affineMaps(), everySize())
	checkScan(r, gappySums(), someSizes())
	checkScan(r, shears(), someSizes())
	checkScan(r, matrixProducts(), append(someSizes(), trial{n: unlessShort(1_000_003, 9001), pattern: uniform}))
	checkScan(r, ledgers(), bulkySizes())
}

func checkScan[T comparable](r *rig, f fold[T], plan []trial) {
	r.spawnEach(f.name, plan, func(r *rig, n int) {
		data := f.data(r, n)
		want := f.prefixes(data)
		src, inclusive, exclusive := input(r, data), newOutput[T](r, n), newOutput[T](r, n)
		OK(r, algo.Scan(r.s, inclusive.buf, src, f.op))
		OK(r, algo.ExclusiveScan(r.s, exclusive.buf, src, f.op))
		inclusive.expectFunc("Scan", want[1:], f.equal)
		exclusive.expectFunc("ExclusiveScan", want[:n], f.equal)

		OK(r, inclusive.buf.CopyAsync(r.s, src))
		OK(r, exclusive.buf.CopyAsync(r.s, src))
		OK(r, algo.Scan(r.s, inclusive.buf, inclusive.buf, f.op))
		OK(r, algo.ExclusiveScan(r.s, exclusive.buf, exclusive.buf, f.op))
		inclusive.expectFunc("Scan in place", want[1:], f.equal)
		exclusive.expectFunc("ExclusiveScan in place", want[:n], f.equal)
	})
}

func TestScanInPlaceThroughAMap(t *testing.T) {
	r := onGPU(t)
	r.each(someSizes(), func(n int) {
		data, f := numbers[uint32](r, n), sums[uint32]()
		both := outputHolding(r, data)
		OK(r, algo.Scan(r.s, both.buf, algo.Map[uint32](both.buf, "x ^ i"), f.op))
		both.expect("Scan", f.prefixes(tabulate(n, func(i int) uint32 { return data[i] ^ uint32(i) }))[1:])
	})
}

func TestFloatScansRepeatExactly(t *testing.T) {
	r := onGPU(t)
	checkScanRepeats[float32](r)
	checkScanRepeats[float64](r)
}

func checkScanRepeats[T algo.Number](r *rig) {
	r.spawnEach(nameOfType[T](), repeatSizes(), func(r *rig, n int) {
		data := inexactFloats[T](r, n)
		expectRepeats(r, data, sums[T]().prefixes(data)[1:], func(src *mem.Buffer[T]) []T {
			dst := newOutput[T](r, n)
			OK(r, algo.Scan(r.s, dst.buf, src, algo.Add[T]()))
			return dst.written("Scan", n)
		})
	})
}
