package mem

import (
	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/core"
	"github.com/cudagen/cudagen/wrappers/internal/own"
)

// Borrow wraps n elements of c's device memory that another library owns. Close waits for the work that was queued on
// the buffer, and frees nothing; after it the owner may.
func Borrow[T any](c *cuda.Context, address Address, n int) (*Buffer[T], error) {
	size, err := byteLen[T](n)
	if err != nil {
		return nil, cuda.Wrap("borrow memory", err)
	}
	b, err := wrap[T](c, Block{Address: address, Size: size}, Traits{}, func() error { return nil })
	if err == nil {
		b.view().Object.Borrowed = true
	}
	return b, err
}

// Adopt makes a buffer of memory that was allocated elsewhere. release runs after Close, once the work on the buffer has
// finished, while c is still alive. If Adopt fails, the memory is still the caller's. Of traits, only Shared counts.
func Adopt[T any](c *cuda.Context, block Block, traits Traits, release func() error) (*Buffer[T], error) {
	if release == nil {
		return wrap[T](c, block, traits, nil)
	}
	return wrap[T](c, block, traits, func() error {
		defer core.Enter().Leave()
		return release()
	})
}

func wrap[T any](c *cuda.Context, block Block, traits Traits, release func() error) (b *Buffer[T], err error) {
	err = own.Call(c, "adopt memory", func(in cu.In) error {
		if err := checkBlock[T](block); err != nil {
			return err
		}
		if release == nil || block.Address == 0 && block.Size > 0 {
			return invalid("it needs an address and a function that releases it")
		}
		place := core.OnDevice
		if block.Size > 0 {
			if place, err = askPlace(in, block.Address); err != nil {
				return err
			}
		}
		b = adopt[T](c, block, traits, place, release)
		return nil
	})
	return b, err
}

// adopt returns a buffer whose Close waits for its work, and then calls release. The caller keeps c alive.
func adopt[T any](c *cuda.Context, block Block, traits Traits, place core.Place, release func() error) *Buffer[T] {
	a := blankAllocation[T](c, traits, place, block)
	a.life.Open("buffer", c.Ref(), func() error { return cuda.Wrap(opFree, a.object.HandBack(release)) })
	return &a.Buffer
}
