package mem

import "github.com/cudagen/cudagen/wrappers/cuda"

// AllocAsync is [AllocFrom] with the current pool of the stream's device, which is its [DefaultPool] unless another
// library has changed that.
func AllocAsync[T any](s *cuda.Stream, n int) (*Buffer[T], error) {
	return AllocFrom[T](s, currentPool{}, n)
}

type currentPool struct{}

func (currentPool) Allocate(q cuda.Queue, size int) (Block, error) {
	b := Block{Size: size}
	err := q.OnStream().MemAllocAsync(&b.Address, uint64(size), q.Stream)
	return b, err
}

func (currentPool) Free(q cuda.Queue, b Block) error {
	return q.OnStream().MemFreeAsync(b.Address, q.Stream)
}
func (currentPool) Traits() Traits { return Traits{StreamOrdered: true} }
