package algo_test

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"testing"

	. "github.com/cudagen/cudagen/internal/testing/gputest"
	"github.com/cudagen/cudagen/wrappers/algo"
	"github.com/cudagen/cudagen/wrappers/mem"
)

func TestAFloatBesideAnEdgeIsInItsOwnBin(t *testing.T) {
	r := onGPU(t)
	counts := newOutput[int32](r, 4)
	OK(r, algo.Histogram(r.s, counts.buf, input(r, []float64{math.Nextafter(0.25, 0), 0.25, math.Nextafter(0.5, 0), 1}), 0, 1))
	counts.expect("quarters", []int32{1, 2, 0, 1})
	OK(r, algo.Histogram(r.s, counts.buf, input(r, []float64{49, 98, 147}), 0, 196))
	counts.expect("bins whose scale is inexact", []int32{0, 1, 1, 1})
	OK(r, algo.Histogram(r.s, counts.buf, input(r, mem.AppendFloat16s(nil, []float32{1, 30, 99, 101})), 0, 100))
	counts.expect("halves with constant bounds", []int32{1, 1, 0, 1})
}

func TestAReaderOnAnotherStreamHearsOfABadIndex(t *testing.T) {
	r := onGPU(t)
	dst, other := newOutput[int32](r, 1).buf, r.newStream()
	for _, read := range []func() error{
		func() error { return Err(algo.Sum(r.ctx, other, dst)) },
		func() error { return Err(algo.Convert[int32](dst).Download(r.ctx, other)) },
	} {
		OK(r, algo.Gather(r.s, dst, input(r, []int32{7}), input(r, []int32{5})))
		Fails(r, read(), algo.ErrIndex, "an earlier gather", "indices[0]")
		Fails(r, r.s.Wait(r.ctx), algo.ErrIndex)
	}
}

func TestAnEarlierLackOfRoomComesWithBothCounts(t *testing.T) {
	r := onGPU(t)
	src, short, roomy := input(r, []int32{1, 2, 3, 3}), newOutput[int32](r, 1), newOutput[int32](r, 4)
	OK(r, algo.UniqueAsync(r.s, short.buf, newOutput[int64](r, 1).buf, src))
	n, err := algo.Unique(r.ctx, r.s, roomy.buf, Must(src.View(1, 4))(r))
	var earlier *algo.RoomError
	if !errors.As(err, &earlier) || *earlier != (algo.RoomError{Count: 3, Room: 1}) || n != 2 {
		r.Fatalf("got %d and %v", n, err)
	}
}

func TestSortPairsOfOddValuesAndOverEachOther(t *testing.T) {
	r := onGPU(t)
	r.each(trialsOf(700, 3073, severalTiles), func(n int) {
		keys, values := numbers[int8](r, n), randomBytes[[15]byte](r, n)
		order := stableOrder(keys, algo.Descending)
		k, v := outputHolding(r, keys), outputHolding(r, values)
		OK(r, algo.SortPairs(r.s, k.buf, v.buf, k.buf, v.buf, algo.Descending))
		v.expect("the values", permuted(values, order))

		tags := randomBytes[int8](r, n)
		a, b := outputHolding(r, keys), outputHolding(r, tags)
		OK(r, algo.SortPairs(r.s, b.buf, a.buf, a.buf, b.buf, algo.Descending))
		a.expect("the values, over the keys", permuted(tags, order))
		b.expect("the keys, over the values", permuted(keys, order))
	})
}

func TestAnOperatorOnALargeArrayOfBytes(t *testing.T) {
	type label = [131]byte
	r := onGPU(t)
	later := algo.Operator("b[7] >= a[7] ? b : a", label{})
	r.each(bulkySizes(), func(n int) {
		data, best := randomBytes[label](r, n), label{}
		want := tabulate(n, func(i int) label {
			best = slices.MaxFunc([]label{data[i], best}, func(a, b label) int { return cmp.Compare(a[7], b[7]) })
			return best
		})
		src, dst := input(r, data), newOutput[label](r, n)
		OK(r, algo.Scan(r.s, dst.buf, src, later))
		dst.expect("Scan", want)
		Equal(r, Must(algo.Reduce(r.ctx, r.s, src, later))(r), best)
	})
}
