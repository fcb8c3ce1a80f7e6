package mem

import (
	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cuda"
)

// A releaser stands in for the resource of memory that was allocated elsewhere.
type releaser func() error

func (releaser) Allocate(cuda.Queue, int) (Block, error) { return Block{}, cuda.ErrNotSupported }
func (r releaser) Free(cuda.Queue, Block) error          { return r() }
func (releaser) Traits() Traits                          { return Traits{} }

// Borrow wraps n elements of c's device memory that another library owns. Close waits for the work that was queued on
// the buffer, and frees nothing; after it the owner may.
func Borrow[T any](c *cuda.Context, address Address, n int) (*Buffer[T], error) {
	size, err := byteLen[T](n)
	if err != nil {
		return nil, cuda.Wrap("borrow memory", err)
	}
	return Adopt[T](c, Block{Address: address, Size: size}, Traits{}, func() error { return nil })
}

// Adopt makes a buffer of memory that was allocated elsewhere. release runs after Close, once the work on the buffer has
// finished, while c is still alive. If Adopt fails, the memory is still the caller's. Of traits, only Shared counts.
func Adopt[T any](c *cuda.Context, block Block, traits Traits, release func() error) (b *Buffer[T], err error) {
	err = c.Call("adopt memory", func(cu.In) error {
		if err := checkBlock[T](block); err != nil {
			return err
		}
		if release == nil || block.Address == 0 && block.Size > 0 {
			return invalid("it needs an address and a function that releases it")
		}
		b = newAllocation[T](c, releaser(release), Traits{Shared: traits.Shared}, block)
		return nil
	})
	return b, err
}

// Within returns a view of memory that is part of another object, such as a module's variable, and ends with it.
func Within[T any](object cuda.Operand, block Block) (*Buffer[T], error) {
	u, err := cuda.Hold(object)
	if err != nil {
		return nil, err
	}
	defer u.Release()
	if err := checkBlock[T](block); err != nil {
		return nil, err
	}
	return view[T](u, block), nil
}
