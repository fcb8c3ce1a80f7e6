package mem

import (
	"errors"
	"sync/atomic"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/core"
	"github.com/cudagen/cudagen/wrappers/internal/own"
	"github.com/cudagen/cudagen/wrappers/owner"
)

// Mapping is physical memory at the addresses of a [Reservation]. Work in any context may use it, as far as
// [Mapping.SetAccess] allows. Two mappings of one allocation do not know of each other's work.
type Mapping struct {
	ref         owner.Ref
	object      core.Object
	view        core.View
	opened      atomic.Bool
	gone        chan struct{} // closed when it has been undone
	reservation *Reservation
	offset      int
	block       Block
	parts       []*Physical // held
	mapped      int         // how many of them
}

func (m *Mapping) open(parts []*Physical) error {
	r, size := m.reservation, 0
	for _, p := range parts {
		if err := p.hold(); err != nil {
			return err
		}
		m.parts = append(m.parts, p)
		size += p.size
	}
	if err := r.take(m, size); err != nil {
		return err
	}
	defer core.Enter().Leave()
	m.block = r.block.slice(m.offset, m.offset+size)
	at := m.block.Address
	for _, p := range parts {
		if err := mapPhysical(r.context.In(), Block{Address: at, Size: p.size}, p.raw); err != nil {
			return err
		}
		m.mapped++
		at += Address(p.size)
	}
	if err := setBlockAccess(r.context, m.block, r.context.Device(), ReadWrite); err != nil {
		return err
	}
	m.object.Init(coreOf(r.context), &r.object)
	m.view.Owner, m.view.Reach = true, core.ReachMapped
	m.view.BindMemory(&m.object, &m.ref, m.block.Address, size, nil)
	m.ref.Open("mapping", &r.ref, func() error { return cuda.Wrap("close the mapping", m.object.Free(m.undo)) })
	m.opened.Store(true)
	return nil
}

// undo takes back as much as open has done.
func (m *Mapping) undo() (err error) {
	defer close(m.gone)
	defer core.Enter().Leave()
	at := m.block.Address
	for _, p := range m.parts[:m.mapped] {
		err = errors.Join(err, unmap(m.reservation.context.In(), Block{Address: at, Size: p.size}))
		at += Address(p.size)
	}
	if m.block.Size > 0 && err == nil {
		m.reservation.giveBack(m.offset)
	}
	for _, p := range m.parts {
		err = errors.Join(err, p.ref.Drop())
	}
	return err
}

func mapPhysical(in cu.In, b Block, raw cu.MemGenericAllocationHandle) error {
	return own.Count(func() error { return in.MemMap(b.Address, uint64(b.Size), 0, raw, 0) })
}

func unmap(in cu.In, b Block) error {
	return own.Count(func() error { return in.MemUnmap(b.Address, uint64(b.Size)) })
}

func setBlockAccess(c *cuda.Context, b Block, d cuda.Device, access Access) error {
	rule, err := access.rule(d)
	if err != nil {
		return err
	}
	return c.In().MemSetAccess(b.Address, uint64(b.Size), rule, 1)
}

// Close unmaps it after the work that has been queued on it, and does not wait. It may be called more than once.
func (m *Mapping) Close() error {
	if m == nil {
		return nil
	}
	return m.ref.Close()
}

func (m *Mapping) call(op string, f func(c *cuda.Context) error) error {
	if m == nil {
		return cuda.Wrap(op, owner.Nil("mapping"))
	}
	if err := m.ref.Hold(); err != nil {
		return cuda.Wrap(op, err)
	}
	defer m.ref.Release()
	defer core.Enter().Leave()
	return cuda.Wrap(op, f(m.reservation.context))
}

// Bytes returns a view of the mapping, which ends with it. [Cast] gives the view a type.
func (m *Mapping) Bytes() (b *Buffer[byte], err error) {
	err = m.call("view the mapping", func(*cuda.Context) error {
		b = asBuffer[byte](partOf(&m.view, 0, m.block.Size))
		return nil
	})
	return b, err
}

// SetAccess sets what a device may do with the mapping. It holds at once, also for work that is already queued.
func (m *Mapping) SetAccess(d cuda.Device, access Access) error {
	return m.call("set the access to the mapping", func(c *cuda.Context) error { return setBlockAccess(c, m.block, d, access) })
}

// Access returns what d may do with the mapping.
func (m *Mapping) Access(d cuda.Device) (Access, error) {
	var flags uint64
	err := m.call("get the access to the mapping", func(c *cuda.Context) error {
		return c.In().MemGetAccess(&flags, placedOn(d), m.block.Address)
	})
	return Access(flags), err
}
