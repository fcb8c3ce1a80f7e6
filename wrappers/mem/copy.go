package mem

import (
	"context"

	"github.com/cudagen/cudagen/wrappers/cuda"
)

// CopyAsync queues a copy of src into b. They must have the same length and must not overlap.
// Either may be of any kind of memory, and of any context.
func (b *Buffer[T]) CopyAsync(s *cuda.Stream, src *Buffer[T]) error {
	var w cuda.Work
	if err := w.Begin(s); err != nil {
		return cuda.Wrap("copy", err)
	}
	defer w.End()
	return cuda.Wrap("copy", b.copyFrom(&w, src))
}

func (b *Buffer[T]) copyFrom(w *cuda.Work, src *Buffer[T]) error {
	to, err := w.UseAnywhere(b)
	if err != nil {
		return err
	}
	from, err := w.UseAnywhere(src)
	switch size := uint64(b.Size()); {
	case err != nil:
		return err
	case b.Size() != src.Size():
		return invalid("the destination has %d elements and the source %d", b.Len(), src.Len())
	case size == 0:
		return nil
	case to < from+size && from < to+size:
		return invalid("the source and the destination overlap")
	default:
		q := w.Queue()
		return q.In().MemcpyAsync(Address(to), Address(from), size, q.Stream)
	}
}

// Copy is CopyAsync, after all the work that has been queued on either buffer. It returns when the copy is done.
func (b *Buffer[T]) Copy(ctx context.Context, src *Buffer[T]) error {
	if err := src.Wait(ctx); err != nil {
		return cuda.Wrap("copy", err)
	}
	return b.blocking(ctx, "copy", func(s *cuda.Stream) error { return b.CopyAsync(s, src) })
}

// blocking runs queue on a spare stream, after the buffer's work, and waits for it.
func (b *Buffer[T]) blocking(ctx context.Context, op string, queue func(s *cuda.Stream) error) error {
	u, err := cuda.Hold(b)
	if err != nil {
		return cuda.Wrap(op, err)
	}
	defer u.Release()
	if err := u.Wait(ctx); err != nil || u.Context() == nil {
		return cuda.Wrap(op, err)
	}
	return u.Run(ctx, queue)
}
