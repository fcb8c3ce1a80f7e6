package algo_test

import (
	"slices"
	"testing"

	. "github.com/cudagen/cudagen/internal/testing/gputest"
	"github.com/cudagen/cudagen/wrappers/algo"
	"github.com/cudagen/cudagen/wrappers/mem"
)

// split is the reference for Select and Partition.
func split[T any](data []T, keep func(i int) bool) (kept, rest []T) {
	for i, x := range data {
		if keep(i) {
			kept = append(kept, x)
		} else {
			rest = append(rest, x)
		}
	}
	return kept, rest
}

func lessThan[T algo.Number](limit T) algo.Predicate {
	return algo.Where("x < limit", algo.With("limit", limit))
}

// A chooser makes the data of a trial, a predicate, and the reference for that.
type chooser[T any] func(r *rig, n int) (data []T, predicate algo.Predicate, keep func(i int) bool)

func byValue[T algo.Number](r *rig, n int) ([]T, algo.Predicate, func(int) bool) {
	data := numbers[T](r, n)
	_, limit := limitsOf[T]()
	if n > 0 && r.rand.IntN(5) > 0 {
		limit = oneOf(r, data...)
	}
	r.note("below %v", limit)
	return data, lessThan(limit), func(i int) bool { return !isNaN(data[i]) && compareNumbers(data[i], limit) < 0 }
}

// byFlag keeps none, few, half, most or all, and one position whatever its flag.
func byFlag[T any](r *rig, n int) ([]T, algo.Predicate, func(int) bool) {
	share, also := oneOf(r, 0, 0.001, 0.5, 0.5, 0.999, 1), oneOf(r, -1, 0, n-1)
	r.note("a share of %v and position %d", share, also)
	flags := tabulate(n, func(int) bool { return r.rand.Float64() < share })
	predicate := algo.Where("flag || i == also", algo.Zip("flag", input(r, flags)), algo.With("also", also))
	return randomBytes[T](r, n), predicate, func(i int) bool { return flags[i] || i == also }
}

func byField(r *rig, n int) ([]gappy, algo.Predicate, func(int) bool) {
	data := randomBytes[gappy](r, n)
	return data, algo.Where("x.Last < x.First"), func(i int) bool { return data[i].Last < int16(data[i].First) }
}

func TestSelect(t *testing.T) {
	r := onGPU(t)
	checkSelect(r, byValue[uint32], everySize())
	checkSelect(r, byValue[int8], deepSizes())
	checkSelect(r, byValue[float64], someSizes())
	checkSelect(r, byValue[mem.Float16], someSizes())
	checkSelect(r, byField, someSizes())
	checkSelect(r, byFlag[matrix2], someSizes())
	checkSelect(r, byFlag[page], bulkySizes())
}

func checkSelect[T comparable](r *rig, choose chooser[T], plan []trial) {
	r.spawnEach(nameOfType[T](), plan, func(r *rig, n int) {
		data, predicate, keep := choose(r, n)
		want, _ := split(data, keep)
		src, roomy := input(r, data), newOutput[T](r, n+1)
		expectInt(r, "Select's count", Must(algo.Select(r.ctx, r.s, roomy.buf, src, predicate))(r), len(want))
		roomy.expect("Select", want)

		exact, count := newOutput[T](r, len(want)), newOutput[int64](r, 1)
		OK(r, algo.SelectAsync(r.s, exact.buf, count.buf, src, predicate))
		count.expect("SelectAsync's count", []int64{int64(len(want))})
		exact.expect("SelectAsync", want)
	})
}

func TestPartition(t *testing.T) {
	r := onGPU(t)
	checkPartition(r, byValue[uint32], everySize())
	checkPartition(r, byValue[float64], someSizes())
	checkPartition(r, byFlag[pixel], someSizes())
	checkPartition(r, byFlag[matrix2], someSizes())
}

func checkPartition[T comparable](r *rig, choose chooser[T], plan []trial) {
	r.spawnEach(nameOfType[T](), plan, func(r *rig, n int) {
		data, predicate, keep := choose(r, n)
		first, rest := split(data, keep)
		want := slices.Concat(first, rest)
		src, dst, count := input(r, data), newOutput[T](r, n), newOutput[int64](r, 1)
		expectInt(r, "Partition's count", Must(algo.Partition(r.ctx, r.s, dst.buf, src, predicate))(r), len(first))
		dst.expect("Partition", want)

		r.wipeOutputs()
		OK(r, algo.PartitionAsync(r.s, dst.buf, count.buf, src, predicate))
		count.expect("PartitionAsync's count", []int64{int64(len(first))})
		dst.expect("PartitionAsync", want)
	})
}

func TestUnique(t *testing.T) {
	r := onGPU(t)
	checkUnique[uint32](r, everySize())
	checkUnique[float32](r, deepSizes())
	checkUnique[uint8](r, someSizes())
	checkUnique[int64](r, someSizes())
	checkUnique[mem.BFloat16](r, someSizes())
}

func checkUnique[T algo.Number](r *rig, plan []trial) {
	r.spawnEach(nameOfType[T](), plan, func(r *rig, n int) {
		data := numbers[T](r, n)
		want := slices.CompactFunc(slices.Clone(data), equivalent)
		src, roomy := input(r, data), newOutput[T](r, n+1)
		expectInt(r, "Unique's count", Must(algo.Unique(r.ctx, r.s, roomy.buf, src))(r), len(want))
		roomy.expect("Unique", want)

		exact, count := newOutput[T](r, len(want)), newOutput[int64](r, 1)
		OK(r, algo.UniqueAsync(r.s, exact.buf, count.buf, src))
		count.expect("UniqueAsync's count", []int64{int64(len(want))})
		exact.expect("UniqueAsync", want)
	})
}
