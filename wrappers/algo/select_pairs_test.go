package algo_test

import (
	"testing"

	. "github.com/cudagen/cudagen/internal/testing/gputest"
	"github.com/cudagen/cudagen/wrappers/algo"
	"github.com/cudagen/cudagen/wrappers/cudatest"
	"github.com/cudagen/cudagen/wrappers/mem"
)

// The columns of most of these differ in width, and so in the size of their tiles.
func TestSelectPairs(t *testing.T) {
	r := onGPU(t)
	checkSelectPairs[uint32, uint32](r, byValue, everySize())
	checkSelectPairs[int8, float64](r, byValue, someSizes())
	checkSelectPairs[mem.Float16, pixel](r, byValue, someSizes())
	checkSelectPairs[gappy, uint8](r, byField, someSizes())
	checkSelectPairs[page, int32](r, byFlag, bulkySizes())
	checkSelectPairs[int32, page](r, byFlag, bulkySizes())
}

func checkSelectPairs[K, V comparable](r *rig, choose chooser[K], plan []trial) {
	r.spawnEach(nameOfType[K]()+" and "+nameOfType[V](), plan, func(r *rig, n int) {
		keyData, predicate, keep := choose(r, n)
		valueData := randomBytes[V](r, n)
		wantKeys, _ := split(keyData, keep)
		wantValues, _ := split(valueData, keep)
		keys, values := input(r, keyData), input(r, valueData)

		dstKeys, dstValues := newOutput[K](r, n+1), newOutput[V](r, n+1)
		kept := Must(algo.SelectPairs(r.ctx, r.s, dstKeys.buf, dstValues.buf, keys, values, predicate))(r)
		expectInt(r, "SelectPairs' count", kept, len(wantKeys))
		dstKeys.expect("SelectPairs' keys", wantKeys)
		dstValues.expect("SelectPairs' values", wantValues)

		dstKeys, dstValues = newOutput[K](r, kept), newOutput[V](r, kept)
		count := newOutput[int64](r, 1)
		OK(r, algo.SelectPairsAsync(r.s, dstKeys.buf, dstValues.buf, count.buf, keys, values, predicate))
		count.expect("SelectPairsAsync's count", []int64{int64(kept)})
		dstKeys.expect("SelectPairsAsync's keys", wantKeys)
		dstValues.expect("SelectPairsAsync's values", wantValues)
	})
}

func TestSelectPairsByBothColumns(t *testing.T) {
	r := onGPU(t)
	r.each(someSizes(), func(n int) {
		keyData, valueData := randomBytes[uint32](r, n), randomBytes[uint16](r, n)
		keep := func(i int) bool { return keyData[i]>>16 < uint32(valueData[i]) }
		wantKeys, _ := split(keyData, keep)
		wantValues, _ := split(valueData, keep)
		keys, values := input(r, keyData), input(r, valueData)

		dstKeys, dstValues := newOutput[uint32](r, n), newOutput[uint16](r, n)
		below := algo.Where("(x >> 16) < value", algo.Zip("value", values))
		kept := Must(algo.SelectPairs(r.ctx, r.s, dstKeys.buf, dstValues.buf, keys, values, below))(r)
		expectInt(r, "the count", kept, len(wantKeys))
		dstKeys.expect("the keys", wantKeys)
		dstValues.expect("the values", wantValues)
	})
}

// The predicate compiles only if x is the key, in the pass over the values too.
func TestSelectPairsMakesAPassForEachColumn(t *testing.T) {
	needsNVRTC(t)
	e := Fake(t, cudatest.FakeOptions{})
	sales, rows := alloc[sale](e, 4), algo.Sequence[int32](4, 0, 1)
	cheap := algo.Where("x.Price < 2")
	Must(algo.SelectPairs(t.Context(), e.Stream, alloc[sale](e, 4), alloc[int32](e, 4), sales, rows, cheap))(t)
	Equal(t, len(e.Fake.Launches()), 2)
}
