package mem

import (
	"errors"
	"fmt"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/core"
	"github.com/cudagen/cudagen/wrappers/owner"
)

// Pool is the Resource of device memory that is allocated and freed in a stream's order, and reused. Neither waits for
// the GPU. A pool serves every context of its device, and lives until it and all its buffers are closed.
type Pool struct {
	poolHandle
	device  cuda.Device
	release func() error // in place of cuMemPoolDestroy
	stash   core.Stash
	maxSize int
	private bool // nobody else allocates from it or reads its counts
}

// PoolOptions configure a new pool. The zero value is the driver's default.
type PoolOptions struct {
	// MaxSize, unless 0, bounds the bytes that the pool takes from the device. The driver rounds it up, to 32 MiB on an
	// H100; a [Meter] is exact. It needs a CUDA 12.2 driver.
	MaxSize int
	// ReleaseThreshold is as for [Pool.SetReleaseThreshold].
	ReleaseThreshold int
	// Reuse is as for [Pool.SetReuse].
	Reuse ReusePolicy
	// Shareable lets package ipc share the pool and its buffers.
	Shareable bool
}

// NewPool creates a pool on a device.
func NewPool(d cuda.Device, opts PoolOptions) (*Pool, error) {
	const op = "create a pool"
	props, err := opts.properties(d)
	if err != nil {
		return nil, cuda.Wrap(op, err)
	}
	defer core.Enter().Leave()
	var raw cu.MemoryPool
	if err := cu.MemPoolCreate(&raw, props); err != nil {
		return nil, cuda.Wrap(op, err)
	}
	p := &Pool{device: d, maxSize: opts.MaxSize, private: !opts.Shareable}
	p.own(raw)
	if opts.ReleaseThreshold != 0 {
		err = p.SetReleaseThreshold(opts.ReleaseThreshold)
	}
	if err == nil && opts.Reuse != (ReusePolicy{}) {
		err = p.SetReuse(opts.Reuse)
	}
	if err != nil {
		return nil, cuda.Wrap(op, errors.Join(err, p.Close()))
	}
	return p, nil
}

func (o PoolOptions) properties(d cuda.Device) (*cu.MemPoolProps, error) {
	if err := requirePools(d); err != nil {
		return nil, err
	}
	if o.MaxSize < 0 {
		return nil, invalid("the maximum size %d is negative", o.MaxSize)
	}
	if o.MaxSize > 0 {
		v, err := cuda.DriverVersion()
		if err != nil {
			return nil, err
		}
		if !v.AtLeast(12, 2) {
			return nil, cuda.Refusal(cuda.ErrNotSupported, "a maximum size needs a CUDA 12.2 driver, and this one is %v; a Meter works on any", v)
		}
	}
	props := &cu.MemPoolProps{AllocType: cu.MemAllocationTypePinned, Location: *placedOn(d), MaxSize: uint64(o.MaxSize)}
	if !o.Shareable {
		return props, nil
	}
	props.HandleTypes = cu.MemHandleTypePosixFileDescriptor
	return props, d.Require("sharing a pool by a file descriptor", func(a cuda.DeviceAttributes) (bool, error) {
		types, err := a.MempoolSupportedHandleTypes()
		return types&int(props.HandleTypes) != 0, err
	})
}

func requirePools(d cuda.Device) error {
	if err := checkMadeDevice(d); err != nil {
		return err
	}
	return d.Require("memory pools", cuda.DeviceAttributes.MemoryPoolsSupported)
}

// DefaultPool returns the pool that a device always has. Its settings and statistics are shared with every library in
// the process. Close only detaches it.
func DefaultPool(d cuda.Device) (*Pool, error) {
	defer core.Enter().Leave()
	var raw cu.MemoryPool
	err := requirePools(d)
	if err == nil {
		err = cu.DeviceGetDefaultMemPool(&raw, d.Raw())
	}
	if err != nil {
		return nil, cuda.Wrap("get the default pool", err)
	}
	p := &Pool{device: d}
	p.borrow(raw)
	return p, nil
}

// AdoptPool wraps a pool of device d that was made elsewhere. The result never destroys it: once it and its buffers are
// closed, release runs, unless it is nil.
func AdoptPool(d cuda.Device, raw cu.MemoryPool, release func() error) (*Pool, error) {
	err := checkMadeDevice(d)
	if raw == 0 {
		err = owner.Nil("raw pool")
	}
	if err != nil {
		return nil, cuda.Wrap("adopt a pool", err)
	}
	p := &Pool{device: d, release: release}
	p.borrow(raw)
	return p, nil
}

func (p *Pool) free() error {
	const op = "close the pool"
	err := p.stash.Close() // the driver keeps a pool until its memory is back
	return cuda.Wrap(op, errors.Join(err, core.Detach(func() error {
		if p.release != nil {
			return p.release()
		}
		return p.destroy(0)
	})))
}

// Device returns the GPU whose memory the pool hands out.
func (p *Pool) Device() cuda.Device {
	if p == nil {
		return cuda.Device{}
	}
	return p.device
}

// Allocate implements Resource. The block holds the pool until Free.
func (p *Pool) Allocate(q cuda.Queue, size int) (Block, error) {
	if err := p.hold(); err != nil {
		return Block{}, err
	}
	b, err := p.allocate(q, size)
	if err == nil {
		return b, nil
	}
	if p.release != nil && !errors.Is(err, cuda.ErrOutOfMemory) {
		err = fmt.Errorf("%w (a pool that came from another process cannot allocate)", err)
	}
	p.ref.Release()
	return Block{}, err
}

func (p *Pool) checkReach(d cuda.Device) error {
	access, err := p.Access(d)
	if err == nil && access == NoAccess {
		return fmt.Errorf("%w: the pool is on %v and the stream on %v; see Pool.SetAccess", cuda.ErrWrongContext, p.device, d)
	}
	return err
}

// Free implements Resource.
func (p *Pool) Free(q cuda.Queue, b Block) error {
	if p == nil {
		return owner.Nil("pool")
	}
	err := freeInOrder(q, b, &p.stash, p.private && !p.exposed.Load())
	if dropped := p.ref.Drop(); dropped != nil {
		return errors.Join(err, dropped)
	}
	return err
}

// Traits implements Resource.
func (p *Pool) Traits() Traits { return Traits{StreamOrdered: true} }
