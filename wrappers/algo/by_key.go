package algo

import (
	"context"

	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/mem"
)

var reducingByKey = &algorithm{
	needs:   []string{"lookback"},
	files:   []string{"by_key"},
	kernels: []string{"reduce_by_key"},
	roles:   []string{"Keys", "Values", "Op"},
	tune:    tuneByKey,
}

// ReduceByKey combines the values of each run of equal keys, so after [SortPairs] it is a group-by. It writes each run's
// key and result to the start of dstKeys and dstValues, which have one length, and returns the number of runs.
// Keys are equal as for [Unique]. If the runs do not fit, it returns their number with [ErrNoRoom].
func ReduceByKey[K Number, V any](
	ctx context.Context, s *cuda.Stream,
	dstKeys *mem.Buffer[K], dstValues *mem.Buffer[V], keys Source[K], values Source[V], op Op[V],
) (int, error) {
	c, n := newCall(ctx, "reduce by key", s), 0
	outKeys, outValues := output(c, "dstKeys", dstKeys), output(c, "dstValues", dstValues)
	c.reduceByKey(outKeys, outValues, answer(c, &n), sourceOf(keys), sourceOf(values), op.monoid())
	return c.waitForCount(&n, outKeys)
}

// ReduceByKeyAsync is [ReduceByKey], and leaves the number in the one element of count.
func ReduceByKeyAsync[K Number, V any](
	s *cuda.Stream,
	dstKeys *mem.Buffer[K], dstValues *mem.Buffer[V], count *mem.Buffer[int64], keys Source[K], values Source[V], op Op[V],
) error {
	c := newQueuedCall("reduce by key", s)
	outKeys, outValues := output(c, "dstKeys", dstKeys), output(c, "dstValues", dstValues)
	runs := c.single(output(c, "the count", count))
	c.reduceByKey(outKeys, outValues, runs, sourceOf(keys), sourceOf(values), op.monoid())
	return c.queue()
}

func (c *call) reduceByKey(dstKeys, dstValues, count target, keys, values, monoid *node) {
	c.input("keys", keys)
	c.input("values", values)
	c.sameLength("keys", keys.length, "values", values.length)
	c.sameLength(dstKeys.name, dstKeys.length, dstValues.name, dstValues.length)
	if j, ok := c.job(reducingByKey, keys, values, monoid); ok {
		tiles := max(divideUp(keys.length, j.tile()), 1)
		j.launch(0, tiles, dstKeys.word, dstValues.word, number(dstKeys.length), number(keys.length), j.chain(tiles),
			count.word, c.watchRoom(dstKeys, keys.length))
	}
}
