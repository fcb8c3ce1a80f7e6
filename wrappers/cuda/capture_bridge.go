package cuda

import (
	"sync/atomic"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/internal/bridge"
)

func init() { bridge.Cuda = graphBridge{} }

// graphBridge has what package graph needs of this one. It documents the methods.
type graphBridge struct{}

func (graphBridge) Capture(c *Context, f func(s *Stream) error) (cu.Graph, []*Usage, error) {
	return (&capture{context: c}).run(f)
}

func (graphBridge) Fork(s *Stream) (*Stream, error) {
	if err := s.hold(); err != nil {
		return nil, err
	}
	defer s.ref.Release()
	if s.capture == nil {
		return nil, Refusal(ErrInvalidValue, "the stream is not one of a capture")
	}
	return s.capture.newStream(func(raw cu.Stream) error { return s.capture.order(s.raw, raw) })
}

func (graphBridge) Collect(c *Context, f func(w *Work) error) ([]*Usage, error) {
	// The stream only stands for the graph: it has no handle.
	w := Work{stream: &Stream{context: c, capture: &capture{context: c}}}
	w.stream.ref.Retain()
	defer w.End()
	return w.stream.capture.take(f(&w))
}

func (graphBridge) Callback(w *Work, f func()) (cu.HostFn, cu.UserData) {
	return w.stream.capture.keepCallback(f)
}

func (graphBridge) Event(w *Work, e *Event) (cu.Event, error) {
	if err := e.hold(); err != nil {
		return 0, err
	}
	defer e.ref.Release()
	w.stream.capture.keepEvent(e)
	return e.raw, nil
}

func (graphBridge) Confine(u *Usage) *atomic.Bool {
	u.absent = new(atomic.Bool)
	u.absent.Store(true)
	return u.absent
}

func (graphBridge) Absent(u *Usage) bool     { return u.absent != nil && u.absent.Load() }
func (graphBridge) Captured(s *Stream) bool  { return s.capture != nil }
func (graphBridge) Retain(u *Usage)          { u.ref.Retain() }
func (graphBridge) Drop(u *Usage) error      { return u.ref.Drop() }
func (graphBridge) Note(u *Usage, s *Stream) { u.note(s) }
