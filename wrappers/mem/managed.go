package mem

import (
	"unsafe"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cuda"
)

// Managed is the Resource of memory whose pages move to whichever processor uses them. On a device without
// ConcurrentManagedAccess, as on Windows, the CPU must not touch it while any kernel runs.
type Managed struct{}

// AllocManaged returns n elements of managed memory, with undefined contents. See [Buffer.Host].
func AllocManaged[T any](c *cuda.Context, n int) (*Buffer[T], error) {
	return allocIn[T](c, Managed{}, n)
}

// Allocate implements Resource.
func (Managed) Allocate(q cuda.Queue, size int) (Block, error) {
	b := Block{Size: size}
	if err := q.In().MemAllocManaged(&b.Address, uint64(size), uint32(cu.MemAttachGlobal)); err != nil {
		return Block{}, err
	}
	b.Host = unsafe.Slice(*(**byte)(unsafe.Pointer(&b.Address)), size) // one address serves both sides
	return b, nil
}

// Free implements Resource.
func (Managed) Free(q cuda.Queue, b Block) error { return q.In().MemFree(b.Address) }

// Traits implements Resource.
func (Managed) Traits() Traits { return Traits{Host: true, Shared: true} }
