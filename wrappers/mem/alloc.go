package mem

import (
	"context"
	"errors"
	"fmt"

	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/core"
	"github.com/cudagen/cudagen/wrappers/internal/own"
	"github.com/cudagen/cudagen/wrappers/owner"
)

// An allocation is a buffer that owns its memory, in one piece of the Go heap.
type allocation[T any] struct {
	Buffer[T]
	life     owner.Ref
	object   core.Object
	resource Resource
}

// blankAllocation is a buffer over block, whose life has yet to be opened.
func blankAllocation[T any](c *cuda.Context, traits Traits, place core.Place, block Block) *allocation[T] {
	a := new(allocation[T])
	a.object.Init(coreOf(c), nil)
	v := a.view()
	v.Owner, v.Place = true, place
	if traits.Shared {
		v.Reach = core.ReachAnywhere
	}
	v.BindMemory(&a.object, &a.life, block.Address, block.Size, block.Host)
	return a
}

// newAllocation takes over a block of r. The caller keeps c alive.
func newAllocation[T any](c *cuda.Context, r Resource, traits Traits, place core.Place, block Block) *Buffer[T] {
	a := blankAllocation[T](c, traits, place, block)
	a.resource = r
	switch {
	case block.Size == 0:
		a.life.Open("buffer", c.Ref(), nil)
	case traits.StreamOrdered:
		a.life.Open("buffer", c.Ref(), a.freeInOrder)
	default:
		a.life.Open("buffer", c.Ref(), a.freeAfterWork)
	}
	return &a.Buffer
}

const opFree = "free the buffer"

func (a *allocation[T]) freeAfterWork() error {
	return cuda.Wrap(opFree, a.object.Free(func() error { return a.resource.Free(cuda.Queue{Context: a.Context()}, a.block()) }))
}

func (a *allocation[T]) freeInOrder() error { return cuda.Wrap(opFree, a.object.FreeInOrder(a)) }

// FreeOn implements core.OrderedFree.
func (a *allocation[T]) FreeOn(t *core.Timeline) error {
	return a.resource.Free(cuda.Queue(core.NewQueue(context.Background(), a.Context(), t)), a.block())
}

// AllocFrom returns n elements from a resource, with undefined contents, for the work that is queued from now on.
// If the resource is stream-ordered, the memory comes in the order of s, and work on another stream waits for that.
func AllocFrom[T any](s *cuda.Stream, r Resource, n int) (*Buffer[T], error) {
	b, err := allocOn[T](context.Background(), s, r, n)
	return b, cuda.Wrap("allocate", err)
}

func allocOn[T any](ctx context.Context, s *cuda.Stream, r Resource, n int) (*Buffer[T], error) {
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
	b, err := allocate[T](cuda.Queue(core.NewQueue(ctx, s.Context(), t)), r, traits, n)
	if err != nil {
		return nil, err
	}
	// A user's resource may have queued work that prepares the memory.
	if _, ours := builtInPlace(r); b.Size() > 0 && (traits.StreamOrdered || !ours) {
		t.Born(b.view())
	}
	return b, nil
}

// allocIn allocates from a resource that needs no stream.
func allocIn[T any](c *cuda.Context, r Resource, n int) (b *Buffer[T], err error) {
	err = own.Hold(c, "allocate", func() error {
		b, err = allocate[T](cuda.Queue{Context: c}, r, r.Traits(), n)
		return err
	})
	return b, err
}

func allocate[T any](q cuda.Queue, r Resource, traits Traits, n int) (*Buffer[T], error) {
	size, err := byteLen[T](n)
	if err != nil {
		return nil, err
	}
	if size == 0 {
		return newAllocation[T](q.Context, r, traits, core.OnDevice, Block{}), nil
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
	return newAllocation[T](q.Context, r, traits, place, block), nil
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
