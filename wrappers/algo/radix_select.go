package algo

import "math/bits"

var radixSelecting = &algorithm{
	files:   []string{"radix_select"},
	kernels: []string{"radix_round"},
	roles:   []string{"Input"},
	tune:    tuneRadixSelect,
}

const (
	roundBits   = 11
	searchBytes = 8 * (1<<roundBits + 2)
)

// selectTop is TopK for any k. It finds where each row's kth element stands, selects the positions up to there, and sorts
// only those.
func (c *call) selectTop(t top) {
	if c.err != nil {
		return
	}
	index, width := elementOf[int64](), With("width", t.width)
	n, wanted := t.src.length, t.rows*t.k

	cuts := picked(c.findCuts(t), mapped(index, positions(n), "x / width", width))
	reaches := template("Bound", template("Reaches", literal(t.order == Descending)), t.src, width.input, cuts)
	chosen, sorted := c.temporary(index, wanted), c.temporary(index, wanted)
	c.selectInto(chosen, c.temporary(index, 1), positions(n), reaches)

	c.sort(t.values, sorted, picked(t.src, chosen.source()), chosen.source(), t.order)
	if t.rows > 1 || c.preparing != nil {
		row := elementOf[uint32]()
		c.sort(c.temporary(row, wanted), chosen, mapped(row, sorted.source(), "x / width", width), sorted.source(), Ascending)
		sorted = chosen
		c.copy(t.values, picked(t.src, sorted.source()))
	}
	c.copy(t.positions, mapped(t.positions.element, sorted.source(), "x % width", width))
}

// findCuts returns the key and the position of each row's kth element.
func (c *call) findCuts(t top) *node {
	cuts := c.temporary(elementOf[[2]uint64](), t.rows)
	j, ok := c.job(radixSelecting, t.src)
	if !ok {
		return cuts.source()
	}
	searches := c.zeroed(t.rows * searchBytes)
	tiles := divideUp(t.width, j.tile())
	blocksPerRow := max(j.blocks*c.engine.device.multiprocessors/t.rows, divideUp(t.width, maxPerBlock))
	each := max(divideUp(tiles, blocksPerRow), fewTiles)
	parts := divideUp(tiles, each)
	for ofPosition, all := range [...]int{8 * t.src.element.size, bits.Len(uint(t.width - 1))} {
		for above := all; above > 0; above -= roundBits {
			j.launch(0, t.rows*parts, searches, cuts.word, number(t.width), number(parts), number(each*j.tile()),
				number(t.k), t.order.flip(t.src.element),
				flag(above == all), number(ofPosition), number(max(above-roundBits, 0)), number(above))
		}
	}
	return cuts.source()
}
