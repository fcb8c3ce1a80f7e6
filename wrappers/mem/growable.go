package mem

import (
	"errors"
	"fmt"
	"sync"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/core"
	"github.com/cudagen/cudagen/wrappers/internal/own"
	"github.com/cudagen/cudagen/wrappers/owner"
)

// Growable is device memory that grows in place: nothing is copied, and views, pointers and queued work stay valid.
// A kernel receives it as a pointer.
type Growable[T any] struct {
	_ [0]*T // tells a launch the element type
	operand
	ref      owner.Ref
	object   core.Object
	reserved Block
	granule  int
	capacity int

	mu     sync.Mutex
	length int
	parts  []Block // the mappings, in order
	backed int     // their bytes
}

// NewGrowable returns an empty buffer that can grow to capacity elements. Until it grows it takes only addresses,
// so the capacity may be far more than the device has.
func NewGrowable[T any](c *cuda.Context, capacity int) (g *Growable[T], err error) {
	err = own.Call(c, "create a growable buffer", func(cu.In) error {
		size, err := byteLen[T](capacity)
		if err != nil {
			return err
		}
		block, unit, err := reserveBlock(c, size)
		if err != nil {
			return err
		}
		g = &Growable[T]{reserved: block, granule: unit, capacity: capacity}
		g.object.Init(coreOf(c), nil)
		g.ref.Open("growable buffer", c.Ref(), func() error { return cuda.Wrap("free the growable buffer", g.object.Free(g.free)) })
		v := core.ViewOf(g)
		v.Owner, v.Reach = true, core.ReachMapped
		v.BindMemory(&g.object, &g.ref, block.Address, block.Size, nil)
		return nil
	})
	return g, err
}

func (g *Growable[T]) free() (err error) {
	in := g.object.Context().In()
	for _, part := range g.parts {
		if unmapped := unmap(in, part); err == nil {
			err = unmapped
		}
	}
	if err != nil {
		return err
	}
	return in.MemAddressFree(g.reserved.Address, uint64(g.reserved.Size))
}

// Close frees the buffer after the work that has been queued on it and its views, and does not wait.
// It may be called more than once.
func (g *Growable[T]) Close() error {
	if g == nil {
		return nil
	}
	return g.ref.Close()
}

// Len returns the number of elements.
func (g *Growable[T]) Len() int {
	if g == nil {
		return 0
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.length
}

// Cap returns the number of elements that the buffer can grow to.
func (g *Growable[T]) Cap() int {
	if g == nil {
		return 0
	}
	return g.capacity
}

func (g *Growable[T]) locked(op string, f func() error) error {
	v := core.ViewOf(g)
	if err := v.Hold(); err != nil {
		return cuda.Wrap(op, err)
	}
	defer v.Release()
	g.mu.Lock()
	defer g.mu.Unlock()
	return cuda.Wrap(op, f())
}

// Buffer returns a view of the elements that there are now.
func (g *Growable[T]) Buffer() (b *Buffer[T], err error) {
	err = g.locked("view the growable buffer", func() error {
		b = partOf[T](core.ViewOf(g), 0, g.length*sizeOf[T]())
		return nil
	})
	return b, err
}

// Grow adds n elements with undefined contents, and returns a view of them. If it fails, the buffer is as it was.
// Memory is taken a [Granularity] at a time, so most small steps make no driver call.
func (g *Growable[T]) Grow(n int) (added *Buffer[T], err error) {
	err = g.locked("grow the buffer", func() error {
		if n < 0 || n > g.capacity-g.length {
			return invalid("it has %d of at most %d elements, and cannot grow by %d", g.length, g.capacity, n)
		}
		start, end := g.length*sizeOf[T](), (g.length+n)*sizeOf[T]()
		if end > g.backed {
			part := g.reserved.slice(g.backed, (end+g.granule-1)/g.granule*g.granule)
			c := contextOf(core.ViewOf(g))
			if err := obtain(cuda.Queue{Context: c}, part.Size, func() error { return backBlock(c, part) }); err != nil {
				return fmt.Errorf("%d more bytes: %w", part.Size, err)
			}
			g.parts, g.backed = append(g.parts, part), g.backed+part.Size
		}
		g.length += n
		added = partOf[T](core.ViewOf(g), start, end)
		return nil
	})
	return added, err
}

// backBlock puts new memory behind reserved addresses. Only the mapping keeps it.
func backBlock(c *cuda.Context, b Block) error {
	in, size := c.In(), uint64(b.Size)
	var raw cu.MemGenericAllocationHandle
	if err := in.MemCreate(&raw, size, physicalOn(c.Device()), 0); err != nil {
		return err
	}
	if err := mapPhysical(in, b, raw); err != nil {
		return errors.Join(err, own.Release(raw))
	}
	if err := errors.Join(setBlockAccess(c, b, c.Device(), ReadWrite), own.Release(raw)); err != nil {
		return errors.Join(err, unmap(in, b))
	}
	return nil
}
