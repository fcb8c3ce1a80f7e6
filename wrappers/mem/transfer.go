package mem

import (
	"context"
	"errors"
	"reflect"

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
	v, err := upload(ctx, s, r, reflect.TypeFor[T](), sliceOf(data))
	return asBuffer[T](v), err
}

func upload(ctx context.Context, s *cuda.Stream, r Resource, t reflect.Type, data hostSlice) (*core.View, error) {
	n := data.n
	v, err := core.Await(ctx, func() (*core.View, error) { return allocOn(ctx, s, r, t, n) }, discard)
	if err != nil {
		return nil, cuda.Wrap("allocate", err)
	}
	if err := move(ctx, s, v, staging.Up, data); err != nil {
		_, closed := core.Await(ctx, func() (struct{}, error) { return struct{}{}, v.Close() }, nil)
		if closed == ctx.Err() { //nolint:errorlint // from Await itself
			return nil, err
		}
		return nil, errors.Join(err, closed)
	}
	return v, nil
}

// discard closes a buffer that came too late for its caller.
func discard(v *core.View) { _ = v.Close() }

// Write copies data, which must have b's length, into b, in the order of s. It is done with data when it returns.
// More than 256 KiB first wait for the stream's earlier work. If ctx ends it, b may be partly written.
func (b *Buffer[T]) Write(ctx context.Context, s *cuda.Stream, data []T) error {
	return move(ctx, s, b.view(), staging.Up, sliceOf(data))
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
	return move(ctx, s, b.view(), staging.Down, sliceOf(data))
}

func move(ctx context.Context, s *cuda.Stream, v *core.View, way staging.Way, data hostSlice) error {
	if err := checkMove(ctx, s, v); err != nil {
		return cuda.Wrap(way.String(), err)
	}
	if n := lenIn(v, data.element); data.n != n {
		return cuda.Wrap(way.String(), invalid("the buffer has %d elements and the slice %d", n, data.n))
	}
	t := staging.Transfer{Way: way, View: v, Data: data.bytes()}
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
