package mem

import (
	"reflect"

	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/memop"
)

// Managed is the Resource of memory whose pages move to whichever processor uses them. On a device without
// ConcurrentManagedAccess, as on Windows, the CPU must not touch it while any kernel runs.
type Managed struct{}

// AllocManaged returns n elements of managed memory, with undefined contents. See [Buffer.Host].
func AllocManaged[T any](c *cuda.Context, n int) (*Buffer[T], error) {
	v, err := allocIn(c, Managed{}, reflect.TypeFor[T](), n)
	return asBuffer[T](v), err
}

// Allocate implements Resource.
func (Managed) Allocate(q cuda.Queue, size int) (Block, error) {
	b, err := memop.AllocManaged(deadlineOf(q), coreOf(q.Context).Domain, size)
	return Block{b.Address, len(b.Host), b.Host}, err
}

// Free implements Resource.
func (Managed) Free(q cuda.Queue, b Block) error {
	return memop.FreeManaged(coreOf(q.Context).Domain, memop.HostBlock{Address: b.Address, Host: b.Host})
}

// Traits implements Resource.
func (Managed) Traits() Traits { return Traits{Host: true, Shared: true} }
