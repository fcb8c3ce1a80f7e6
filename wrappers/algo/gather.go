package algo

import (
	"fmt"
	"strconv"

	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/libwork"
	"github.com/cudagen/cudagen/wrappers/mem"
)

var (
	gathering = &algorithm{
		files:   []string{"gather"},
		kernels: []string{"gather"},
		roles:   []string{"Input", "Indices", "PIECES"},
		tune:    tuneGather,
	}
	scattering = &algorithm{
		files:   []string{"scatter"},
		kernels: []string{"scatter_claim", "scatter"},
		roles:   []string{"Input", "Indices", "PIECES"},
		tune:    tuneGather,
	}
)

const (
	scatterClaim = iota
	scatterStore
)

// Gather sets dst[i] to src[indices[i]]. An index out of range gives a zero element, and [ErrIndex] at the next wait.
func Gather[T any, I Integer](s *cuda.Stream, dst *mem.Buffer[T], src Source[T], indices Source[I]) error {
	c := newQueuedCall("gather", s)
	return c.queueGather(output(c, "the destination", dst), sourceOf(src), sourceOf(indices))
}

func (c *call) queueGather(out target, src, indices *node) error {
	in, at := c.input("the source", src), c.indices(indices)
	c.sameLength(out.name, out.length, "indices", at.length)
	pieces, each := in.inPieces()
	if j, ok := c.job(gathering, pieces, at, constant(strconv.Itoa(each))); ok {
		n := at.length * each
		j.launch(0, j.striding(n, j.tile(), j.blocks), out.word, number(n), number(in.length), c.watchIndices(in.length))
	}
	return c.queue()
}

// Scatter sets dst[indices[i]] to src[i], and leaves the rest of dst as it is. If an index comes more than once, one of
// its elements is stored, whole. An index out of range is skipped, and gives [ErrIndex] at the next wait.
func Scatter[T any, I Integer](s *cuda.Stream, dst *mem.Buffer[T], src Source[T], indices Source[I]) error {
	c := newQueuedCall("scatter", s)
	return c.queueScatter(output(c, "the destination", dst), sourceOf(src), sourceOf(indices))
}

func (c *call) queueScatter(out target, src, indices *node) error {
	in, at := c.input("the source", src), c.indices(indices)
	c.sameLength("the source", in.length, "indices", at.length)
	pieces, each := in.inPieces()
	j, ok := c.job(scattering, pieces, at, constant(strconv.Itoa(each)))
	if !ok || at.length == 0 {
		return c.queue()
	}
	n, limit, alarm := at.length*each, number(out.length), c.watchIndices(out.length)
	var claims, mask word
	if size := out.element.size; size > 16 || size&(size-1) != 0 || out.value%uint64(size) != 0 { // no one instruction stores it
		places := ceilPowerOfTwo(2 * min(at.length, out.length+1))
		claims, mask = c.zeroed(8*places), number(places-1)
		j.launch(scatterClaim, j.striding(at.length, j.threads, j.blocks), claims, mask, number(at.length), limit)
	}
	j.launch(scatterStore, j.striding(n, j.tile(), j.blocks), out.word, claims, mask, number(n), limit, alarm)
	return c.queue()
}

func (c *call) indices(src *node) *node {
	c.input("indices", src)
	if c.err == nil && src.element.isFloat() {
		c.fail(libwork.Invalid("indices are integers, not %v", src.element.typ))
	}
	return src
}

func (c *call) watchIndices(length int) word {
	return c.watch(func(after uint64) error {
		return fmt.Errorf("%w: indices[%d] is negative, or not below the length %d", ErrIndex, after-1, length)
	})
}
