package mem

import (
	"context"

	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/core"
	"github.com/cudagen/cudagen/wrappers/internal/memop"
)

func coreOf(c *cuda.Context) *core.Context { return core.Reveal(c).Core }

// contextOf returns the context of a view's object, or nil if it has none.
func contextOf(v *core.View) *cuda.Context {
	if v == nil || v.Object == nil {
		return nil
	}
	return v.Object.Context().Wrapper.(*cuda.Context)
}

// withView holds a view while f calls the driver.
func withView(v *core.View, op string, f func() error) error {
	if err := v.Hold(); err != nil {
		return cuda.Wrap(op, err)
	}
	defer v.Release()
	return cuda.Wrap(op, core.Call(f))
}

// begin starts describing work on s.
func begin(s *cuda.Stream, kind core.Kind) (core.Work, error) {
	t := core.Reveal(s)
	return core.Work{Timeline: t, Kind: kind}, t.Check()
}

// enqueue has f queue work on s that uses one view.
func enqueue(s *cuda.Stream, op string, kind core.Kind, use core.Use, f func(q memop.Queue) error) error {
	w, err := begin(s, kind)
	if err == nil {
		err = w.Use(use.View, use.Mode)
	}
	if err == nil {
		err = w.Do(func() error { return f(memop.QueueOf(&w)) })
	}
	return cuda.Wrap(op, err)
}

// blocking does work on a spare stream of dst's context, and waits for it. It first waits for what the work must come after,
// so that nothing has been queued if ctx ends by then.
func blocking(ctx context.Context, dst *core.View, describe func(w *core.Work) error, f func(q memop.Queue) error) error {
	if err := dst.WaitTo(ctx, core.Write); err != nil || dst.Object == nil {
		return err
	}
	c := contextOf(dst)
	if !c.Ref().RetainIfAlive() {
		return dst.Check()
	}
	defer c.Ref().ReleaseLater()
	return core.Reveal(c).Run(ctx, func(s *cuda.Stream) error {
		w := core.Work{Timeline: core.Reveal(s)}
		if err := describe(&w); err != nil {
			return err
		}
		q := memop.QueueOf(&w)
		return w.Run(ctx, func() error { return f(q) })
	})
}

// Why a call cannot go into a graph.
const (
	capturedSlice      = "a graph cannot keep a Go slice; copy from or to a pinned buffer with CopyAsync"
	capturedAllocation = "stream-ordered memory cannot be allocated in a capture; allocate it before, or use graph.Alloc"
)

func uncapturable(reason string) error {
	return cuda.Refusal(cuda.ErrStreamCaptureUnsupported, "%s", reason)
}

// refuseCapture fails if the work goes into a graph, which a call that graphs cannot hold would spoil.
func refuseCapture(ctx context.Context, t *core.Timeline, reason string) error {
	capturing, err := t.Capturing(ctx)
	if err == nil && capturing {
		return uncapturable(reason)
	}
	return err
}
