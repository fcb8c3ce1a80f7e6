package algo

import (
	"context"

	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/mem"
)

// SelectPairs is [Select] for keys that each take a value along, such as two columns of a table. In keep, x is the key;
// to test the value too, [Zip] it. dstKeys and dstValues have one length, and overlap no input.
func SelectPairs[K, V any](
	ctx context.Context, s *cuda.Stream,
	dstKeys *mem.Buffer[K], dstValues *mem.Buffer[V], keys Source[K], values Source[V], keep Predicate,
) (int, error) {
	c, n := newCall(ctx, "select pairs", s), 0
	outKeys, outValues := output(c, "dstKeys", dstKeys), output(c, "dstValues", dstValues)
	c.selectPairs(outKeys, outValues, answer(c, &n), sourceOf(keys), sourceOf(values), keep)
	return c.waitForCount(&n, outKeys)
}

// SelectPairsAsync is [SelectPairs], and leaves the number in the one element of count.
func SelectPairsAsync[K, V any](
	s *cuda.Stream, dstKeys *mem.Buffer[K], dstValues *mem.Buffer[V], count *mem.Buffer[int64],
	keys Source[K], values Source[V], keep Predicate,
) error {
	c := newQueuedCall("select pairs", s)
	outKeys, outValues := output(c, "dstKeys", dstKeys), output(c, "dstValues", dstValues)
	kept := c.single(output(c, "the count", count))
	c.selectPairs(outKeys, outValues, kept, sourceOf(keys), sourceOf(values), keep)
	return c.queue()
}

// selectPairs makes a pass for each column. No output overlaps an input, so the second keeps the same positions as the
// first, and writes the same count.
func (c *call) selectPairs(dstKeys, dstValues, count target, keys, values *node, p Predicate) {
	c.input("keys", keys)
	c.input("values", values)
	c.sameLength("keys", keys.length, "values", values.length)
	c.sameLength(dstKeys.name, dstKeys.length, dstValues.name, dstValues.length)
	keep := c.predicate(p, keys)
	c.selectInto(dstKeys, count, keys, keep)
	c.selectInto(dstValues, count, values, template("OfKey", keep, keys))
}
