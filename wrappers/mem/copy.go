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
	return copyAsync(s, b.view(), src.view(), sizeOf[T]())
}

func copyAsync(s *cuda.Stream, dst, src *core.View, element int) error {
	w, err := begin(s, core.Task)
	if err == nil {
		err = memop.UseCopy(&w, dst, src, element)
	}
	if err == nil {
		err = w.Do(func() error { return queueCopy(memop.QueueOf(&w), dst, src) })
	}
	return cuda.Wrap("copy", err)
}

func queueCopy(q memop.Queue, dst, src *core.View) error {
	if dst.Size() == 0 {
		return nil
	}
	return q.Copy(memop.SideOf(dst), memop.SideOf(src), dst.Size())
}

// Copy is CopyAsync on a spare stream. It returns when the copy is done.
func (b *Buffer[T]) Copy(ctx context.Context, src *Buffer[T]) error {
	return copyNow(ctx, b.view(), src.view(), sizeOf[T]())
}

func copyNow(ctx context.Context, dst, src *core.View, element int) error {
	err := src.WaitTo(ctx, core.Read)
	if err == nil {
		err = blocking(ctx, dst,
			func(w *core.Work) error { return memop.UseCopy(w, dst, src, element) },
			func(q memop.Queue) error { return queueCopy(q, dst, src) })
	}
	return cuda.Wrap("copy", err)
}
