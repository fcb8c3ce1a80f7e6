package mem

import (
	"reflect"

	"github.com/cudagen/cudagen/wrappers/cuda"
)

// Device is the Resource of plain device memory. The driver takes long to allocate it, so memory that comes and goes
// often belongs in a pool.
type Device struct{}

// Alloc returns n elements of device memory, with undefined contents.
func Alloc[T any](c *cuda.Context, n int) (*Buffer[T], error) {
	v, err := allocIn(c, Device{}, reflect.TypeFor[T](), n)
	return asBuffer[T](v), err
}

// Allocate implements Resource.
func (Device) Allocate(q cuda.Queue, size int) (Block, error) {
	b := Block{Size: size}
	err := obtain(q, size, func() error { return q.In().MemAlloc(&b.Address, uint64(size)) })
	return b, err
}

// Free implements Resource.
func (Device) Free(q cuda.Queue, b Block) error { return coreOf(q.Context).FreeNow(b.Address) }

// Traits implements Resource.
func (Device) Traits() Traits { return Traits{} }
