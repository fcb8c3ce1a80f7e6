package cuda

import (
	"github.com/cudagen/cudagen/wrappers/internal/core"
	"github.com/cudagen/cudagen/wrappers/owner"
)

// ErrCallbackFailed means that a host callback panicked or ended its goroutine.
var ErrCallbackFailed = core.ErrCallbackFailed

var errForeignCallback = Refusal(ErrStreamCaptureUnsupported,
	"another library is capturing the stream, and its graph could outlive the function; use graph.Capture")

// Callback queues f, and the stream's later work waits until it returns. f must not call CUDA, nor wait for anything
// that does. It does not run after a fault. If it panics, the stream goes on, and its next Wait or Close, or else its
// context's, returns [ErrCallbackFailed]. The driver may run the callbacks of all streams one at a time, so keep it short.
// In a capture it becomes a node, and runs on every launch.
func (s *Stream) Callback(f func()) error { return Wrap("queue a callback", s.callback(f)) }

func (s *Stream) callback(f func()) error {
	if err := s.hold(); err != nil {
		return err
	}
	defer s.ref.Release()
	if f == nil {
		return owner.ErrNoFunction
	}
	w, in := core.Work{Timeline: s.timeline, Kind: core.Pause}, s.context.In()
	if capture := s.timeline.Capture(); capture != nil {
		fn, data := capture.Callback(f)
		return w.Do(func() error { return in.LaunchHostFunc(s.raw, fn, data) })
	}
	return w.Do(func() error {
		if w.Capturing() {
			return errForeignCallback
		}
		fn, data := s.timeline.Callback(f)
		err := in.LaunchHostFunc(s.raw, fn, data)
		if err != nil {
			data.Release()
		}
		return err
	})
}
