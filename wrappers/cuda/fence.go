package cuda

import (
	"context"

	"github.com/cudagen/cudagen/bindings/cu"
)

// Fence is a point in a stream's work that the CPU can wait for. Unlike an [Event] it needs no Close,
// and it outlives its stream. The zero Fence has been reached.
type Fence struct{ mark *mark }

// Fence returns the point after the work queued so far.
func (s *Stream) Fence() (f Fence, err error) {
	err = s.call("set a fence", func(cu.In) error {
		f.mark, err = s.mark(context.Background(), s.now())
		return err
	})
	return f, err
}

// Wait waits until the fence is reached. Cancelling abandons the wait, never the work.
func (f Fence) Wait(ctx context.Context) error {
	if f.mark == nil {
		return nil
	}
	return Wrap("wait for the fence", await(ctx, f.mark))
}
