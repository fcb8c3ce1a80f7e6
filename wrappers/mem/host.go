package mem

import (
	"context"

	"github.com/cudagen/cudagen/wrappers/cuda"
)

// Host waits for the work that has been queued on the buffer, and runs f with its elements.
// The buffer must be pinned, registered or managed. The slice is valid only until f returns.
func (b *Buffer[T]) Host(ctx context.Context, f func(data []T) error) error {
	return b.HostNow(func(data []T) error {
		if err := b.Wait(ctx); err != nil {
			return err
		}
		return f(data)
	})
}

// HostNow is Host without the wait, for a pipeline whose own events say which part is free.
func (b *Buffer[T]) HostNow(f func(data []T) error) error {
	const op = "access the buffer from the CPU"
	u, err := cuda.Hold(b)
	if err != nil {
		return cuda.Wrap(op, err)
	}
	defer u.Release()
	if b.block.Host == nil && b.block.Size > 0 {
		return cuda.Wrap(op, invalid("it is device memory; use Read or Download"))
	}
	return f(elementsOf[T](b.block.Host))
}
