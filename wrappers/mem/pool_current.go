package mem

import (
	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cuda"
)

// AllocAsync is [AllocFrom] with the current pool of the stream's device, which is its [DefaultPool] unless another
// library has changed that.
func AllocAsync[T any](s *cuda.Stream, n int) (*Buffer[T], error) {
	return AllocFrom[T](s, currentPool{}, n)
}

type currentPool struct{}

func (currentPool) Allocate(q cuda.Queue, size int) (Block, error) {
	return allocateInOrder(q, q.Context.Device(), size, func(in cu.In, address *Address) error {
		return in.MemAllocAsync(address, uint64(size), q.Stream)
	})
}

func (currentPool) Free(q cuda.Queue, b Block) error { return freeInOrder(q, b, nil, false) }

func (currentPool) Traits() Traits { return Traits{StreamOrdered: true} }
