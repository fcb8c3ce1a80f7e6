package algo

import (
	"context"
	"math/bits"

	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/libwork"
	"github.com/cudagen/cudagen/wrappers/mem"
)

var reducing = &algorithm{
	files:   []string{"reduce"},
	kernels: []string{"reduce_parts", "reduce_partials", "reduce_narrow"},
	roles:   []string{"Input", "Op"},
	tune:    tuneReduce,
}

const (
	reduceParts = iota
	reducePartials
	reduceNarrow
)

// Reduce combines the elements of src with op, and waits for the result. For no elements that is op's start.
// The grouping depends on the length alone, so a float result is the same from run to run.
func Reduce[T any](ctx context.Context, s *cuda.Stream, src Source[T], op Op[T]) (T, error) {
	return reduceAndWait[T](newCall(ctx, "reduce", s), sourceOf(src), op.monoid())
}

// ReduceAsync is [Reduce] into the one element of dst.
func ReduceAsync[T any](s *cuda.Stream, dst *mem.Buffer[T], src Source[T], op Op[T]) error {
	return reduceInto(newQueuedCall("reduce", s), dst, sourceOf(src), op.monoid())
}

// ReduceRows is [Reduce] for each row of width elements. dst has an element for each row.
func ReduceRows[T any](s *cuda.Stream, dst *mem.Buffer[T], src Source[T], width int, op Op[T]) error {
	return reduceRows(newQueuedCall("reduce rows", s), dst, sourceOf(src), width, op.monoid())
}

// Sum is [Reduce] with [Add]. The sum has the type of the elements; [Convert] gives them a wider one.
func Sum[T Number](ctx context.Context, s *cuda.Stream, src Source[T]) (T, error) {
	return reduceAndWait[T](newCall(ctx, "sum", s), sourceOf(src), Add[T]().node)
}

// SumAsync is [Sum] into the one element of dst.
func SumAsync[T Number](s *cuda.Stream, dst *mem.Buffer[T], src Source[T]) error {
	return reduceInto(newQueuedCall("sum", s), dst, sourceOf(src), Add[T]().node)
}

// SumRows is [Sum] for each row of width elements.
func SumRows[T Number](s *cuda.Stream, dst *mem.Buffer[T], src Source[T], width int) error {
	return reduceRows(newQueuedCall("sum rows", s), dst, sourceOf(src), width, Add[T]().node)
}

func reduceAndWait[R any](c *call, src, monoid *node) (R, error) {
	var result, none R
	c.tagged = true
	c.reduce(answer(c, &result), c.input("the source", src), src.length, monoid)
	if err := c.queue(); err != nil {
		return none, err
	}
	return result, nil
}

func reduceInto[R any](c *call, dst *mem.Buffer[R], src, monoid *node) error {
	c.reduce(c.single(output(c, "the destination", dst)), c.input("the source", src), src.length, monoid)
	return c.queue()
}

func reduceRows[R any](c *call, dst *mem.Buffer[R], src *node, width int, monoid *node) error {
	out, in := output(c, "the destination", dst), c.input("the source", src)
	if rows := c.rows(in, width); rows != out.length {
		c.refuse(libwork.Invalid("the source has %d rows of %d, and the destination %d elements",
			rows, width, out.length))
	}
	c.reduce(out, in, width, monoid)
	return c.queue()
}

// rows refuses a source that is not a whole number of rows.
func (c *call) rows(src *node, width int) int {
	if width < 1 {
		c.refuse(libwork.Invalid("a row has 1 element or more, not %d", width))
		return 0
	}
	if src.length%width != 0 {
		c.refuse(libwork.Invalid("the source has %d elements, which are no whole number of rows of %d",
			src.length, width))
	}
	return src.length / width
}

func (c *call) reduce(dst target, src *node, width int, monoid *node) {
	j, ok := c.job(reducing, src, monoid)
	rows := dst.length
	if !ok || rows == 0 {
		return
	}
	if rows > 1 && width <= narrowRow || rows >= manyRows && width <= fewTiles*j.tile() {
		loads := width
		if width%j.run == 0 {
			loads /= j.run
		}
		laneBits := min(bits.Len(uint(loads-1)/narrowShare), 5)
		j.launch(reduceNarrow, divideUp(rows<<laneBits, j.threads), dst.word, number(width), number(rows), number(laneBits))
		return
	}
	tiles := max(divideUp(width, j.tile()), 1)
	each := tiles
	if tiles > fewTiles {
		each = divideUp(tiles, divideUp(j.parts, rows))
	}
	parts := divideUp(tiles, each)
	var watched, partials word
	if c.tagged {
		watched = dst.word
	}
	if parts > 1 {
		partials = c.reserve(rows * parts * j.accBytes)
	}
	j.launch(reduceParts, rows*parts, dst.word, watched, partials, number(width), number(parts), number(each*j.tile()))
	if parts > 1 {
		j.launchOn(reducePartials, grid{blocks: rows, threads: j.threads, early: true}, dst.word, watched, partials, number(parts))
	}
}
