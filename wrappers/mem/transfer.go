package mem

import (
	"context"
	"errors"

	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/core"
	"github.com/cudagen/cudagen/wrappers/internal/memop"
	"github.com/cudagen/cudagen/wrappers/internal/staging"
)

// Upload returns a new device buffer with a copy of data, for the work queued from now on. See [Buffer.Write].
// It has no deadline; a service wants [UploadFrom] with a pool.
func Upload[T any](s *cuda.Stream, data []T) (*Buffer[T], error) {
	return UploadFrom(context.Background(), s, Device{}, data)
}

// UploadFrom is [AllocFrom] and then [Buffer.Write]. If either fails, nothing stays allocated.
func UploadFrom[T any](ctx context.Context, s *cuda.Stream, r Resource, data []T) (*Buffer[T], error) {
	n := len(data)
	b, err := core.Await(ctx, func() (*Buffer[T], error) { return allocOn[T](ctx, s, r, n) }, (*Buffer[T]).discard)
	if err != nil {
		return nil, cuda.Wrap("allocate", err)
	}
	if err := b.Write(ctx, s, data); err != nil {
		_, closed := core.Await(ctx, func() (struct{}, error) { return struct{}{}, b.Close() }, nil)
		if closed == ctx.Err() { //nolint:errorlint // from Await itself
			return nil, err
		}
		return nil, errors.Join(err, closed)
	}
	return b, nil
}

// discard closes a buffer that came too late for its caller.
func (b *Buffer[T]) discard() { _ = b.Close() }

// Write copies data, which must have b's length, into b, in the order of s. It is done with data when it returns.
// More than 256 KiB first wait for the stream's earlier work. If ctx ends it, b may be partly written.
func (b *Buffer[T]) Write(ctx context.Context, s *cuda.Stream, data []T) error {
	return b.move(ctx, s, staging.Up, data)
}

// Download returns a copy of the buffer, as it is after the work queued on it and on s.
func (b *Buffer[T]) Download(ctx context.Context, s *cuda.Stream) ([]T, error) {
	data := make([]T, b.Len())
	if err := b.Read(ctx, s, data); err != nil {
		return nil, err
	}
	return data, nil
}

// Read is Download into a slice of b's length. It is done with data when it returns, also if ctx ends it.
func (b *Buffer[T]) Read(ctx context.Context, s *cuda.Stream, data []T) error {
	return b.move(ctx, s, staging.Down, data)
}

func (b *Buffer[T]) move(ctx context.Context, s *cuda.Stream, way staging.Way, data []T) error {
	v := b.view()
	if err := checkMove(ctx, s, v); err != nil {
		return cuda.Wrap(way.String(), err)
	}
	if len(data) != b.Len() {
		return cuda.Wrap(way.String(), invalid("the buffer has %d elements and the slice %d", b.Len(), len(data)))
	}
	t := staging.Transfer{Way: way, View: v, Data: bytesOf(data)}
	t.Copy = func(q memop.Queue, slot memop.Side, lo, hi int) error {
		if way == staging.Up {
			return q.Copy(memop.SideOf(v).At(lo), slot, hi-lo)
		}
		return q.Copy(slot, memop.SideOf(v).At(lo), hi-lo)
	}
	if v.Place == core.Pinned {
		t.Host = v.HostBytes()
	}
	return cuda.Wrap(way.String(), t.Run(ctx, core.Reveal(s)))
}

func checkMove(ctx context.Context, s *cuda.Stream, v *core.View) error {
	t := core.Reveal(s)
	if err := t.Check(); err != nil {
		return err
	}
	if err := v.Check(); err != nil {
		return err
	}
	return refuseCapture(ctx, t, capturedSlice)
}
