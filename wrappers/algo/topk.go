package algo

import (
	"math/bits"

	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/libwork"
	"github.com/cudagen/cudagen/wrappers/mem"
)

var filtering = &algorithm{
	files:   []string{"topk"},
	kernels: []string{"top_filter", "top_merge"},
	roles:   []string{"Input", "Index"},
	tune:    tuneTopK,
}

const (
	topFilter = iota
	topMerge
)

// Top says which elements [TopK] wants. The zero value is [Smallest].
type Top struct {
	order  Order
	perRow bool
	width  int
}

// Largest wants the largest elements, the largest first.
func Largest() Top { return Top{order: Descending} }

// Smallest wants the smallest elements, the smallest first. NaNs are smaller than all others.
func Smallest() Top { return Top{order: Ascending} }

// PerRow wants them from each row of width elements.
func (t Top) PerRow(width int) Top { return Top{t.order, true, width} }

// TopK stores the first k elements of what [Sort] would give in values, and where each came from in positions.
// So of equal elements, the earlier wins. k is the length of values and of positions.
//
// With [Top.PerRow] those have k elements for each row, and a position counts from the start of its row.
func TopK[T Number, I Index](s *cuda.Stream, values *mem.Buffer[T], positions *mem.Buffer[I], src Source[T], which Top) error {
	c := newQueuedCall("find the top k", s)
	t := top{values: output(c, "values", values), positions: output(c, "positions", positions), order: which.order}
	t.src = c.input("the source", sourceOf(src))
	t.rows, t.width = 1, t.src.length
	if which.perRow {
		t.rows, t.width = c.rows(t.src, which.width), which.width
	}
	c.checkTop(&t)
	if t.k <= maxFilterK || c.preparing != nil {
		c.filterTop(t)
	}
	if t.k > maxFilterK || c.preparing != nil {
		c.selectTop(t)
	}
	return c.queue()
}

// A top is the arguments of a TopK.
type top struct {
	values, positions target
	src               *node
	order             Order
	rows, width, k    int
}

// checkTop also sets k.
func (c *call) checkTop(t *top) {
	c.sameLength("values", t.values.length, "positions", t.positions.length)
	t.k = t.values.length / max(t.rows, 1)
	if t.k*t.rows != t.values.length {
		c.refuse(libwork.Invalid("values has %d elements, which cannot be shared among %d rows", t.values.length, t.rows))
	}
	if t.k > t.width {
		c.refuse(libwork.Invalid("k is %d, and there are only %d elements to choose from", t.k, t.width))
	}
	c.fits(t.positions, t.width-1)
}

// filterTop has each block find the best k of its part of a row, and then does the same with those.
func (c *call) filterTop(t top) {
	j, ok := c.job(filtering, t.src, &t.positions.element.node)
	if !ok || t.k == 0 {
		return
	}
	blocksPerRow := max(j.blocks*c.engine.device.multiprocessors/t.rows, 1)
	part := roundUp(max(divideUp(t.width, blocksPerRow), minShrink*t.k, fewTiles*j.tile()), j.tile())
	var earlier word
	for width, kernel := t.width, topFilter; ; kernel = topMerge {
		parts := divideUp(width, part)
		room := ceilPowerOfTwo(min(max(4*t.k, minRoom), 2*maxFilterK, width))
		var next word
		if parts > 1 {
			next = c.reserve(t.rows * parts * t.k * j.candidateBytes)
		}
		g := grid{blocks: t.rows * parts, threads: j.threads, sharedBytes: room * j.candidateBytes}
		params := []word{t.values.word, t.positions.word, next, number(width), number(parts), number(part), number(t.k), number(room)}
		if kernel == topFilter {
			g.threads = min(max(room/2, 32), j.threads)
			j.launchOn(kernel, g, append(params, t.order.flip(t.src.element))...)
		} else {
			j.launchOn(kernel, g, append(params, earlier, number(t.width))...)
		}
		if parts == 1 {
			return
		}
		earlier, width, part = next, parts*t.k, max(minShrink*t.k, mergePart)
	}
}

func ceilPowerOfTwo(n int) int { return 1 << bits.Len(uint(n-1)) }
