package mem

import (
	"context"

	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/core"
	"github.com/cudagen/cudagen/wrappers/internal/memop"
)

// CopyAsync queues a copy of src into b. They must have the same length and must not overlap.
// Either may be of any kind of memory, and of any context.
func (b *Buffer[T]) CopyAsync(s *cuda.Stream, src *Buffer[T]) error {
	w, err := begin(s, core.Task)
	if err == nil {
		err = memop.UseCopy(&w, b.view(), src.view(), sizeOf[T]())
	}
	if err == nil {
		err = w.Do(func() error { return b.copyFrom(memop.QueueOf(&w), src) })
	}
	return cuda.Wrap("copy", err)
}

func (b *Buffer[T]) copyFrom(q memop.Queue, src *Buffer[T]) error {
	if b.Size() == 0 {
		return nil
	}
	return q.Copy(memop.SideOf(b.view()), memop.SideOf(src.view()), b.Size())
}

// Copy is CopyAsync on a spare stream. It returns when the copy is done.
func (b *Buffer[T]) Copy(ctx context.Context, src *Buffer[T]) error {
	err := src.view().WaitTo(ctx, core.Read)
	if err == nil {
		err = blocking(ctx, b.view(),
			func(w *core.Work) error { return memop.UseCopy(w, b.view(), src.view(), sizeOf[T]()) },
			func(q memop.Queue) error { return b.copyFrom(q, src) })
	}
	return cuda.Wrap("copy", err)
}
