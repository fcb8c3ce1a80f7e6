package cuda

import (
	"context"
	"errors"
	"math"
	"sync/atomic"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/owner"
)

// Stream is a queue of work that the GPU does in order. It never waits for CUDA's default stream.
// Close does not wait: the work that is queued goes on.
type Stream struct {
	streamHandle
	timeline
	context     *Context
	capture     *capture // nil unless the work goes into a graph; set before the stream is shared
	callbackErr atomic.Pointer[error]
}

// NewStream creates a stream.
func (c *Context) NewStream() (*Stream, error) { return c.NewPriorityStream(0) }

// NewPriorityStream creates a stream with a priority. A lower number is more urgent,
// and one outside [Context.PriorityRange] becomes the nearest inside.
func (c *Context) NewPriorityStream(priority int) (s *Stream, err error) {
	err = c.Call("create a stream", func(cu.In) error {
		s, err = c.newStream(priority, &c.ref, nil)
		return err
	})
	return s, err
}

// newStream takes a nil parent for the context's own streams, which it closes itself.
func (c *Context) newStream(priority int, parent *owner.Ref, capture *capture) (*Stream, error) {
	var raw cu.Stream
	if err := c.In().StreamCreateWithPriority(&raw, uint32(cu.StreamNonBlocking), clampPriority(priority)); err != nil {
		return nil, err
	}
	s := c.blankStream()
	s.capture = capture
	if s.own(raw, parent); parent == nil {
		s.ref.Untrack()
	}
	c.add(s)
	return s, nil
}

func clampPriority(priority int) int32 {
	return int32(max(min(priority, math.MaxInt32), math.MinInt32))
}

// BorrowStream wraps a stream of this context that another library owns; 0 is the default stream.
// It must stay alive until the result is closed and no call on it is under way.
func (c *Context) BorrowStream(raw cu.Stream) (s *Stream, err error) {
	err = c.Call("borrow a stream", func(in cu.In) error {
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
		s = c.blankStream()
		s.borrow(raw, &c.ref)
		c.add(s)
		return nil
	})
	return s, err
}

func (c *Context) blankStream() *Stream {
	return &Stream{context: c, timeline: timeline{lock: make(chan struct{}, 1)}}
}

func (c *Context) add(s *Stream) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.streams == nil {
		c.streams = map[*Stream]struct{}{}
	}
	c.streams[s] = struct{}{}
}

func (s *Stream) free() error {
	err := firstError([]error{s.retire(), s.destroy(s.context.In())})
	s.context.sweep(s)
	return Wrap("close the stream", err)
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
	return Wrap(op, f(s.context.In()))
}

// Done reports whether all the stream's work has finished.
func (s *Stream) Done() (done bool, err error) {
	err = s.call("query the stream", func(cu.In) error {
		done, err = s.query()
		return err
	})
	return done, err
}

// Wait waits for the work that has been queued so far, without holding a thread. Cancelling abandons the wait,
// never the work. It also reports, once, a [Stream.Callback] that panicked.
func (s *Stream) Wait(ctx context.Context) error {
	return s.call("wait for the stream", func(cu.In) error {
		if err := s.context.orFault(s.wait(ctx, s.query)); err != nil {
			return err
		}
		return s.takeCallbackError()
	})
}

// Record returns a new event that is reached when the work queued so far has finished. It can be timed.
func (s *Stream) Record() (e *Event, err error) {
	err = s.Enqueue("record an event", func(Queue) error {
		if e, err = s.context.newEvent(EventOptions{}); err != nil {
			return err
		}
		if err = s.record(e); err != nil {
			err, e = errors.Join(err, e.Close()), nil
		}
		return err
	})
	return e, err
}

// After makes the stream's later work wait for the event, as it was last recorded. The event may be of any context.
func (s *Stream) After(e *Event) error {
	return s.Enqueue("order after an event", func(Queue) error {
		if err := e.hold(); err != nil {
			return err
		}
		defer e.ref.Release()
		return s.await(e)
	})
}

// AfterStream makes the stream's later work wait for what has been queued on other, which may be of any context.
func (s *Stream) AfterStream(other *Stream) error {
	return s.Enqueue("order after a stream", func(Queue) error {
		if err := other.hold(); err != nil {
			return err
		}
		defer other.ref.Release()
		return s.follow(other)
	})
}
