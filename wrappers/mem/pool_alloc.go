package mem

import (
	"errors"
	"unsafe"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/core"
)

func (p *Pool) allocate(q cuda.Queue, size int) (Block, error) {
	if t := timelineOf(q); t != nil && p.private {
		if address, ok := p.stash.Take(t, size); ok {
			return Block{Address: address, Size: size}, nil
		}
	}
	if d := q.Context.Device(); d.Raw() != p.device.Raw() {
		if err := p.checkReach(d); err != nil {
			return Block{}, err
		}
	}
	if err := p.stash.Empty(); err != nil {
		return Block{}, err
	}
	b := Block{Size: size}
	try := inOrder(q, func(in cu.In) error { return in.MemAllocFromPoolAsync(&b.Address, uint64(size), p.raw, q.Stream) })
	if p.maxSize > 0 {
		// At its limit, only the pool's own buffers can make room.
		err := core.Reclaim(deadlineOf(q), func(_ *core.Domain, address Address) bool { return size <= p.maxSize && p.has(address) },
			func() error {
				if err := p.stash.Empty(); err != nil {
					return err
				}
				return try()
			})
		if !errors.Is(err, cuda.ErrOutOfMemory) || size > p.maxSize || deviceHasRoom(q.Context, size) {
			return b, err
		}
	}
	err := core.Allocate(deadlineOf(q), core.Need{Device: p.device.Raw(), Bytes: size}, try)
	return b, err
}

// has reports whether an address is in the pool's memory.
func (p *Pool) has(address Address) bool {
	var pool cu.MemoryPool
	attribute, into := cu.PointerAttributeMempoolHandle, unsafe.Pointer(&pool)
	return core.Brief(func() error { return cu.PointerGetAttributes(1, &attribute, &into, address) }) == nil && pool == p.raw
}

// deviceHasRoom reports whether a pool could grow by size bytes, which it rounds up.
func deviceHasRoom(c *cuda.Context, size int) bool {
	const step = 32 << 20
	var free, total uint64
	return core.Call(func() error { return c.In().MemGetInfo(&free, &total) }) == nil && free >= uint64(size)+step
}

// inOrder returns f as a call at the end of q's stream.
func inOrder(q cuda.Queue, f func(in cu.In) error) func() error {
	return func() error {
		call := func() error { return f(q.OnStream()) }
		if t := timelineOf(q); t != nil {
			return t.Instantly(call)
		}
		return core.Call(call)
	}
}

// freeInOrder queues the free of a pool's memory. stash may be nil.
func freeInOrder(q cuda.Queue, b Block, stash *core.Stash, keep bool) error {
	if t := timelineOf(q); t != nil {
		return t.FreeAsync(b.Address, b.Size, stash, keep)
	}
	return core.Call(func() error { return q.OnStream().MemFreeAsync(b.Address, q.Stream) })
}
