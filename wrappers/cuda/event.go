package cuda

import (
	"context"
	"errors"
	"time"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/owner"
)

// Event is a point in a stream's work. One that has not been recorded counts as reached.
type Event struct {
	eventHandle
	context *Context
	release func() error // in place of cuEventDestroy
}

// EventOptions are an event's flags. The zero value gives one that can be timed.
type EventOptions struct {
	// NoTiming makes the event cheaper to record and to wait for.
	NoTiming bool
	// Interprocess lets package ipc share the event. It implies NoTiming.
	Interprocess bool
}

// NewEvent creates an event. [Stream.Record] creates and records one in a single call.
func (c *Context) NewEvent(opts EventOptions) (e *Event, err error) {
	err = c.Call("create an event", func(cu.In) error {
		e, err = c.newEvent(opts)
		return err
	})
	return e, err
}

func (c *Context) newEvent(opts EventOptions) (*Event, error) {
	var flags cu.EventFlags
	if opts.NoTiming || opts.Interprocess {
		flags |= cu.EventDisableTiming
	}
	if opts.Interprocess {
		flags |= cu.EventInterprocess
	}
	var raw cu.Event
	if err := c.In().EventCreate(&raw, uint32(flags)); err != nil {
		return nil, err
	}
	e := &Event{context: c}
	e.own(raw, &c.ref)
	return e, nil
}

// BorrowEvent wraps an event of this context that another library owns, and keeps alive until the result is closed.
func (c *Context) BorrowEvent(raw cu.Event) (*Event, error) {
	return c.wrapEvent("borrow an event", raw, nil)
}

// AdoptEvent wraps an event of this context that was made elsewhere. The result never destroys it: once it is closed
// and no call uses it, release runs, unless it is nil, while the context is still alive.
func (c *Context) AdoptEvent(raw cu.Event, release func() error) (*Event, error) {
	return c.wrapEvent("adopt an event", raw, release)
}

func (c *Context) wrapEvent(op string, raw cu.Event, release func() error) (e *Event, err error) {
	err = c.Call(op, func(cu.In) error {
		if raw == 0 {
			return owner.Nil("raw event")
		}
		e = &Event{context: c, release: release}
		e.borrow(raw, &c.ref)
		return nil
	})
	return e, err
}

func (e *Event) free() error {
	if e.release != nil {
		return Wrap("close the event", e.release())
	}
	return Wrap("close the event", e.destroy(e.context.In()))
}

// Context returns the event's context.
func (e *Event) Context() *Context {
	if e == nil {
		return nil
	}
	return e.context
}

func (e *Event) call(op string, f func() error) error {
	if err := e.hold(); err != nil {
		return Wrap(op, err)
	}
	defer e.ref.Release()
	return Wrap(op, f())
}

// Record moves the event to the end of what has been queued on s, which must be of the same context.
func (e *Event) Record(s *Stream) error {
	return s.Enqueue("record the event", func(q Queue) error {
		if err := e.hold(); err != nil {
			return err
		}
		defer e.ref.Release()
		if e.context.raw != q.Context.raw {
			return ErrWrongContext
		}
		return s.record(e)
	})
}

func (e *Event) poll(uint64) (bool, error) { return ready(e.context.In().EventQuery(e.raw)) }

// Done reports whether the event has been reached.
func (e *Event) Done() (done bool, err error) {
	err = e.call("query the event", func() error {
		done, err = e.poll(0)
		return err
	})
	return done, err
}

// Wait waits until the event is reached, without holding a thread. Cancelling abandons the wait, never the work.
// If the event is recorded again meanwhile, the wait is for its new place.
func (e *Event) Wait(ctx context.Context) error {
	return e.call("wait for the event", func() error { return e.context.orFault(await(ctx, e)) })
}

// Since waits for both events, and returns the GPU's time from start to e, to about half a microsecond.
func (e *Event) Since(ctx context.Context, start *Event) (time.Duration, error) {
	var ms float32
	err := e.call("time the events", func() error {
		if err := start.hold(); err != nil {
			return err
		}
		defer start.ref.Release()
		if start.context.raw != e.context.raw {
			return ErrWrongContext
		}
		if err := firstError([]error{start.Wait(ctx), e.Wait(ctx)}); err != nil {
			return err
		}
		err := e.context.In().EventElapsedTime(&ms, start.raw, e.raw)
		if errors.Is(err, ErrInvalidHandle) {
			return Refusal(ErrInvalidHandle, "both must have been recorded, and made without NoTiming")
		}
		return err
	})
	return time.Duration(float64(ms) * float64(time.Millisecond)), err
}
