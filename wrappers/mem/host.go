package mem

import (
	"context"

	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/owner"
)

// Host waits for the work that has been queued on the buffer, and runs f with its elements.
// The buffer must be pinned, registered or managed. The slice is valid only until f returns.
func (b *Buffer[T]) Host(ctx context.Context, f func(data []T) error) error {
	if err := b.checkHost(f); err != nil {
		return err
	}
	if err := b.Wait(ctx); err != nil {
		return err
	}
	return b.HostNow(f)
}

// HostNow is Host without the wait, for a pipeline whose own events say which part is free.
func (b *Buffer[T]) HostNow(f func(data []T) error) error {
	if err := b.checkHost(f); err != nil {
		return err
	}
	v := b.view()
	if err := v.Hold(); err != nil {
		return cuda.Wrap(opHost, err)
	}
	if v.Ref != nil {
		defer v.Ref.ReleaseLater()
	}
	return f(elementsOf[T](v.HostBytes()))
}

const opHost = "access the buffer from the CPU"

func (b *Buffer[T]) checkHost(f func(data []T) error) error {
	switch v := b.view(); {
	case v.Check() != nil:
		return cuda.Wrap(opHost, v.Check())
	case v.Host == nil && v.Size() > 0:
		return cuda.Wrap(opHost, invalid("it is device memory; use Read or Download"))
	case f == nil:
		return cuda.Wrap(opHost, owner.ErrNoFunction)
	}
	return nil
}
