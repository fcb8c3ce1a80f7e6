package mem

import (
	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/core"
)

// AllocAsync is [AllocFrom] with the current pool of the stream's device, which is its [DefaultPool] unless another
// library has changed that.
func AllocAsync[T any](s *cuda.Stream, n int) (*Buffer[T], error) {
	return AllocFrom[T](s, currentPool{}, n)
}

type currentPool struct{}

func (currentPool) Allocate(q cuda.Queue, size int) (Block, error) {
	b, need := Block{Size: size}, core.Need{Device: q.Context.Device().Raw(), Bytes: size}
	err := core.Allocate(deadlineOf(q), need, inOrder(q, func(in cu.In) error {
		return in.MemAllocAsync(&b.Address, uint64(size), q.Stream)
	}))
	return b, err
}

func (currentPool) Free(q cuda.Queue, b Block) error { return freeInOrder(q, b, nil, false) }

func (currentPool) Traits() Traits { return Traits{StreamOrdered: true} }
