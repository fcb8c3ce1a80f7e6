package cuda

import (
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/cudagen/cudagen/bindings/cu"
)

// ErrCallbackFailed means that a host callback panicked or ended its goroutine.
var ErrCallbackFailed = errors.New("a host callback did not return")

// Callback queues f, and the stream's later work waits until it returns. f must not call CUDA, nor wait for anything
// that does. It does not run after a fault. If it panics, the stream goes on and the next Wait returns [ErrCallbackFailed].
// The driver may run the callbacks of all streams one at a time, so keep it short. In a capture it becomes a node,
// and runs on every launch.
func (s *Stream) Callback(f func()) error {
	return s.Enqueue("queue a callback", func(q Queue) error {
		if f == nil {
			return errNoFunction
		}
		if s.capture != nil {
			fn, data := s.capture.keepCallback(f)
			return q.In().LaunchHostFunc(q.Stream, fn, data)
		}
		var fn cu.HostFn
		var data cu.UserData
		fn, data = cu.NewHostFn(func() {
			defer data.Release()
			if err := guard(f); err != nil {
				s.callbackErr.CompareAndSwap(nil, &err)
			}
		})
		err := q.In().LaunchHostFunc(q.Stream, fn, data)
		if err != nil {
			data.Release()
		}
		return err
	})
}

// keepCallback makes f callable for as long as the graph lives. The driver does not say which launch is calling,
// so a failure goes to every stream that has had one.
func (c *capture) keepCallback(f func()) (fn cu.HostFn, data cu.UserData) {
	u := c.keepUntilDone(func() error {
		data.Release()
		return nil
	})
	fn, data = cu.NewHostFn(func() {
		if err := guard(f); err != nil {
			for _, s := range u.streams() {
				s.callbackErr.CompareAndSwap(nil, &err)
			}
		}
	})
	return fn, data
}

// guard runs f to its end on a goroutine of its own, and returns [ErrCallbackFailed] if it panics or exits.
// On one of the driver's threads either would end the process.
func guard(f func()) error {
	result := make(chan error, 1)
	go func() {
		err := fmt.Errorf("%w: it called runtime.Goexit", ErrCallbackFailed)
		defer func() {
			if r := recover(); r != nil {
				err = fmt.Errorf("%w: panic: %v\n%s", ErrCallbackFailed, r, debug.Stack())
			}
			result <- err
		}()
		f()
		err = nil
	}()
	return <-result
}

func (s *Stream) takeCallbackError() error {
	if s.callbackErr.Load() != nil {
		if err := s.callbackErr.Swap(nil); err != nil {
			return *err
		}
	}
	return nil
}
