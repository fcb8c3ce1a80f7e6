package cuda

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/owner"
)

// Context is a device's address space, with the streams, memory and modules in it.
// It is freed once it and all of those are closed, after the work on its streams.
type Context struct {
	contextHandle
	device      Device
	release     func() error // in place of cuCtxDestroy
	streamsBind bool         // a call on a stream needs no current context
	fault       atomic.Pointer[error]

	mu      sync.Mutex
	streams map[*Stream]struct{} // the open ones, and closed ones whose work may go on
	retired []*Stream            // those closed ones
	spare   []*Stream            // idle ones, for Run
	events  []cu.Event           // unused ones, for marks
	locals  sync.Map
	cleanup []func() error

	reaping sync.Mutex
	reaper  *Stream // for frees that follow several streams
}

// 13.0 is the oldest driver that has been seen to take the context from the stream.
func (d Device) blankContext() *Context {
	v, err := DriverVersion()
	return &Context{device: d, streamsBind: err == nil && v.AtLeast(13, 0)}
}

// Open returns the primary context of the device with that ordinal.
func Open(ordinal int) (*Context, error) {
	d, err := GetDevice(ordinal)
	if err != nil {
		return nil, err
	}
	return d.Open()
}

// Open returns the device's primary context, the one that the CUDA runtime and most libraries share.
// Objects made through two Opens of one device work together.
func (d Device) Open() (*Context, error) {
	var raw cu.Context
	if err := cu.DevicePrimaryCtxRetain(&raw, d.raw); err != nil {
		return nil, Wrap("open "+d.String(), err)
	}
	c := d.blankContext()
	c.release = func() error { return cu.DevicePrimaryCtxRelease(d.raw) }
	c.own(raw)
	return c, nil
}

// NewContext creates a context of its own. Most programs want [Device.Open].
func (d Device) NewContext(opts ContextOptions) (*Context, error) {
	const op = "create a context"
	flags, err := opts.flags()
	if err != nil {
		return nil, Wrap(op, err)
	}
	// Creating a context makes it the thread's current one.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	var raw cu.Context
	if err := cu.CtxCreate(&raw, flags, d.raw); err != nil {
		return nil, Wrap(op, err)
	}
	if err := cu.CtxPopCurrent(new(cu.Context)); err != nil {
		return nil, Wrap(op, errors.Join(err, cu.CtxDestroy(raw)))
	}
	c := d.blankContext()
	c.own(raw)
	return c, nil
}

// BorrowContext wraps a context that another library owns. It must outlive the result and all that is made from it.
func BorrowContext(raw cu.Context) (*Context, error) {
	const op = "borrow a context"
	if raw == 0 {
		return nil, Wrap(op, owner.Nil("raw context"))
	}
	var device cu.Device
	if err := cu.In(raw).CtxGetDevice(&device); err != nil {
		return nil, Wrap(op, err)
	}
	d, err := newDevice(device)
	if err != nil {
		return nil, Wrap(op, err)
	}
	c := d.blankContext()
	c.borrow(raw)
	return c, nil
}

func (c *Context) free() error {
	var errs []error
	for _, s := range c.allStreams() {
		errs = append(errs, s.Close(), s.drain()) // only the context's own are still open
	}
	for i := len(c.cleanup) - 1; i >= 0; i-- {
		errs = append(errs, c.cleanup[i]())
	}
	for _, e := range c.events {
		errs = append(errs, c.In().EventDestroy(e))
	}
	if c.release != nil {
		errs = append(errs, c.release())
	} else {
		errs = append(errs, c.destroy())
	}
	return Wrap("close the context", firstError(errs))
}

// firstError keeps the cause: after a fault every step fails in the same way.
func firstError(errs []error) error {
	for _, err := range errs {
		if err != nil {
			return err
		}
	}
	return nil
}

// Device returns the context's GPU.
func (c *Context) Device() Device {
	if c == nil {
		return Device{}
	}
	return c.device
}

// Wait waits for the work that has been queued on the streams made or borrowed through c, closed ones too, but not on
// those of another Open. Cancelling abandons the wait, never the work.
// Afterwards, pools can give the memory of closed buffers back to the device.
func (c *Context) Wait(ctx context.Context) error {
	return c.Call("wait for the context", func(cu.In) error {
		streams := c.allStreams()
		for _, s := range streams {
			if err := s.settle(ctx); err != nil {
				return err
			}
		}
		var errs []error
		for _, s := range streams {
			errs = append(errs, s.takeCallbackError())
		}
		return c.orFault(errors.Join(errs...))
	})
}

// Run gives f a stream that no other call is using, and waits for what f has queued on it. f must not keep or close
// the stream. If ctx has ended, f does not run. If f fails or ctx ends, Run returns at once and the work goes on.
func (c *Context) Run(ctx context.Context, f func(s *Stream) error) error {
	const op = "run on a stream"
	if err := c.hold(); err != nil {
		return Wrap(op, err)
	}
	defer c.ref.Release()
	if f == nil {
		return Wrap(op, errNoFunction)
	}
	if err := ctx.Err(); err != nil {
		return Wrap(op, err)
	}
	return c.run(ctx, f)
}

// maxSpare bounds the streams that are kept for Run.
const maxSpare = 8

func (c *Context) run(ctx context.Context, f func(s *Stream) error) (err error) {
	var s *Stream
	c.mu.Lock()
	if n := len(c.spare); n > 0 {
		s, c.spare = c.spare[n-1], c.spare[:n-1]
	}
	c.mu.Unlock()
	if s == nil {
		if s, err = c.newStream(0, nil, nil); err != nil {
			return Wrap("create a stream", err)
		}
	}
	idle := false
	defer func() {
		c.mu.Lock()
		if idle = idle && len(c.spare) < maxSpare; idle {
			c.spare = append(c.spare, s)
		}
		c.mu.Unlock()
		if !idle {
			err = firstError([]error{err, s.Close()})
		}
	}()
	if err = f(s); err == nil {
		err = s.Wait(ctx)
	}
	idle = err == nil
	return err
}

func (c *Context) allStreams() []*Stream {
	c.mu.Lock()
	defer c.mu.Unlock()
	streams := make([]*Stream, 0, len(c.streams))
	for s := range c.streams {
		streams = append(streams, s)
	}
	return streams
}
