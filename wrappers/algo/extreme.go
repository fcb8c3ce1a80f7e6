package algo

import (
	"context"

	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/mem"
)

// Min returns the least element, as [slices.Min] does: a NaN if there is one, and -0 counts as less than +0.
// With no elements it fails with [ErrEmpty].
func Min[T Number](ctx context.Context, s *cuda.Stream, src Source[T]) (T, error) {
	c := newCall(ctx, "find the minimum", s)
	return reduceAndWait[T](c, c.notEmpty(sourceOf(src)), Minimum[T]().node)
}

// MinAsync is [Min] into the one element of dst.
func MinAsync[T Number](s *cuda.Stream, dst *mem.Buffer[T], src Source[T]) error {
	c := newQueuedCall("find the minimum", s)
	return reduceInto(c, dst, c.notEmpty(sourceOf(src)), Minimum[T]().node)
}

// MinRows is [Min] for each row of width elements.
func MinRows[T Number](s *cuda.Stream, dst *mem.Buffer[T], src Source[T], width int) error {
	return reduceRows(newQueuedCall("find each row's minimum", s), dst, sourceOf(src), width, Minimum[T]().node)
}

// ArgMin returns the position of the first NaN, or if there is none of the first least element.
// With no elements it fails with [ErrEmpty].
func ArgMin[T Number](ctx context.Context, s *cuda.Stream, src Source[T]) (int, error) {
	c, in := newCall(ctx, "find the minimum", s), sourceOf(src)
	return reduceAndWait[int](c, c.notEmpty(in), extremeAt[int, T](c, no, in.length))
}

// ArgMinAsync is [ArgMin] into the one element of dst.
func ArgMinAsync[I Index, T Number](s *cuda.Stream, dst *mem.Buffer[I], src Source[T]) error {
	c, in := newQueuedCall("find the minimum", s), sourceOf(src)
	return reduceInto(c, dst, c.notEmpty(in), extremeAt[I, T](c, no, in.length))
}

// ArgMinRows is [ArgMin] for each row of width elements. A position counts from the start of its row.
func ArgMinRows[I Index, T Number](s *cuda.Stream, dst *mem.Buffer[I], src Source[T], width int) error {
	c := newQueuedCall("find each row's minimum", s)
	return reduceRows(c, dst, sourceOf(src), width, extremeAt[I, T](c, no, width))
}

// Max returns the greatest element, as [slices.Max] does: a NaN if there is one, and -0 counts as less than +0.
// With no elements it fails with [ErrEmpty].
func Max[T Number](ctx context.Context, s *cuda.Stream, src Source[T]) (T, error) {
	c := newCall(ctx, "find the maximum", s)
	return reduceAndWait[T](c, c.notEmpty(sourceOf(src)), Maximum[T]().node)
}

// MaxAsync is [Max] into the one element of dst.
func MaxAsync[T Number](s *cuda.Stream, dst *mem.Buffer[T], src Source[T]) error {
	c := newQueuedCall("find the maximum", s)
	return reduceInto(c, dst, c.notEmpty(sourceOf(src)), Maximum[T]().node)
}

// MaxRows is [Max] for each row of width elements.
func MaxRows[T Number](s *cuda.Stream, dst *mem.Buffer[T], src Source[T], width int) error {
	return reduceRows(newQueuedCall("find each row's maximum", s), dst, sourceOf(src), width, Maximum[T]().node)
}

// ArgMax returns the position of the first NaN, or if there is none of the first greatest element.
// With no elements it fails with [ErrEmpty].
func ArgMax[T Number](ctx context.Context, s *cuda.Stream, src Source[T]) (int, error) {
	c, in := newCall(ctx, "find the maximum", s), sourceOf(src)
	return reduceAndWait[int](c, c.notEmpty(in), extremeAt[int, T](c, yes, in.length))
}

// ArgMaxAsync is [ArgMax] into the one element of dst.
func ArgMaxAsync[I Index, T Number](s *cuda.Stream, dst *mem.Buffer[I], src Source[T]) error {
	c, in := newQueuedCall("find the maximum", s), sourceOf(src)
	return reduceInto(c, dst, c.notEmpty(in), extremeAt[I, T](c, yes, in.length))
}

// ArgMaxRows is [ArgMax] for each row of width elements. A position counts from the start of its row.
func ArgMaxRows[I Index, T Number](s *cuda.Stream, dst *mem.Buffer[I], src Source[T], width int) error {
	c := newQueuedCall("find each row's maximum", s)
	return reduceRows(c, dst, sourceOf(src), width, extremeAt[I, T](c, yes, width))
}

// notEmpty leaves a source that is wrong in some other way to the check that says how.
func (c *call) notEmpty(src *node) *node {
	if src.length == 0 {
		c.input("the source", src)
		c.refuse(ErrEmpty)
	}
	return src
}

func extremeAt[I Index, T Number](c *call, greatest *node, width int) *node {
	index := elementOf[I]()
	c.fits(target{name: "the destination", element: index}, width-1)
	return builtIn("ExtremeAt", elementOf[T](), greatest, &index.node)
}
