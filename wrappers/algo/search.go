package algo

import (
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/mem"
)

var searching = &algorithm{
	files:   []string{"search"},
	kernels: []string{"lower_bound"},
	roles:   []string{"Targets", "Sorted", "Index"},
	tune:    tuneGather,
}

// LowerBound sets dst[i] to the number of elements of sorted that are less than targets[i]. That is where the target
// is, or would go, as [slices.BinarySearch] finds it. sorted must be in the [Ascending] order of [Sort].
func LowerBound[I Index, T Number](s *cuda.Stream, dst *mem.Buffer[I], sorted, targets Source[T]) error {
	c := newQueuedCall("lower bound", s)
	out := output(c, "the destination", dst)
	among, wanted := c.input("sorted", sourceOf(sorted)), c.input("targets", sourceOf(targets))
	c.sameLength(out.name, out.length, "targets", wanted.length)
	c.fits(out, among.length)
	if j, ok := c.job(searching, wanted, among, &out.element.node); ok {
		j.launch(0, divideUp(wanted.length, j.tile()), out.word, number(wanted.length), number(among.length))
	}
	return c.queue()
}
