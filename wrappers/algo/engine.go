package algo

import (
	"errors"
	"sync"

	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/core"
	"github.com/cudagen/cudagen/wrappers/owner"
)

// An engine is what the package keeps for one context. Nothing in it is a child of the context, which it would keep
// alive for ever. The context's end frees it all.
type engine struct {
	gpu     *cuda.Context
	context *core.Context
	always  owner.Ref // of the views whose lives the engine looks after

	programs programs
	slots    slots

	// The first build sets these up, so whoever has a program may use them.
	setup  sync.Mutex
	ready  bool
	device device
	pool   *pool // nil if the device has no pools

	preparations sync.Map // *core.Timeline → *preparation
}

// device has what the tuning depends on.
type device struct {
	arch            cuda.Arch
	major           int
	multiprocessors int
	sharedBytes     int // that a block may ask for
}

type engineKey struct{}

// engineOf makes no driver call, so it cannot miss a deadline. The caller keeps gpu alive.
func engineOf(gpu *cuda.Context) *engine {
	c := core.Reveal(gpu).Core
	if known, ok := c.Locals.Load(engineKey{}); ok {
		return known.(*engine)
	}
	e := &engine{gpu: gpu, context: c}
	e.always.Open("algorithms", nil, nil)
	e.always.Untrack()
	e.programs.loaded, e.programs.building = map[string]*program{}, map[string]*build{}
	known, lost := c.Locals.LoadOrStore(engineKey{}, e)
	if !lost {
		c.AtEnd(e.close)
	}
	return known.(*engine)
}

// whileAlive runs f, unless the context has ended.
func (e *engine) whileAlive(f func() error) error {
	if !e.gpu.Ref().RetainIfAlive() {
		return e.gpu.Ref().Err()
	}
	defer e.gpu.Ref().Release()
	return f()
}

func (e *engine) setUp() (err error) {
	e.setup.Lock()
	defer e.setup.Unlock()
	if e.ready {
		return nil
	}
	gpu := e.gpu.Device()
	if e.device, err = describeDevice(gpu); err != nil {
		return err
	}
	if err := e.slots.grow(e); err != nil {
		return err
	}
	pools, err := gpu.Attributes().MemoryPoolsSupported()
	if pools {
		e.pool, err = newPool(e.context)
	}
	e.ready = err == nil
	return err
}

func describeDevice(gpu cuda.Device) (d device, err error) {
	d.arch = gpu.Arch()
	if d.major, _, err = d.arch.Capability(); err != nil {
		return d, err
	}
	if d.major < 7 {
		return d, cuda.Refusal(cuda.ErrNotSupported, "the algorithms need sm_70 or later, and %v is %s", gpu, d.arch)
	}
	if d.multiprocessors, err = gpu.Attributes().MultiprocessorCount(); err != nil {
		return d, err
	}
	d.sharedBytes, err = gpu.Attributes().MaxSharedMemoryPerBlockOptin()
	return d, err
}

func (e *engine) close() error {
	return errors.Join(e.programs.close(), e.pool.close(), e.slots.close(e))
}
