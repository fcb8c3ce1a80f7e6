package mem

import (
	"errors"
	"unsafe"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cuda"
)

// Pinned is the Resource of page-locked host memory. Copies to and from it run in the background at the bus's full
// speed. It is also mapped into every context, so kernels can use it in place.
type Pinned struct {
	// WriteCombined memory is faster for the GPU to read, and very slow for the CPU to.
	WriteCombined bool
}

// AllocPinned returns n elements of pinned, mapped host memory, with undefined contents. See [Buffer.Host].
func AllocPinned[T any](c *cuda.Context, n int) (*Buffer[T], error) {
	return allocIn[T](c, Pinned{}, n)
}

// Allocate implements Resource.
func (p Pinned) Allocate(q cuda.Queue, size int) (Block, error) {
	flags := uint32(cu.MemhostallocPortable | cu.MemhostallocDevicemap)
	if p.WriteCombined {
		flags |= cu.MemhostallocWritecombined
	}
	var host unsafe.Pointer
	if err := q.In().MemHostAlloc(&host, uint64(size), flags); err != nil {
		return Block{}, err
	}
	b := Block{Size: size, Host: unsafe.Slice((*byte)(host), size)}
	if err := q.In().MemHostGetDevicePointer(&b.Address, host, 0); err != nil {
		return Block{}, errors.Join(err, p.Free(q, b))
	}
	return b, nil
}

// Free implements Resource.
func (Pinned) Free(q cuda.Queue, b Block) error {
	return q.In().MemFreeHost(unsafe.Pointer(unsafe.SliceData(b.Host)))
}

// Traits implements Resource.
func (Pinned) Traits() Traits { return Traits{Host: true, Shared: true} }
