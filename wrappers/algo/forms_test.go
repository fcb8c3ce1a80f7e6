package algo_test

import (
	"math"
	"slices"

	"github.com/cudagen/cudagen/wrappers/algo"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/mem"
)

// A queuedForm is one function that only queues work, for the tests that hold for all of them. Its prepare makes the
// outputs for a source, whose length must be a multiple of 100.
type queuedForm struct {
	name    string
	prepare func(r *rig, src words) queuedCall
	twin    bool // it reads its source just as an earlier form does
}

// A queuedCall may be queued many times. Its verify takes what the source held.
type queuedCall struct {
	queue  func(s *cuda.Stream) error
	verify func(data []uint32)
}

type words = algo.Source[uint32]

// formSizes takes the paths for one block and for many.
func formSizes() (plan []trial) {
	for i, n := range unlessShort([]int{700, 100_100}, []int{20_100}) {
		plan = append(plan, trial{n: n, pattern: inRuns, shifted: i == 0})
	}
	return plan
}

// formData has short runs, so that the results of all forms change from one call to the next.
func formData(r *rig, n int) []uint32 {
	var x uint32
	return tabulate(n, func(int) uint32 {
		if r.rand.IntN(3) == 0 {
			x = r.rand.Uint32()
		}
		return x
	})
}

var queuedForms = []queuedForm{
	{"Copy", elementwiseForm(algo.Copy[uint32], slices.Clone[[]uint32]), false},
	{"SumAsync", wholeForm(algo.SumAsync[uint32], sums[uint32]().total), false},
	{"MinAsync", wholeForm(algo.MinAsync[uint32], slices.Min[[]uint32]), true},
	{"MaxAsync", wholeForm(algo.MaxAsync[uint32], slices.Max[[]uint32]), true},
	{"ArgMaxAsync", wholeForm(algo.ArgMaxAsync[int, uint32], firstLargest[uint32]), false},
	{"ArgMinAsync", wholeForm(algo.ArgMinAsync[int, uint32], firstSmallest[uint32]), true},
	{"ReduceAsync", wholeForm(reduceMasked, maskedSums().total), false},
	{"SumRows", rowsForm(algo.SumRows[uint32], sums[uint32]().total), false},
	{"MinRows", rowsForm(algo.MinRows[uint32], slices.Min[[]uint32]), true},
	{"MaxRows", rowsForm(algo.MaxRows[uint32], slices.Max[[]uint32]), true},
	{"ArgMaxRows", rowsForm(algo.ArgMaxRows[int, uint32], firstLargest[uint32]), true},
	{"ArgMinRows", rowsForm(algo.ArgMinRows[int, uint32], firstSmallest[uint32]), true},
	{"ReduceRows", rowsForm(reduceMaskedRows, maskedSums().total), true},
	{"Scan", scanForm(algo.Scan[uint32], 1), false},
	{"ExclusiveScan", scanForm(algo.ExclusiveScan[uint32], 0), true},
	{"SelectAsync", countedForm(selectLowHalf, lowHalf), false},
	{"SelectPairsAsync", selectPairsForm, false},
	{"PartitionAsync", countedForm(partitionLowHalf, lowHalfFirst), false},
	{"UniqueAsync", countedForm(algo.UniqueAsync[uint32], compacted), false},
	{"ReduceByKeyAsync", byKeyForm, false},
	{"Sort", elementwiseForm(sortAscending, sortedCopy), false},
	{"SortPairs", sortPairsForm, false},
	{"TopK of few", topKForm(1, 10), false},
	{"TopK of many", topKForm(1, 3000), false},
	{"TopK of rows", topKForm(100, 5), false},
	{"Histogram of few bins", histogramForm(100), false},
	{"Histogram of many bins", histogramForm(20_000), false},
	{"Gather", elementwiseForm(gatherByValue, gatheredByValue), false},
	{"Scatter", elementwiseForm(scatterBackward, backward), false},
	{"LowerBound", lowerBoundForm, false},
}

type (
	wordBuffer   = *mem.Buffer[uint32]
	formPreparer = func(r *rig, src words) queuedCall
)

func elementwiseForm(call func(*cuda.Stream, wordBuffer, words) error, want func([]uint32) []uint32) formPreparer {
	return func(r *rig, src words) queuedCall {
		dst := newOutput[uint32](r, src.Len())
		return queuedCall{
			func(s *cuda.Stream) error { return call(s, dst.buf, src) },
			func(data []uint32) { dst.expect("the result", want(data)) },
		}
	}
}

func wholeForm[R comparable](call func(*cuda.Stream, *mem.Buffer[R], words) error, want func([]uint32) R) formPreparer {
	return func(r *rig, src words) queuedCall {
		dst := newOutput[R](r, 1)
		return queuedCall{
			func(s *cuda.Stream) error { return call(s, dst.buf, src) },
			func(data []uint32) { dst.expect("the result", []R{want(data)}) },
		}
	}
}

func rowsForm[R comparable](
	call func(*cuda.Stream, *mem.Buffer[R], words, int) error, want func([]uint32) R,
) formPreparer {
	return func(r *rig, src words) queuedCall {
		const rows = 4
		dst, width := newOutput[R](r, rows), src.Len()/rows
		return queuedCall{
			func(s *cuda.Stream) error { return call(s, dst.buf, src, width) },
			func(data []uint32) { dst.expect("the rows", perRow(data, width, want)) },
		}
	}
}

func scanForm(call func(*cuda.Stream, wordBuffer, words, algo.Op[uint32]) error, skipped int) formPreparer {
	f := sums[uint32]()
	return elementwiseForm(
		func(s *cuda.Stream, dst wordBuffer, src words) error { return call(s, dst, src, f.op) },
		func(data []uint32) []uint32 { return f.prefixes(data)[skipped:][:len(data)] })
}

func countedForm(
	call func(*cuda.Stream, wordBuffer, *mem.Buffer[int64], words) error, want func([]uint32) ([]uint32, int),
) formPreparer {
	return func(r *rig, src words) queuedCall {
		dst, count := newOutput[uint32](r, src.Len()), newOutput[int64](r, 1)
		return queuedCall{
			func(s *cuda.Stream) error { return call(s, dst.buf, count.buf, src) },
			func(data []uint32) {
				elements, n := want(data)
				count.expect("the count", []int64{int64(n)})
				dst.expect("the elements", elements)
			},
		}
	}
}

func selectPairsForm(r *rig, src words) queuedCall {
	n := src.Len()
	keys, values, count := newOutput[uint32](r, n), newOutput[int](r, n), newOutput[int64](r, 1)
	return queuedCall{
		func(s *cuda.Stream) error {
			positions := algo.Sequence(n, 0, 1)
			return algo.SelectPairsAsync(s, keys.buf, values.buf, count.buf, src, positions, lessThan(middleWord))
		},
		func(data []uint32) {
			positions := lowPositions(data)
			count.expect("the count", []int64{int64(len(positions))})
			values.expect("the values", positions)
			keys.expect("the keys", permuted(data, positions))
		},
	}
}

func byKeyForm(r *rig, src words) queuedCall {
	f := sums[uint32]()
	groups, totals, count := newOutput[uint32](r, src.Len()), newOutput[uint32](r, src.Len()), newOutput[int64](r, 1)
	return queuedCall{
		func(s *cuda.Stream) error {
			return algo.ReduceByKeyAsync(s, groups.buf, totals.buf, count.buf, src, src, f.op)
		},
		func(data []uint32) {
			wantKeys, wantTotals := groupTotals(data, data, f)
			totals.expect("the values", wantTotals)
			groups.expect("the keys", wantKeys)
			count.expect("the count", []int64{int64(len(wantKeys))})
		},
	}
}

func sortPairsForm(r *rig, src words) queuedCall {
	keys, values := newOutput[uint32](r, src.Len()), newOutput[int](r, src.Len())
	return queuedCall{
		func(s *cuda.Stream) error {
			return algo.SortPairs(s, keys.buf, values.buf, src, algo.Sequence(src.Len(), 0, 1), algo.Descending)
		},
		func(data []uint32) {
			positions := stableOrder(data, algo.Descending)
			values.expect("the values", positions)
			keys.expect("the keys", permuted(data, positions))
		},
	}
}

func topKForm(rows, most int) formPreparer {
	return func(r *rig, src words) queuedCall {
		width := src.Len() / rows
		k := min(most, width)
		values, positions := newOutput[uint32](r, rows*k), newOutput[int32](r, rows*k)
		return queuedCall{
			func(s *cuda.Stream) error {
				return algo.TopK(s, values.buf, positions.buf, src, algo.Largest().PerRow(width))
			},
			func(data []uint32) {
				orders := perRow(data, width, func(row []uint32) []int { return stableOrder(row, algo.Descending) })
				wantValues, wantPositions := firstOfRows(data, orders, k)
				positions.expect("the positions", asIndices[int32](wantPositions))
				values.expect("the values", wantValues)
			},
		}
	}
}

func histogramForm(bins int) formPreparer {
	return func(r *rig, src words) queuedCall {
		counts := newOutput[int32](r, bins)
		return queuedCall{
			func(s *cuda.Stream) error { return algo.Histogram(s, counts.buf, src, 0, math.MaxUint32) },
			func(data []uint32) { counts.expect("the counts", binCounts[int32](data, bins, 0, math.MaxUint32)) },
		}
	}
}

func lowerBoundForm(r *rig, src words) queuedCall {
	table := sortedCopy(randomBytes[uint32](r, 1000))
	sorted, dst := input(r, table), newOutput[int32](r, src.Len())
	return queuedCall{
		func(s *cuda.Stream) error { return algo.LowerBound(s, dst.buf, sorted, src) },
		func(data []uint32) { dst.expect("the positions", lowerBounds[int32](table, data)) },
	}
}

func reduceMasked(s *cuda.Stream, dst wordBuffer, src words) error {
	return algo.ReduceAsync(s, dst, src, maskedSums().op)
}

func reduceMaskedRows(s *cuda.Stream, dst wordBuffer, src words, width int) error {
	return algo.ReduceRows(s, dst, src, width, maskedSums().op)
}

const middleWord uint32 = 1 << 31

func selectLowHalf(s *cuda.Stream, dst wordBuffer, count *mem.Buffer[int64], src words) error {
	return algo.SelectAsync(s, dst, count, src, lessThan(middleWord))
}

func lowHalf(data []uint32) ([]uint32, int) {
	all, n := lowHalfFirst(data)
	return all[:n], n
}

func lowPositions(data []uint32) []int {
	all := tabulate(len(data), func(i int) int { return i })
	return slices.DeleteFunc(all, func(i int) bool { return data[i] >= middleWord })
}

func partitionLowHalf(s *cuda.Stream, dst wordBuffer, count *mem.Buffer[int64], src words) error {
	return algo.PartitionAsync(s, dst, count, src, lessThan(middleWord))
}

func lowHalfFirst(data []uint32) ([]uint32, int) {
	low, high := split(data, func(i int) bool { return data[i] < middleWord })
	return slices.Concat(low, high), len(low)
}

func compacted(data []uint32) ([]uint32, int) {
	unique := slices.Compact(slices.Clone(data))
	return unique, len(unique)
}

func sortAscending(s *cuda.Stream, dst wordBuffer, src words) error {
	return algo.Sort(s, dst, src, algo.Ascending)
}

func sortedCopy(data []uint32) []uint32 { return slices.Sorted(slices.Values(data)) }

func gatherByValue(s *cuda.Stream, dst wordBuffer, src words) error {
	return algo.Gather(s, dst, src, algo.Map[int32](src, "x % length", algo.With("length", uint32(src.Len()))))
}

func gatheredByValue(data []uint32) []uint32 {
	return tabulate(len(data), func(i int) uint32 { return data[int(data[i])%len(data)] })
}

func scatterBackward(s *cuda.Stream, dst wordBuffer, src words) error {
	return algo.Scatter(s, dst, src, algo.Sequence(src.Len(), src.Len()-1, -1))
}

func backward(data []uint32) []uint32 {
	return tabulate(len(data), func(i int) uint32 { return data[len(data)-1-i] })
}
