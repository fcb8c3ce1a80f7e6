package mem

import (
	"errors"
	"fmt"
	"reflect"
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
	growable
}

type growable struct {
	operand
	ref      owner.Ref
	object   core.Object
	reserved Block
	granule  int
	capacity int
	element  int // the size of one

	mu     sync.Mutex
	length int
	parts  []Block // the mappings, in order
	backed int     // their bytes
}

// NewGrowable returns an empty buffer that can grow to capacity elements. Until it grows it takes only addresses,
// so the capacity may be far more than the device has.
func NewGrowable[T any](c *cuda.Context, capacity int) (g *Growable[T], err error) {
	untyped, err := newGrowable(c, reflect.TypeFor[T](), capacity)
	return asGrowable[T](untyped), err
}

func newGrowable(c *cuda.Context, t reflect.Type, capacity int) (g *growable, err error) {
	err = own.Call(c, "create a growable buffer", func(cu.In) error {
		size, err := byteLen(t, capacity)
		if err != nil {
			return err
		}
		block, unit, err := reserveBlock(c, size)
		if err != nil {
			return err
		}
		g = &growable{reserved: block, granule: unit, capacity: capacity, element: int(t.Size())}
		g.object.Init(coreOf(c), nil)
		g.ref.Open("growable buffer", c.Ref(), func() error {
			return cuda.Wrap("free the growable buffer", g.object.Free(func() error { return freeGrowable(g) }))
		})
		v := core.ViewOf(g)
		v.Owner, v.Reach = true, core.ReachMapped
		v.BindMemory(&g.object, &g.ref, block.Address, block.Size, nil)
		return nil
	})
	return g, err
}

func freeGrowable(g *growable) (err error) {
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
func (g *Growable[T]) Len() int { return growableLen(g.untyped()) }

func growableLen(g *growable) int {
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

func lockGrowable(g *growable, op string, f func() error) error {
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
	v, err := viewGrowable(g.untyped())
	return asBuffer[T](v), err
}

func viewGrowable(g *growable) (v *core.View, err error) {
	err = lockGrowable(g, "view the growable buffer", func() error {
		v = partOf(core.ViewOf(g), 0, g.length*g.element)
		return nil
	})
	return v, err
}

// Grow adds n elements with undefined contents, and returns a view of them. If it fails, the buffer is as it was.
// Memory is taken a [Granularity] at a time, so most small steps make no driver call.
func (g *Growable[T]) Grow(n int) (added *Buffer[T], err error) {
	v, err := grow(g.untyped(), n)
	return asBuffer[T](v), err
}

func grow(g *growable, n int) (added *core.View, err error) {
	err = lockGrowable(g, "grow the buffer", func() error {
		if n < 0 || n > g.capacity-g.length {
			return invalid("it has %d of at most %d elements, and cannot grow by %d", g.length, g.capacity, n)
		}
		start, end := g.length*g.element, (g.length+n)*g.element
		if end > g.backed {
			part := g.reserved.slice(g.backed, (end+g.granule-1)/g.granule*g.granule)
			c := contextOf(core.ViewOf(g))
			if err := obtain(cuda.Queue{Context: c}, part.Size, func() error { return backBlock(c, part) }); err != nil {
				return fmt.Errorf("%d more bytes: %w", part.Size, err)
			}
			g.parts, g.backed = append(g.parts, part), g.backed+part.Size
		}
		g.length += n
		added = partOf(core.ViewOf(g), start, end)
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
