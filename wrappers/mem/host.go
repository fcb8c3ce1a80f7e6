package mem

import (
	"context"

	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/core"
	"github.com/cudagen/cudagen/wrappers/owner"
)

// Host waits for the work that has been queued on the buffer, and runs f with its elements.
// The buffer must be pinned, registered or managed. The slice is valid only until f returns.
// It takes no lock: calls that are made on the buffer while f runs do not wait for it.
func (b *Buffer[T]) Host(ctx context.Context, f func(data []T) error) error {
	if err := waitForHost(ctx, b.view(), f != nil); err != nil {
		return err
	}
	return b.HostNow(f)
}

// HostNow is Host without the wait, for a pipeline whose own events say which part is free.
func (b *Buffer[T]) HostNow(f func(data []T) error) error {
	return withHost(b.view(), f != nil, func(data []byte) error { return f(elementsOf[T](data)) })
}

const opHost = "access the buffer from the CPU"

func waitForHost(ctx context.Context, v *core.View, hasFunction bool) error {
	if err := checkHost(v, hasFunction); err != nil {
		return err
	}
	return waitFor(ctx, v)
}

// withHost holds the memory while f, which calls the user's function, has its bytes.
func withHost(v *core.View, hasFunction bool, f func(data []byte) error) error {
	if err := checkHost(v, hasFunction); err != nil {
		return err
	}
	if err := v.Hold(); err != nil {
		return cuda.Wrap(opHost, err)
	}
	if v.Ref != nil {
		defer v.Ref.ReleaseLater()
	}
	return f(v.HostBytes())
}

func checkHost(v *core.View, hasFunction bool) error {
	switch {
	case v.Check() != nil:
		return cuda.Wrap(opHost, v.Check())
	case v.Host == nil && v.Size() > 0:
		return cuda.Wrap(opHost, invalid("it is device memory; use Read or Download"))
	case !hasFunction:
		return cuda.Wrap(opHost, owner.ErrNoFunction)
	}
	return nil
}
