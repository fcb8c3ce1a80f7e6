package cuda

import (
	"context"
	"math"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/internal/core"
	"github.com/cudagen/cudagen/wrappers/owner"
)

// Stream is a queue of work that the GPU does in order. It never waits for CUDA's default stream.
// Close does not wait: the work that is queued goes on.
type Stream struct {
	streamHandle
	hiddenTimeline
	timeline  *core.Timeline
	context   *Context
	partition *core.Object // that it runs in, or nil
}

// NewStream creates a stream.
func (c *Context) NewStream() (*Stream, error) { return c.NewPriorityStream(0) }

// NewPriorityStream creates a stream with a priority. A lower number is more urgent,
// and one outside [Context.PriorityRange] becomes the nearest inside.
func (c *Context) NewPriorityStream(priority int) (s *Stream, err error) {
	err = c.call("create a stream", func(cu.In) error {
		s, err = c.newStream(priority, &c.ref)
		return err
	})
	return s, err
}

// newStream takes a nil parent for the context's own streams, which it closes itself.
func (c *Context) newStream(priority int, parent *owner.Ref) (*Stream, error) {
	defer core.Enter().Leave()
	var raw cu.Stream
	if err := c.In().StreamCreateWithPriority(&raw, uint32(cu.StreamNonBlocking), clampPriority(priority)); err != nil {
		return nil, err
	}
	s := c.blankStream(raw)
	s.own(raw, parent)
	if parent == nil {
		s.ref.Untrack()
	}
	return s, nil
}

func clampPriority(priority int) int32 {
	return int32(max(min(priority, math.MaxInt32), math.MinInt32))
}

// BorrowStream wraps a stream of this context that another library owns; 0 is the default stream.
// It must stay alive until the result is closed and no call on it is under way.
func (c *Context) BorrowStream(raw cu.Stream) (s *Stream, err error) {
	err = c.call("borrow a stream", func(in cu.In) error {
		if raw == cu.StreamPerThread {
			return Refusal(ErrInvalidValue, "the per-thread stream changes as a goroutine changes threads")
		}
		var home cu.Context
		if err := in.StreamGetCtx(raw, &home); err != nil {
			return err
		}
		if home != c.raw {
			return ErrWrongContext
		}
		s = c.blankStream(raw)
		s.borrow(raw, &c.ref)
		return nil
	})
	return s, err
}

func (c *Context) blankStream(raw cu.Stream) *Stream {
	s := &Stream{context: c}
	s.timeline = c.core.NewTimeline(raw, &s.ref, &s.exposed)
	s.hiddenTimeline = core.Hide(s.timeline)
	return s
}

func (c *Context) capturedStream(capture *core.Capture, raw cu.Stream, parent *owner.Ref) *Stream {
	s := &Stream{context: c}
	s.timeline = capture.NewTimeline(raw, &s.ref)
	s.hiddenTimeline = core.Hide(s.timeline)
	s.borrow(raw, parent)
	return s
}

func (s *Stream) free() error {
	if s.timeline.Capture() != nil {
		return nil
	}
	var destroy func() error
	if !s.borrowed {
		destroy = func() error { return s.destroy(s.context.In()) }
	}
	return Wrap("close the stream", s.timeline.Close(destroy, s.partition))
}

// Context returns the stream's context.
func (s *Stream) Context() *Context {
	if s == nil {
		return nil
	}
	return s.context
}

// call holds the stream while f asks the driver about it.
func (s *Stream) call(op string, f func(in cu.In) error) error {
	if err := s.hold(); err != nil {
		return Wrap(op, err)
	}
	defer s.ref.Release()
	defer core.Enter().Leave()
	return Wrap(op, f(s.context.In()))
}

// Done reports whether all the stream's work has finished.
func (s *Stream) Done() (bool, error) {
	const op = "query the stream"
	if err := timelineOf(s).Check(); err != nil {
		return false, Wrap(op, err)
	}
	done, err := s.timeline.Done()
	return done, Wrap(op, err)
}

// Wait waits for the work that has been queued so far, without holding a thread. Cancelling abandons the wait,
// never the work. It also reports, once, a [Stream.Callback] that panicked.
func (s *Stream) Wait(ctx context.Context) error {
	err := timelineOf(s).Check()
	if err == nil {
		err = s.timeline.Wait(ctx)
	}
	return Wrap("wait for the stream", err)
}

// Capturing reports whether the stream's work goes into a graph; see [Queue.Capturing].
func (s *Stream) Capturing() (capturing bool, err error) {
	err = timelineOf(s).Check()
	if err == nil {
		capturing, err = s.timeline.Capturing(context.Background())
	}
	return capturing, Wrap("ask whether the stream is being captured", err)
}
