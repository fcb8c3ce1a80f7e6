package core

import (
	"fmt"
	"runtime/debug"

	"github.com/cudagen/cudagen/bindings/cu"
)

// Callback returns f for the driver to call once. If that is never going to happen, the caller releases data.
func (t *Timeline) Callback(f func()) (fn cu.HostFn, data cu.UserData) {
	fn, data = cu.NewHostFn(func() {
		defer data.Release()
		if err := guard(f); err != nil {
			mu.Lock()
			defer mu.Unlock()
			t.fail(err)
		}
	})
	return fn, data
}

// Callback returns f for the driver to call as long as the graph lives. The driver does not say which launch is calling,
// so a failure goes to every stream that has an unfinished one.
func (c *Capture) Callback(f func()) (fn cu.HostFn, data cu.UserData) {
	o := c.KeepUntilDone(Unordered, func() error {
		data.Release()
		return nil
	})
	fn, data = cu.NewHostFn(func() {
		err := guard(f)
		if err == nil {
			return
		}
		mu.Lock()
		defer mu.Unlock()
		launches := o.history.all(nil)
		for _, p := range launches {
			p.timeline.fail(err)
		}
		if len(launches) == 0 { // another library has launched the raw graph
			c.context.tell(err)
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
