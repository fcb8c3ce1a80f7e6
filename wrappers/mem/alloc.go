package mem

import (
	"errors"
	"fmt"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/owner"
)

// An allocation is a buffer that owns its memory, in one piece of the Go heap.
type allocation[T any] struct {
	Buffer[T]
	life     owner.Ref
	work     cuda.Usage
	resource Resource
	ordered  bool
}

// newAllocation takes over block. The caller keeps c alive.
func newAllocation[T any](c *cuda.Context, r Resource, traits Traits, block Block) *Buffer[T] {
	a := &allocation[T]{resource: r, ordered: traits.StreamOrdered}
	a.block, a.usage, a.ref = block, &a.work, &a.life
	a.work.Init(c, &a.life, traits.Shared)
	a.life.Open("buffer", c.Ref(), a.free)
	cuda.Bind(&a.Buffer, &a.work, uint64(block.Address))
	return &a.Buffer
}

func (a *allocation[T]) free() error {
	var err error
	switch {
	case a.resource == nil:
	case a.ordered:
		err = a.work.FreeAsync(func(q cuda.Queue) error { return a.resource.Free(q, a.block) })
	default:
		err = a.work.Free(func() error { return a.resource.Free(cuda.Queue{Context: a.work.Context()}, a.block) })
	}
	return cuda.Wrap("free the buffer", err)
}

// AllocFrom returns n elements from a resource, with undefined contents. Work queued on s from now on may use them.
// If the resource is stream-ordered, another stream must first be ordered after s.
func AllocFrom[T any](s *cuda.Stream, r Resource, n int) (*Buffer[T], error) {
	var w cuda.Work
	if err := w.Begin(s); err != nil {
		return nil, cuda.Wrap("allocate", err)
	}
	defer w.End()
	b, err := allocate[T](w.Queue(), r, n)
	if err == nil {
		_, err = w.Use(b) // the allocation itself is work that the free must follow
	}
	return b, cuda.Wrap("allocate", err)
}

// allocIn allocates from a resource that needs no stream.
func allocIn[T any](c *cuda.Context, r Resource, n int) (b *Buffer[T], err error) {
	err = c.Call("allocate", func(cu.In) error {
		b, err = allocate[T](cuda.Queue{Context: c}, r, n)
		return err
	})
	return b, err
}

func allocate[T any](q cuda.Queue, r Resource, n int) (*Buffer[T], error) {
	size, err := byteLen[T](n)
	if err != nil {
		return nil, err
	}
	if r == nil {
		return nil, owner.Nil("resource")
	}
	traits := r.Traits()
	if traits.StreamOrdered {
		if err := refuseCapture(q, capturedAllocation); err != nil {
			return nil, err
		}
	}
	if size == 0 {
		return newAllocation[T](q.Context, nil, traits, Block{}), nil
	}
	block, err := r.Allocate(q, size)
	if err != nil {
		return nil, fmt.Errorf("%d bytes: %w", size, err)
	}
	if block.Size != size || block.Host != nil && len(block.Host) != size {
		return nil, errors.Join(invalid("the resource returned %d bytes for %d", block.Size, size), r.Free(q, block))
	}
	return newAllocation[T](q.Context, r, traits, block), nil
}
