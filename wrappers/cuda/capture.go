package cuda

import (
	"errors"
	"sync"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/owner"
)

// A capture is the state of the streams whose work goes into one graph. They are made for it and end with it, so no
// other work is ever on them. The driver's relaxed mode ties it to no thread, and lets other threads go on as usual.
type capture struct {
	context *Context
	users   owner.Ref // the parent of the streams

	mu      sync.Mutex
	ended   bool
	streams []*Stream // the origin, then the forks
	uses    map[*Usage]struct{}
	shadows map[*Event]cu.Event // where in the capture each event was last recorded
}

var errCapturing = Refusal(ErrStreamCaptureUnsupported, "the stream is being captured, so its work has not started")

// Capturing reports whether the stream's work goes into a graph; see [Queue.Capturing].
func (s *Stream) Capturing() (capturing bool, err error) {
	err = s.call("ask whether the stream is being captured", func(cu.In) error {
		capturing, err = s.queue().Capturing()
		return err
	})
	return capturing, err
}

// keep retains u for the graph. The caller holds u.
func (c *capture) keep(u *Usage) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, ok := c.uses[u]; !ok {
		if c.uses == nil {
			c.uses = map[*Usage]struct{}{}
		}
		u.ref.Retain()
		c.uses[u] = struct{}{}
	}
}

// take hands over what was kept, or on an error lets go of it.
func (c *capture) take(err error) ([]*Usage, error) {
	uses := make([]*Usage, 0, len(c.uses))
	for u := range c.uses {
		if uses = append(uses, u); err != nil {
			u.Release()
		}
	}
	if err != nil {
		return nil, err
	}
	return uses, nil
}

// newStream returns a stream that start has brought into the capture. Its Close leaves the raw stream for end to join.
func (c *capture) newStream(start func(raw cu.Stream) error) (*Stream, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ended {
		return nil, errors.Join(errors.New("the capture has ended"), ErrClosed)
	}
	in := c.context.In()
	var raw cu.Stream
	if err := in.StreamCreate(&raw, uint32(cu.StreamNonBlocking)); err != nil {
		return nil, err
	}
	if err := start(raw); err != nil {
		return nil, errors.Join(err, in.StreamDestroy(raw))
	}
	s := c.context.blankStream()
	s.capture = c
	s.borrow(raw, &c.users)
	c.streams = append(c.streams, s)
	return s, nil
}

// run captures what f queues. The capture ends however f does. The caller holds the context.
func (c *capture) run(f func(s *Stream) error) (graph cu.Graph, uses []*Usage, err error) {
	in, idle := c.context.In(), make(chan struct{})
	c.users.Open("capture", nil, func() error { close(idle); return nil })
	origin, err := c.newStream(func(raw cu.Stream) error { return in.StreamBeginCapture(raw, cu.StreamCaptureModeRelaxed) })
	if err != nil {
		return 0, nil, errors.Join(err, c.users.Close())
	}
	defer func() {
		c.closeStreams()
		<-idle // a call on another goroutine must not reach a stream that has stopped capturing
		var endErr error
		graph, endErr = c.end()
		if err = firstError([]error{err, endErr}); err != nil && graph != 0 {
			graph, err = 0, errors.Join(err, in.GraphDestroy(graph))
		}
		uses, err = c.take(err)
	}()
	err = errors.New("the function did not return") // stays if f panics
	err = f(origin)
	return 0, nil, err
}

func (c *capture) closeStreams() {
	c.mu.Lock()
	c.ended = true
	c.mu.Unlock()
	for _, s := range c.streams {
		_ = s.Close() // it only detaches
	}
	_ = c.users.Close()
}

func (c *capture) end() (graph cu.Graph, err error) {
	in, origin := c.context.In(), c.streams[0].raw
	var errs []error
	for _, s := range c.streams[1:] {
		errs = append(errs, c.order(s.raw, origin))
	}
	errs = append(errs, in.StreamEndCapture(origin, &graph))
	for _, s := range c.streams {
		errs = append(errs, in.StreamDestroy(s.raw))
	}
	for _, e := range c.shadows {
		errs = append(errs, in.EventDestroy(e))
	}
	return graph, firstError(errs)
}

// order makes the later work of one raw stream depend on the captured work of another.
// An event that was recorded in a capture is of no use outside it, so this is not one of the context's spare ones.
func (c *capture) order(first, then cu.Stream) error {
	in := c.context.In()
	var e cu.Event
	if err := in.EventCreate(&e, uint32(cu.EventDisableTiming)); err != nil {
		return err
	}
	err := in.EventRecord(e, first)
	if err == nil {
		err = in.StreamWaitEvent(then, e, 0)
	}
	return errors.Join(err, in.EventDestroy(e))
}

// follow is AfterStream for streams that are held.
func (s *Stream) follow(other *Stream) error {
	switch {
	case s.capture == nil:
		return other.precede(s.queue())
	case s.capture != other.capture:
		return Refusal(ErrStreamCaptureIsolation, "a stream that is being captured can follow only the streams of its own capture; use an event")
	}
	return s.capture.order(other.raw, s.raw)
}

// record records an event that is held. In a capture that is a node, so the event stays an ordinary one: were it
// captured itself, it could not be waited for, and would draw any stream that followed it into the capture.
func (s *Stream) record(e *Event) error {
	in, c := s.context.In(), s.capture
	if c == nil {
		return in.EventRecord(e.raw, s.raw)
	}
	c.keepEvent(e)
	if err := in.EventRecordWithFlags(e.raw, s.raw, uint32(cu.EventRecordExternal)); err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	shadow, ok := c.shadows[e]
	if !ok {
		if err := in.EventCreate(&shadow, uint32(cu.EventDisableTiming)); err != nil {
			return err
		}
		if c.shadows == nil {
			c.shadows = map[*Event]cu.Event{}
		}
		c.shadows[e] = shadow
	}
	return in.EventRecord(shadow, s.raw)
}

// await is After for an event that is held. In a capture that recorded the event it is an edge, and otherwise a node.
func (s *Stream) await(e *Event) error {
	in, c := s.context.In(), s.capture
	if c == nil {
		return in.StreamWaitEvent(s.raw, e.raw, 0)
	}
	c.mu.Lock()
	shadow, ok := c.shadows[e]
	c.mu.Unlock()
	if ok {
		return in.StreamWaitEvent(s.raw, shadow, 0)
	}
	c.keepEvent(e)
	return in.StreamWaitEvent(s.raw, e.raw, uint32(cu.EventWaitExternal))
}

func (c *capture) keepEvent(e *Event) {
	e.ref.Retain()
	c.keepUntilDone(e.ref.Drop)
}

// keepUntilDone calls release once no graph needs the result, and the launches that did have finished.
func (c *capture) keepUntilDone(release func() error) *Usage {
	u, ref := new(Usage), new(owner.Ref)
	u.Init(c.context, ref, true)
	ref.Open("part of a graph", &c.context.ref, func() error { return u.Free(release) })
	c.keep(u)
	_ = ref.Close() // the graph has it
	return u
}
