package algo_test

import (
	"testing"

	. "github.com/cudagen/cudagen/internal/testing/gputest"
	"github.com/cudagen/cudagen/wrappers/algo"
	"github.com/cudagen/cudagen/wrappers/mem"
)

// groupTotals is the reference for ReduceByKey.
func groupTotals[K algo.Number, V comparable](keys []K, values []V, f fold[V]) (groups []K, totals []V) {
	start := 0
	for i, key := range keys {
		if i+1 == len(keys) || !equivalent(key, keys[i+1]) {
			groups = append(groups, key)
			totals = append(totals, f.total(values[start:i+1]))
			start = i + 1
		}
	}
	return groups, totals
}

func TestReduceByKey(t *testing.T) {
	r := onGPU(t)
	checkReduceByKey[uint32](r, affineMaps(), everySize())
	checkReduceByKey[uint32](r, sums[float32](), deepSizes())
	checkReduceByKey[float32](r, sums[int8](), someSizes())
	checkReduceByKey[uint8](r, matrixProducts(), someSizes())
	checkReduceByKey[int64](r, sums[mem.BFloat16](), someSizes())
	checkReduceByKey[mem.Float16](r, minima[float64](), someSizes())
	checkReduceByKey[float64](r, gappySums(), someSizes())
}

func checkReduceByKey[K algo.Number, V comparable](r *rig, f fold[V], plan []trial) {
	r.spawnEach(f.name+" by "+nameOfType[K](), plan, func(r *rig, n int) {
		keyData, valueData := numbers[K](r, n), f.data(r, n)
		wantKeys, wantTotals := groupTotals(keyData, valueData, f)
		keys, values := input(r, keyData), input(r, valueData)
		groups, totals := newOutput[K](r, n+1), newOutput[V](r, n+1)
		found := Must(algo.ReduceByKey(r.ctx, r.s, groups.buf, totals.buf, keys, values, f.op))(r)
		expectInt(r, "ReduceByKey's count", found, len(wantKeys))
		groups.expectFunc("ReduceByKey's keys", wantKeys, equivalent)
		totals.expectFunc("ReduceByKey's values", wantTotals, f.equal)

		groups, totals = newOutput[K](r, found), newOutput[V](r, found)
		count := newOutput[int64](r, 1)
		OK(r, algo.ReduceByKeyAsync(r.s, groups.buf, totals.buf, count.buf, keys, values, f.op))
		count.expect("ReduceByKeyAsync's count", []int64{int64(found)})
		groups.expectFunc("ReduceByKeyAsync's keys", wantKeys, equivalent)
		totals.expectFunc("ReduceByKeyAsync's values", wantTotals, f.equal)
	})
}

// Runs of these lengths end at, just before and just after the ends of tiles.
func TestReduceByKeyOfEqualRuns(t *testing.T) {
	r := onGPU(t)
	f := affineMaps()
	r.each(trialsOf(unlessShort(200_000, severalTiles)), func(n int) {
		data := f.data(r, n)
		values := input(r, data)
		for _, length := range unlessShort([]int{2, 32, 127, 128, 129, 1024, 3072, 4096, 65536, n - 1}, []int{128}) {
			r.note("runs of %d", length)
			keys := tabulate(n, func(i int) uint32 { return uint32(i / length % 2) })
			wantKeys, wantTotals := groupTotals(keys, data, f)
			groups, totals := newOutput[uint32](r, n), newOutput[affineMap](r, n)
			found := Must(algo.ReduceByKey(r.ctx, r.s, groups.buf, totals.buf, input(r, keys), values, f.op))(r)
			expectInt(r, "the count", found, len(wantKeys))
			groups.expect("the keys", wantKeys)
			totals.expect("the values", wantTotals)
		}
	})
}

func TestFloatSumsByKeyRepeatExactly(t *testing.T) {
	r := onGPU(t)
	f := sums[float32]()
	r.each(repeatSizes(), func(n int) {
		r.trial.pattern = inRuns
		keys, data := numbers[uint32](r, n), inexactFloats[float32](r, n)
		clear(keys[n/2:]) // one run covers many tiles
		_, exact := groupTotals(keys, data, f)
		expectRepeats(r, data, exact, func(src *mem.Buffer[float32]) []float32 {
			groups, totals := newOutput[uint32](r, len(exact)), newOutput[float32](r, len(exact))
			found := Must(algo.ReduceByKey(r.ctx, r.s, groups.buf, totals.buf, input(r, keys), src, f.op))(r)
			return totals.written("ReduceByKey", found)
		})
	})
}
