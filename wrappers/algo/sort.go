package algo

import (
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/libwork"
	"github.com/cudagen/cudagen/wrappers/mem"
)

var (
	sorting = &algorithm{
		files:   []string{"sort_tile", "sort"},
		kernels: []string{"sort_count", "sort_pass"},
		roles:   []string{"Keys", "Values", "PAIRS"},
		tune:    tuneSort,
	}
	sortingSmall = &algorithm{
		files:   []string{"sort_tile", "sort_small"},
		kernels: []string{"sort_small"},
		roles:   sorting.roles,
		tune:    tuneSmallSort,
	}
)

const (
	sortCount = iota
	sortPass
)

// Order is the direction of a sort.
type Order int

// The directions.
const (
	Ascending Order = iota
	Descending
)

// Sort stores the elements of src in dst, in the order of [cmp.Compare]: NaNs are the least, and -0 equals +0.
// Equal elements keep their order, in either direction. dst may be a buffer that src reads.
// It takes temporary memory of about the size of dst.
func Sort[T Number](s *cuda.Stream, dst *mem.Buffer[T], src Source[T], order Order) error {
	c := newQueuedCall("sort", s)
	c.mayAlias = true
	out, in := output(c, "the destination", dst), c.input("the source", sourceOf(src))
	c.sameLength(out.name, out.length, "the source", in.length)
	c.sort(out, target{}, in, nil, order)
	return c.queue()
}

// SortPairs is [Sort] for keys that each take a value along. With a [Sequence] as the values, dstValues gets the
// position that each key came from.
func SortPairs[K Number, V any](
	s *cuda.Stream, dstKeys *mem.Buffer[K], dstValues *mem.Buffer[V], keys Source[K], values Source[V], order Order,
) error {
	c := newQueuedCall("sort pairs", s)
	c.mayAlias = true
	outKeys, outValues := output(c, "dstKeys", dstKeys), output(c, "dstValues", dstValues)
	inKeys, inValues := c.input("keys", sourceOf(keys)), c.input("values", sourceOf(values))
	c.sameLength("keys", inKeys.length, "values", inValues.length)
	c.sameLength(outKeys.name, outKeys.length, "keys", inKeys.length)
	c.sameLength(outValues.name, outValues.length, "values", inValues.length)
	c.sort(outKeys, outValues, inKeys, inValues, order)
	return c.queue()
}

// flip returns what turns the keys of e round for an order.
func (o Order) flip(e *element) word {
	if o == Descending {
		return number(e.lastKey())
	}
	return word{}
}

// The sizes of the kernels' state.
const (
	sortDigits    = 256
	sortPlanBytes = 16
	sortStepBytes = 8 * (sortDigits + 1)
	sortLinkBytes = 4 * sortDigits
)

var noValues = positions(0)

func sortPasses(key *element) int { return max(key.size, 2) }

// sort takes nil values for keys alone.
func (c *call) sort(dstKeys, dstValues target, keys, values *node, order Order) {
	if order != Ascending && order != Descending {
		c.fail(libwork.Invalid("the order %d is neither Ascending nor Descending", order))
	}
	n, pairs := keys.length, values != nil
	if !pairs {
		values = noValues
	}
	if c.err != nil {
		return
	}
	small := n <= smallSort(keys.element, values.element) && (values.element.size <= maxStaged || !c.aliased)
	if small || c.preparing != nil {
		if j, ok := c.job(sortingSmall, keys, values, literal(pairs)); ok {
			g := grid{blocks: min(n, 1), threads: j.threads, sharedBytes: j.sharedBytes}
			j.launchOn(0, g, dstKeys.word, dstValues.word, number(n), order.flip(keys.element))
			return
		}
	}
	if j, ok := c.job(sorting, keys, values, literal(pairs)); ok {
		j.onesweep(dstKeys, dstValues, order.flip(keys.element))
	}
}

func (j job) onesweep(dstKeys, dstValues target, flip word) {
	c, n := j.call, dstKeys.length
	tiles := divideUp(n, j.tile())
	passes, portions := sortPasses(dstKeys.element), divideUp(tiles, j.portionTiles())
	planBytes := roundUp(sortPlanBytes+portions*passes*sortStepBytes, 256)
	plan := c.zeroed(planBytes + tiles*sortLinkBytes)
	links := word{plan.value + uint64(planBytes), plan.base}
	spareKeys, spareValues := c.temporary(dstKeys.element, n).word, word{}
	if dstValues.element != nil {
		spareValues = c.temporary(dstValues.element, n).word
	}

	blocks := j.striding(n, j.countThreads*j.countRuns*j.run, j.countBlocks)
	j.launchOn(sortCount, grid{blocks: blocks, threads: j.countThreads, sharedBytes: j.countBytes}, plan, number(n), flip, flag(c.aliased))
	for pass := range passes {
		for portion := range portions {
			g := grid{blocks: min(tiles-portion*j.portionTiles(), j.portionTiles()), threads: j.threads, sharedBytes: j.sharedBytes}
			j.launchOn(sortPass, g, dstKeys.word, dstValues.word, spareKeys, spareValues, number(n), flip, plan, links,
				number(pass), number(portion))
		}
	}
}
