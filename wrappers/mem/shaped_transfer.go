package mem

import (
	"context"

	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/core"
	"github.com/cudagen/cudagen/wrappers/internal/memop"
	"github.com/cudagen/cudagen/wrappers/internal/staging"
)

// moveShaped copies a slice of packed rows to x, or from it.
func moveShaped(ctx context.Context, s *cuda.Stream, x *shaped, way staging.Way, data hostSlice) error {
	v := core.ViewOf(x)
	if err := checkMove(ctx, s, v); err != nil {
		return cuda.Wrap(way.String(), err)
	}
	if e := x.box.extent; data.n != e.Len() {
		return cuda.Wrap(way.String(), invalid("%v is %d elements, and the slice has %d", e, e.Len(), data.n))
	}
	whole := x.box.inBytes()
	t := staging.Transfer{Way: way, View: v, Data: data.bytes()}
	t.Copy = func(q memop.Queue, slot memop.Side, lo, hi int) error {
		for at := lo; at < hi; {
			part := whole.largestPart(at, hi)
			to, from := packed(slot.At(at-lo), part.extent, 1), &part
			if way == staging.Up {
				to, from = from, to
			}
			if err := copyBox(q, to, from); err != nil {
				return err
			}
			at += part.extent.Len()
		}
		return nil
	}
	return cuda.Wrap(way.String(), t.Run(ctx, core.Reveal(s)))
}

func downloadShaped[T any](ctx context.Context, s *cuda.Stream, x *shaped) ([]T, error) {
	data := make([]T, boxOf(x).extent.Len())
	if err := moveShaped(ctx, s, x, staging.Down, sliceOf(data)); err != nil {
		return nil, err
	}
	return data, nil
}

// inBytes returns the same box, with its rows counted in bytes.
func (b *box) inBytes() box {
	bytes := *b
	bytes.element = 1
	bytes.extent.Width *= b.element
	bytes.at.X *= b.element
	return bytes
}

// largestPart returns as many of the elements from lo up to hi, counted through the rows, as make a box:
// whole slices, whole rows or a part of one row.
func (b *box) largestPart(lo, hi int) box {
	width, rows, left := b.extent.Width, b.extent.rows(), hi-lo
	at := Offset{lo % width, lo / width % rows, lo / width / rows}
	switch {
	case at.X > 0 || left < width:
		return b.part(at, Extent{Width: min(left, width-at.X)})
	case at.Y > 0 || left < width*rows:
		return b.part(at, Extent{Width: width, Height: min(left/width, rows-at.Y)})
	}
	return b.part(at, Extent{width, rows, left / width / rows})
}
