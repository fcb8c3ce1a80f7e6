package algo_test

import (
	"slices"
	"testing"

	. "github.com/cudagen/cudagen/internal/testing/gputest"
	"github.com/cudagen/cudagen/wrappers/algo"
)

// reachOf returns how many of n elements an I can index.
func reachOf[I algo.Integer](n int) int {
	_, highest := limitsOf[I]()
	return int(min(uint64(n-1), uint64(highest))) + 1
}

// spoil makes some of the indices bad for n elements, and reports whether it could. Some are good in their low half.
func spoil[I algo.Integer](r *rig, indices []I, n int) bool {
	lowest, highest := limitsOf[I]()
	minusOne := I(0) - 1
	bad := slices.DeleteFunc([]I{I(n), minusOne, lowest, highest, I(1) << (widthOf[I]() / 2)}, func(index I) bool {
		return inRange(index, n)
	})
	if len(bad) == 0 || len(indices) == 0 {
		return false
	}
	for range oneOf(r, 1, 20) {
		indices[r.rand.IntN(len(indices))] = oneOf(r, bad...)
	}
	return true
}

func inRange[I algo.Integer](index I, n int) bool { return index >= 0 && uint64(index) < uint64(n) }

func TestGather(t *testing.T) {
	r := onGPU(t)
	checkGather[uint32, int32](r, everySize())
	checkGather[uint8, uint64](r, someSizes())
	checkGather[float64, int8](r, someSizes())
	checkGather[gappy, int](r, someSizes())
	checkGather[page, uint16](r, bulkySizes())
}

func checkGather[T comparable, I algo.Integer](r *rig, plan []trial) {
	r.spawnEach(nameOfType[T]()+" by "+nameOfType[I](), plan, func(r *rig, n int) {
		data := randomBytes[T](r, oneOf(r, 1, 100, 300, n+1))
		r.note("from %d", len(data))
		reach := reachOf[I](len(data))
		indices := tabulate(n, func(int) I { return I(r.rand.IntN(reach)) })
		element := func(i int) (x T) {
			if inRange(indices[i], len(data)) {
				x = data[indices[i]]
			}
			return x
		}
		src, dst := input(r, data), newOutput[T](r, n)
		OK(r, algo.Gather(r.s, dst.buf, src, input(r, indices)))
		dst.expect("Gather", tabulate(n, element))

		if spoil(r, indices, len(data)) {
			r.wipeOutputs()
			OK(r, algo.Gather(r.s, dst.buf, src, input(r, indices)))
			Fails(r, r.s.Wait(r.ctx), algo.ErrIndex)
			dst.expect("Gather with bad indices", tabulate(n, element))
		}
	})
}

func TestScatter(t *testing.T) {
	r := onGPU(t)
	checkScatter[uint32, int32](r, deepSizes())
	checkScatter[pixel, uint32](r, someSizes())
	checkScatter[matrix2, int64](r, someSizes())
	checkScatter[page, ticket](r, bulkySizes())
}

func checkScatter[T comparable, I algo.Integer](r *rig, plan []trial) {
	r.spawnEach(nameOfType[T]()+" by "+nameOfType[I](), plan, func(r *rig, n int) {
		room := n + 1 + n/4
		data, indices := randomBytes[T](r, n), asIndices[I](r.rand.Perm(room)[:n])
		src, dst := input(r, data), newOutput[T](r, room)
		OK(r, algo.Scatter(r.s, dst.buf, src, input(r, indices)))
		dst.expect("Scatter", scattered(data, indices, room))

		if spoil(r, indices, room) {
			r.wipeOutputs()
			OK(r, algo.Scatter(r.s, dst.buf, src, input(r, indices)))
			Fails(r, r.s.Wait(r.ctx), algo.ErrIndex)
			dst.expect("Scatter with bad indices", scattered(data, indices, room))
		}
	})
}

func scattered[T any, I algo.Integer](data []T, indices []I, room int) []T {
	want := canaries[T](room)
	for i, index := range indices {
		if inRange(index, room) {
			want[index] = data[i]
		}
	}
	return want
}

// No instruction stores these types whole, so two threads that write to one place could leave a mixture.
func TestScatterLetsOneDuplicateWinWhole(t *testing.T) {
	r := onGPU(t)
	checkDuplicates[uint32, int32](r, severalTiles)
	checkDuplicates[pixel, uint32](r, severalTiles)
	checkDuplicates[matrix2, int64](r, unlessShort(300_007, severalTiles))
	checkDuplicates[page, ticket](r, unlessShort(2000, 200))
}

func checkDuplicates[T comparable, I algo.Integer](r *rig, n int) {
	r.spawnEach(nameOfType[T](), trialsOf(33, n), func(r *rig, n int) {
		data := randomBytes[T](r, n)
		src := input(r, data)
		for _, room := range []int{1, 7, n / 10} {
			r.note("into %d", room)
			indices := r.rand.Perm(n)
			for i := range indices {
				indices[i] %= room
			}
			dst := newOutput[T](r, room)
			OK(r, algo.Scatter(r.s, dst.buf, src, input(r, asIndices[I](indices))))
			got, won := dst.written("Scatter", room), make([]bool, room)
			for i, index := range indices {
				won[index] = won[index] || got[index] == data[i]
			}
			if at := slices.Index(won, false); at >= 0 {
				r.Fatalf("at %d is %s, which is none of the elements sent there", at, describe(got[at]))
			}
		}
	})
}

func TestEveryIndexIntoNothingIsBad(t *testing.T) {
	r := onGPU(t)
	r.each(trialsOf(1, 1000), func(n int) {
		indices := input(r, make([]int32, n))
		full, empty := newOutput[uint32](r, n), newOutput[uint32](r, 0)
		OK(r, algo.Gather(r.s, full.buf, empty.buf, indices))
		Fails(r, r.s.Wait(r.ctx), algo.ErrIndex)
		full.expect("Gather", make([]uint32, n))

		OK(r, algo.Scatter(r.s, empty.buf, full.buf, indices))
		Fails(r, r.s.Wait(r.ctx), algo.ErrIndex)
		empty.expect("Scatter", nil)
	})
}
