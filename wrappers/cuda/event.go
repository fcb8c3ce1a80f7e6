package cuda

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/internal/core"
	"github.com/cudagen/cudagen/wrappers/owner"
)

// Event is a point in a stream's work. One that has not been recorded counts as reached.
type Event struct {
	eventHandle
	hiddenEvent
	core    core.Event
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
func (c *Context) NewEvent(opts EventOptions) (*Event, error) {
	const op = "create an event"
	if err := c.hold(); err != nil {
		return nil, Wrap(op, err)
	}
	defer c.ref.Release()
	e, err := c.newEvent(opts)
	return e, Wrap(op, err)
}

func (c *Context) blankEvent(raw cu.Event) *Event {
	e := &Event{context: c}
	e.core = core.Event{Context: c.core, Raw: raw, Ref: &e.ref, Exposed: &e.exposed}
	e.hiddenEvent = core.Hide(&e.core)
	return e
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
	if err := core.Brief(func() error { return c.In().EventCreate(&raw, uint32(flags)) }); err != nil {
		return nil, err
	}
	e := c.blankEvent(raw)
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
	err = c.call(op, func(cu.In) error {
		if raw == 0 {
			return owner.Nil("raw event")
		}
		e = c.blankEvent(raw)
		e.release = release
		e.borrow(raw, &c.ref)
		return nil
	})
	return e, err
}

func (e *Event) free() error {
	const op = "close the event"
	switch {
	case e.release != nil:
		defer core.Enter().Leave()
		return Wrap(op, e.release())
	case e.borrowed:
		return nil
	}
	return Wrap(op, e.context.core.Soon(func() error { return e.destroy(e.context.In()) }))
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
	defer e.ref.ReleaseLater()
	return Wrap(op, f())
}

// Record moves the event to the end of what has been queued on s, which must be of the same context.
func (e *Event) Record(s *Stream) error {
	return s.withEvent("record the event", e, (*Stream).record)
}

// Done reports whether the event has been reached.
func (e *Event) Done() (done bool, err error) {
	err = e.call("query the event", func() error {
		done, err = e.core.Done()
		return err
	})
	return done, err
}

// Wait waits until the event is reached, without holding a thread. Cancelling abandons the wait, never the work.
// If the event is recorded again meanwhile, the wait is for its new place.
func (e *Event) Wait(ctx context.Context) error {
	return e.call("wait for the event", func() error { return e.core.Wait(ctx) })
}

// Since waits for both events, and returns the GPU's time from start to e, to about half a microsecond.
func (e *Event) Since(ctx context.Context, start *Event) (time.Duration, error) {
	var ms float32
	err := e.call("time the events", func() error {
		if err := start.hold(); err != nil {
			return err
		}
		defer start.ref.ReleaseLater()
		if start.context.raw != e.context.raw {
			return ErrWrongContext
		}
		if err := cmp.Or(start.core.Wait(ctx), e.core.Wait(ctx)); err != nil {
			return err
		}
		start.ref.Retain()
		e.ref.Retain()
		var err error
		ms, err = core.Ask(ctx, func() (ms float32, _ error) {
			defer start.ref.ReleaseLater()
			defer e.ref.ReleaseLater()
			err := e.context.In().EventElapsedTime(&ms, start.raw, e.raw)
			return ms, err
		})
		if errors.Is(err, ErrInvalidHandle) {
			return Refusal(ErrInvalidHandle, "both must have been recorded, and made without NoTiming")
		}
		return err
	})
	return time.Duration(float64(ms) * float64(time.Millisecond)), err
}
