package cuda

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/internal/core"
	"github.com/cudagen/cudagen/wrappers/owner"
)

// Context is a device's address space, with the streams, memory and modules in it.
// It is freed once it and all of those are closed, after the work on its streams.
type Context struct {
	contextHandle
	hiddenContext
	core    *core.Context
	device  Device
	release func() error // in place of cuCtxDestroy

	mu    sync.Mutex
	spare []*Stream // idle ones, for Run
}

// wrap takes raw over if it succeeds.
func (d Device) wrap(raw cu.Context, open func(*Context, cu.Context), release func() error) (_ *Context, err error) {
	c := &Context{device: d, release: release}
	c.core, err = core.NewContext(c, raw, d.raw)
	if err != nil {
		return nil, err
	}
	c.hiddenContext = core.Hide(contextParts{c.core, c.run, c.capturedStream})
	open(c, raw)
	return c, nil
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
	defer core.Enter().Leave()
	op := "open " + d.String()
	var raw cu.Context
	if err := cu.DevicePrimaryCtxRetain(&raw, d.raw); err != nil {
		return nil, Wrap(op, err)
	}
	release := func() error { return cu.DevicePrimaryCtxRelease(d.raw) }
	c, err := d.wrap(raw, (*Context).own, release)
	if err != nil {
		return nil, Wrap(op, errors.Join(err, release()))
	}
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
	defer core.Enter().Leave()
	var raw cu.Context
	if err := cu.CtxCreate(&raw, flags, d.raw); err != nil {
		return nil, Wrap(op, err)
	}
	if err := cu.CtxPopCurrent(new(cu.Context)); err != nil {
		return nil, Wrap(op, errors.Join(err, cu.CtxDestroy(raw)))
	}
	c, err := d.wrap(raw, (*Context).own, nil)
	if err != nil {
		return nil, Wrap(op, errors.Join(err, cu.CtxDestroy(raw)))
	}
	return c, nil
}

// BorrowContext wraps a context that another library owns. It must outlive the result and all that is made from it.
func BorrowContext(raw cu.Context) (*Context, error) {
	const op = "borrow a context"
	if raw == 0 {
		return nil, Wrap(op, owner.Nil("raw context"))
	}
	defer core.Enter().Leave()
	var device cu.Device
	if err := cu.In(raw).CtxGetDevice(&device); err != nil {
		return nil, Wrap(op, err)
	}
	d, err := newDevice(device)
	if err != nil {
		return nil, Wrap(op, err)
	}
	c, err := d.wrap(raw, (*Context).borrow, nil)
	return c, Wrap(op, err)
}

func (c *Context) free() (err error) {
	for _, s := range c.spare {
		err = cmp.Or(err, s.Close())
	}
	release := c.release
	if release == nil {
		release = c.destroy
	}
	// The first error is the cause: after a fault every step fails in the same way.
	return Wrap("close the context", cmp.Or(err, c.core.End(release)))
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
// Afterwards, the buffers that were closed have been freed, and pools can give their memory back to the device.
// It also reports, once, a free that failed in the background and a callback that panicked.
func (c *Context) Wait(ctx context.Context) error {
	const op = "wait for the context"
	if err := c.hold(); err != nil {
		return Wrap(op, err)
	}
	defer c.ref.ReleaseLater()
	return Wrap(op, c.core.Wait(ctx))
}

// Run gives f a stream that no other call is using, and waits for what f has queued on it. f must not keep or close
// the stream. If ctx has ended, f does not run. If f fails or ctx ends, Run returns at once and the work goes on.
// While 256 calls have left work behind in that way, a further one waits before it runs f.
func (c *Context) Run(ctx context.Context, f func(s *Stream) error) error {
	const op = "run on a stream"
	if err := c.hold(); err != nil {
		return Wrap(op, err)
	}
	defer c.ref.ReleaseLater()
	if f == nil {
		return Wrap(op, owner.ErrNoFunction)
	}
	if err := ctx.Err(); err != nil {
		return Wrap(op, err)
	}
	if err := c.core.AwaitBacklog(ctx); err != nil {
		return Wrap(op, err)
	}
	return c.runOr(ctx, f, (*core.Timeline).Abandon)
}

// maxSpare bounds the streams that are kept for Run.
const maxSpare = 8

// run works in a context that is closed, if the caller keeps it alive.
func (c *Context) run(ctx context.Context, f func(s *Stream) error) error {
	return c.runOr(ctx, f, func(*core.Timeline) {})
}

// runOr gives abandon the stream, unless its work is known to have finished.
func (c *Context) runOr(ctx context.Context, f func(s *Stream) error, abandon func(*core.Timeline)) (err error) {
	s, err := c.takeStream(ctx)
	if err != nil {
		return Wrap("create a stream", err)
	}
	idle := false
	defer func() {
		if !idle {
			abandon(s.timeline)
		}
		if !idle || !c.keepStream(s) {
			err = cmp.Or(err, s.Close())
		}
	}()
	if err = f(s); err == nil {
		err = s.Wait(ctx)
	}
	idle = err == nil
	return err
}

func (c *Context) takeStream(ctx context.Context) (*Stream, error) {
	c.mu.Lock()
	if n := len(c.spare); n > 0 {
		s := c.spare[n-1]
		c.spare = c.spare[:n-1]
		c.mu.Unlock()
		return s, nil
	}
	c.mu.Unlock()
	// The driver sometimes makes a new stream wait for the GPU. Until it is handed over, it keeps the context alive.
	c.ref.Retain()
	s, err := core.Await(ctx, func() (*Stream, error) {
		s, err := c.newStream(0, nil)
		if err != nil {
			c.ref.Release()
		}
		return s, err
	}, func(s *Stream) {
		_ = s.Close() // it has had no work
		c.ref.Release()
	})
	if err == nil {
		c.ref.Release()
	}
	return s, err
}

func (c *Context) keepStream(s *Stream) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.spare) == maxSpare {
		return false
	}
	c.spare = append(c.spare, s)
	return true
}
