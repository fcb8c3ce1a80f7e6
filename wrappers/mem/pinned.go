package mem

import (
	"reflect"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/memop"
)

// Pinned is the Resource of page-locked host memory. Copies to and from it run in the background at the bus's full
// speed. It is also mapped into every context, so kernels can use it in place.
type Pinned struct {
	// WriteCombined memory is faster for the GPU to read, and very slow for the CPU to.
	WriteCombined bool
}

// AllocPinned returns n elements of pinned, mapped host memory, with undefined contents. See [Buffer.Host].
func AllocPinned[T any](c *cuda.Context, n int) (*Buffer[T], error) {
	v, err := allocIn(c, Pinned{}, reflect.TypeFor[T](), n)
	return asBuffer[T](v), err
}

func (p Pinned) flags() uint32 {
	if p.WriteCombined {
		return cu.MemhostallocWritecombined
	}
	return 0
}

// Allocate implements Resource.
func (p Pinned) Allocate(q cuda.Queue, size int) (Block, error) {
	b, err := memop.AllocPinned(deadlineOf(q), coreOf(q.Context).Domain, size, p.flags())
	return Block{b.Address, len(b.Host), b.Host}, err
}

// Free implements Resource.
func (p Pinned) Free(q cuda.Queue, b Block) error {
	return memop.FreePinned(coreOf(q.Context).Domain, memop.HostBlock{Address: b.Address, Host: b.Host}, p.flags())
}

// Traits implements Resource.
func (Pinned) Traits() Traits { return Traits{Host: true, Shared: true} }
