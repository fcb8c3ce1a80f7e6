package mem

import (
	"errors"
	"sync"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/core"
	"github.com/cudagen/cudagen/wrappers/internal/own"
	"github.com/cudagen/cudagen/wrappers/owner"
)

// Reservation is a range of addresses with no memory behind them. It lives until it and all its mappings are closed.
type Reservation struct {
	ref     owner.Ref
	object  core.Object // its mappings are its children
	context *cuda.Context
	block   Block
	granule int

	mu    sync.Mutex
	taken map[int]takenRange // by the start of each mapping
}

type takenRange struct {
	end int
	by  *Mapping
}

// Reserve sets aside size bytes of addresses, rounded up to the [Granularity] of c's device. That takes no memory.
func Reserve(c *cuda.Context, size int) (r *Reservation, err error) {
	err = own.Call(c, "reserve addresses", func(cu.In) error {
		block, unit, err := reserveBlock(c, size)
		if err != nil {
			return err
		}
		r = &Reservation{context: c, block: block, granule: unit, taken: map[int]takenRange{}}
		r.object.Init(coreOf(c), nil)
		r.ref.Open("reservation", c.Ref(), func() error { return cuda.Wrap("close the reservation", r.object.Free(r.free)) })
		return nil
	})
	return r, err
}

func (r *Reservation) free() error {
	if len(r.taken) > 0 {
		return nil // a mapping that the driver refused to undo has reported that, and keeps the addresses
	}
	return r.context.In().MemAddressFree(r.block.Address, uint64(r.block.Size))
}

func reserveBlock(c *cuda.Context, size int) (b Block, unit int, err error) {
	if b.Size, unit, err = inGranules(c.Device(), size); err == nil {
		err = c.In().MemAddressReserve(&b.Address, uint64(b.Size), uint64(unit), 0, 0)
	}
	return b, unit, err
}

// Close gives the addresses back once their mappings are closed. It may be called more than once.
func (r *Reservation) Close() error {
	if r == nil {
		return nil
	}
	return r.ref.Close()
}

// Address returns the start of the range.
func (r *Reservation) Address() Address {
	if r == nil {
		return 0
	}
	return r.block.Address
}

// Size returns the number of bytes.
func (r *Reservation) Size() int {
	if r == nil {
		return 0
	}
	return r.block.Size
}

// Map puts physical allocations one after another at an offset, which is a multiple of the [Granularity].
// They may be of any device, and one may appear more than once. The reservation's device can read and write the result.
// If a mapping that was there has been closed, Map waits for its work.
func (r *Reservation) Map(offset int, parts ...*Physical) (*Mapping, error) {
	const op = "map memory"
	if r == nil {
		return nil, cuda.Wrap(op, owner.Nil("reservation"))
	}
	if err := r.ref.Hold(); err != nil {
		return nil, cuda.Wrap(op, err)
	}
	defer r.ref.Release()
	m := &Mapping{reservation: r, offset: offset, gone: make(chan struct{})}
	if err := m.open(parts); err != nil {
		return nil, cuda.Wrap(op, errors.Join(err, m.undo()))
	}
	return m, nil
}

func (r *Reservation) take(m *Mapping, size int) error {
	switch offset := m.offset; {
	case size == 0:
		return invalid("there is no physical memory to map")
	case offset%r.granule != 0:
		return invalid("the offset %d is not a multiple of the granularity, %d", offset, r.granule)
	case offset < 0 || size > r.block.Size-offset:
		return invalid("%d bytes at offset %d are not inside a reservation of %d", size, offset, r.block.Size)
	}
	var waitedFor *Mapping
	for {
		start, other := r.claim(m, size)
		switch {
		case other.by == nil:
			return nil
		case other.by == waitedFor || !other.by.opened.Load() || other.by.ref.IsOpen():
			return invalid("%d bytes at offset %d overlap the mapping from %d to %d", size, m.offset, start, other.end)
		}
		if other.by.ref.RetainIfAlive() { // a graph or another call has it, perhaps for good
			other.by.ref.Release()
		} else {
			<-other.by.gone
		}
		waitedFor = other.by
	}
}

// claim gives m its range, or returns one that is in the way.
func (r *Reservation) claim(m *Mapping, size int) (start int, other takenRange) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for start, other := range r.taken {
		if m.offset < other.end && start < m.offset+size {
			return start, other
		}
	}
	r.taken[m.offset] = takenRange{m.offset + size, m}
	return 0, takenRange{}
}

func (r *Reservation) giveBack(offset int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.taken, offset)
}
