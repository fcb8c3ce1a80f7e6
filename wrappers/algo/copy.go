package algo

import (
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/mem"
)

var copying = &algorithm{files: []string{"copy"}, kernels: []string{"copy"}, roles: []string{"Input"}, tune: tuneCopy}

// Copy stores the elements of src in dst, which has the same length. dst may be a buffer that src reads:
//
//	err = algo.Copy(s, x, algo.Map[float32](x, "max(x, 0.0f)"))
func Copy[T any](s *cuda.Stream, dst *mem.Buffer[T], src Source[T]) error {
	c := newQueuedCall("copy", s)
	c.mayAlias = true
	out, in := output(c, "the destination", dst), c.input("the source", sourceOf(src))
	c.sameLength(out.name, out.length, "the source", in.length)
	c.copy(out, in)
	return c.queue()
}

func (c *call) copy(dst target, src *node) {
	src, _ = src.inPieces()
	if j, ok := c.job(copying, src); ok {
		j.launch(0, divideUp(src.length, j.tile()), dst.word, number(src.length))
	}
}
