package mem

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/core"
	"github.com/cudagen/cudagen/wrappers/internal/own"
	"github.com/cudagen/cudagen/wrappers/owner"
)

// An allocation is a buffer that owns its memory, in one piece of the Go heap.
type allocation struct {
	operand
	life     owner.Ref
	object   core.Object
	resource Resource
}

// blankAllocation is a buffer over block, whose life has yet to be opened.
func blankAllocation(c *cuda.Context, traits Traits, place core.Place, block Block) *allocation {
	a := new(allocation)
	a.object.Init(coreOf(c), nil)
	v := core.ViewOf(a)
	v.Owner, v.Place = true, place
	if traits.Shared {
		v.Reach = core.ReachAnywhere
	}
	v.BindMemory(&a.object, &a.life, block.Address, block.Size, block.Host)
	return a
}

// newAllocation takes over a block of r. The caller keeps c alive.
func newAllocation(c *cuda.Context, r Resource, traits Traits, place core.Place, block Block) *core.View {
	a := blankAllocation(c, traits, place, block)
	a.resource = r
	switch {
	case block.Size == 0:
		a.life.Open("buffer", c.Ref(), nil)
	case traits.StreamOrdered:
		a.life.Open("buffer", c.Ref(), a.freeInOrder)
	default:
		a.life.Open("buffer", c.Ref(), a.freeAfterWork)
	}
	return core.ViewOf(a)
}

const opFree = "free the buffer"

func (a *allocation) freeAfterWork() error {
	v := core.ViewOf(a)
	free := func() error { return a.resource.Free(cuda.Queue{Context: contextOf(v)}, blockOf(v)) }
	return cuda.Wrap(opFree, a.object.Free(free))
}

func (a *allocation) freeInOrder() error { return cuda.Wrap(opFree, a.object.FreeInOrder(a)) }

// FreeOn implements core.OrderedFree.
func (a *allocation) FreeOn(t *core.Timeline) error {
	v := core.ViewOf(a)
	return a.resource.Free(cuda.Queue(core.NewQueue(context.Background(), contextOf(v), t)), blockOf(v))
}

// AllocFrom returns n elements from a resource, with undefined contents, for the work that is queued from now on.
// If the resource is stream-ordered, the memory comes in the order of s, and work on another stream waits for that.
func AllocFrom[T any](s *cuda.Stream, r Resource, n int) (*Buffer[T], error) {
	v, err := allocFrom(s, r, reflect.TypeFor[T](), n)
	return asBuffer[T](v), err
}

func allocFrom(s *cuda.Stream, r Resource, element reflect.Type, n int) (*core.View, error) {
	v, err := allocOn(context.Background(), s, r, element, n)
	return v, cuda.Wrap("allocate", err)
}

func allocOn(ctx context.Context, s *cuda.Stream, r Resource, element reflect.Type, n int) (*core.View, error) {
	t := core.Reveal(s)
	stream, err := t.Hold()
	if err != nil {
		return nil, err
	}
	defer stream.Release()
	if r == nil {
		return nil, owner.Nil("resource")
	}
	traits := r.Traits()
	if traits.StreamOrdered {
		if err := refuseCapture(ctx, t, capturedAllocation); err != nil {
			return nil, err
		}
		t.BeforeAllocation()
	}
	v, err := allocate(cuda.Queue(core.NewQueue(ctx, s.Context(), t)), r, traits, element, n)
	if err != nil {
		return nil, err
	}
	// A user's resource may have queued work that prepares the memory.
	if _, ours := builtInPlace(r); v.Size() > 0 && (traits.StreamOrdered || !ours) {
		t.Born(v)
	}
	return v, nil
}

// allocIn allocates from a resource that needs no stream.
func allocIn(c *cuda.Context, r Resource, element reflect.Type, n int) (v *core.View, err error) {
	err = own.Hold(c, "allocate", func() error {
		v, err = allocate(cuda.Queue{Context: c}, r, r.Traits(), element, n)
		return err
	})
	return v, err
}

func allocate(q cuda.Queue, r Resource, traits Traits, element reflect.Type, n int) (*core.View, error) {
	size, err := byteLen(element, n)
	if err != nil {
		return nil, err
	}
	if size == 0 {
		return newAllocation(q.Context, r, traits, core.OnDevice, Block{}), nil
	}
	block, err := r.Allocate(q, size)
	if err != nil {
		return nil, fmt.Errorf("%d bytes: %w", size, err)
	}
	if block.Size != size || block.Host != nil && len(block.Host) != size {
		return nil, errors.Join(invalid("the resource returned %d bytes for %d", block.Size, size), r.Free(q, block))
	}
	place, ours := builtInPlace(r)
	if !ours && block.Host != nil {
		if place, err = askPlace(q.In(), block.Address); err != nil {
			return nil, errors.Join(err, r.Free(q, block))
		}
	}
	return newAllocation(q.Context, r, traits, place, block), nil
}

// builtInPlace returns where the memory of one of this package's resources is.
func builtInPlace(r Resource) (place core.Place, ok bool) {
	switch r := r.(type) {
	case *Pool, currentPool, Device:
		return core.OnDevice, true
	case Pinned:
		return core.Pinned, true
	case Managed:
		return core.Managed, true
	case *Meter:
		return builtInPlace(r.from)
	}
	return core.OnDevice, false
}

// obtain has f take memory from the driver. Before that fails for lack of it, whatever has been closed is freed.
func obtain(q cuda.Queue, size int, f func() error) error {
	need := core.Need{Device: q.Context.Device().Raw(), Bytes: size}
	return core.Allocate(deadlineOf(q), need, func() error { return core.Call(f) })
}

func deadlineOf(q cuda.Queue) context.Context { return core.Queue[*cuda.Context](q).Deadline() }

// timelineOf returns nil for a queue that has no stream, or that a user has made.
func timelineOf(q cuda.Queue) *core.Timeline { return core.Queue[*cuda.Context](q).Timeline() }
