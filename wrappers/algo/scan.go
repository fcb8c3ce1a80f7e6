package algo

import (
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/mem"
)

var scanning = &algorithm{
	needs:   []string{"lookback"},
	files:   []string{"scan"},
	kernels: []string{"scan"},
	roles:   []string{"Input", "Op", "EXCLUSIVE"},
	tune:    tuneScan,
}

// Scan sets each element of dst to the combination of those of src, up to and including the one at its position.
// With [Add] that is the running sum, which for floats is the same from run to run. dst may be a buffer that src reads.
func Scan[T any](s *cuda.Stream, dst *mem.Buffer[T], src Source[T], op Op[T]) error {
	return scan(s, dst, src, op, no)
}

// ExclusiveScan is [Scan] up to the element before, so that dst begins with op's start.
func ExclusiveScan[T any](s *cuda.Stream, dst *mem.Buffer[T], src Source[T], op Op[T]) error {
	return scan(s, dst, src, op, yes)
}

func scan[T any](s *cuda.Stream, dst *mem.Buffer[T], src Source[T], op Op[T], exclusive *node) error {
	c := newQueuedCall("scan", s)
	c.mayAlias = true
	out, in := output(c, "the destination", dst), c.input("the source", sourceOf(src))
	c.sameLength(out.name, out.length, "the source", in.length)
	if j, ok := c.job(scanning, in, op.monoid(), exclusive); ok {
		tiles := divideUp(in.length, j.tile())
		j.launch(0, tiles, out.word, number(in.length), j.chain(tiles))
	}
	return c.queue()
}
