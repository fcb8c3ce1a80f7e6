package cuda

import (
	"errors"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/internal/core"
)

// Record returns a new event that is reached when the work queued so far has finished. It can be timed.
func (s *Stream) Record() (*Event, error) {
	const op = "record an event"
	if err := s.hold(); err != nil {
		return nil, Wrap(op, err)
	}
	defer s.ref.Release()
	e, err := s.context.newEvent(EventOptions{})
	if err != nil {
		return nil, Wrap(op, err)
	}
	if err := s.record(e); err != nil {
		return nil, Wrap(op, errors.Join(err, e.Close()))
	}
	return e, nil
}

// After makes the stream's later work wait for the event, as it was last recorded. The event may be of any context.
func (s *Stream) After(e *Event) error {
	return s.withEvent("order after an event", e, (*Stream).await)
}

// AfterStream makes the stream's later work wait for what has been queued on other, which may be of any context.
func (s *Stream) AfterStream(other *Stream) error {
	const op = "order after a stream"
	if err := timelineOf(s).Check(); err != nil {
		return Wrap(op, err)
	}
	if err := other.hold(); err != nil {
		return Wrap(op, err)
	}
	defer other.ref.Release()
	w := core.Work{Timeline: s.timeline, Kind: core.Pause}
	w.Follow(other.timeline)
	return Wrap(op, w.Do(func() error { return nil }))
}

func (s *Stream) withEvent(op string, e *Event, f func(s *Stream, e *Event) error) error {
	if err := s.hold(); err != nil {
		return Wrap(op, err)
	}
	defer s.ref.Release()
	if err := e.hold(); err != nil {
		return Wrap(op, err)
	}
	defer e.ref.Release()
	return Wrap(op, f(s, e))
}

// record records an event that is held. In a capture that is a node, so the event stays an ordinary one: were it
// captured itself, it could not be waited for, and would draw any stream that followed it into the capture.
func (s *Stream) record(e *Event) error {
	if e.context.raw != s.context.raw {
		return ErrWrongContext
	}
	w, in, capture := core.Work{Timeline: s.timeline, Kind: core.Instant}, s.context.In(), s.timeline.Capture()
	if capture == nil {
		return w.Do(func() error {
			return e.core.Record(w.Point(), func() error { return in.EventRecord(e.raw, s.raw) })
		})
	}
	capture.KeepEvent(&e.core)
	return w.Do(func() error {
		capture.Recorded(&e.core, w.Point())
		return in.EventRecordWithFlags(e.raw, s.raw, uint32(cu.EventRecordExternal))
	})
}

// await is After for an event that is held. In a capture that recorded the event it is an edge, and otherwise a node.
func (s *Stream) await(e *Event) error {
	w, capture := core.Work{Timeline: s.timeline, Kind: core.Pause}, s.timeline.Capture()
	var flags cu.EventWaitFlags
	if capture != nil {
		if capture.FollowEvent(&w, &e.core) {
			return w.Do(func() error { return nil })
		}
		capture.KeepEvent(&e.core)
		flags = cu.EventWaitExternal
	}
	return w.Do(func() error {
		return e.core.Lead(w.Point(), func() error { return s.context.In().StreamWaitEvent(s.raw, e.raw, uint32(flags)) })
	})
}
