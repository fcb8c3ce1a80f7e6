package mem

import (
	"reflect"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/core"
	"github.com/cudagen/cudagen/wrappers/internal/own"
)

// Borrow wraps n elements of c's device memory that another library owns. Close waits for the work that was queued on
// the buffer, and frees nothing; after it the owner may.
func Borrow[T any](c *cuda.Context, address Address, n int) (*Buffer[T], error) {
	v, err := borrow(c, address, reflect.TypeFor[T](), n)
	return asBuffer[T](v), err
}

func borrow(c *cuda.Context, address Address, t reflect.Type, n int) (*core.View, error) {
	size, err := byteLen(t, n)
	if err != nil {
		return nil, cuda.Wrap("borrow memory", err)
	}
	v, err := wrap(c, t, Block{Address: address, Size: size}, Traits{}, func() error { return nil })
	if err == nil {
		v.Object.Borrowed = true
	}
	return v, err
}

// Adopt makes a buffer of memory that was allocated elsewhere. release runs after Close, once the work on the buffer has
// finished, while c is still alive. If Adopt fails, the memory is still the caller's. Of traits, only Shared counts.
func Adopt[T any](c *cuda.Context, block Block, traits Traits, release func() error) (*Buffer[T], error) {
	v, err := wrap(c, reflect.TypeFor[T](), block, traits, inSection(release))
	return asBuffer[T](v), err
}

// inSection returns f as a call that may enter the driver, or nil for nil.
func inSection(f func() error) func() error {
	if f == nil {
		return nil
	}
	return func() error {
		defer core.Enter().Leave()
		return f()
	}
}

func wrap(c *cuda.Context, t reflect.Type, block Block, traits Traits, release func() error) (v *core.View, err error) {
	err = own.Call(c, "adopt memory", func(in cu.In) error {
		if err := checkBlock(t, block); err != nil {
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
		v = adopt(c, block, traits, place, release)
		return nil
	})
	return v, err
}

// adopt returns a buffer whose Close waits for its work, and then calls release. The caller keeps c alive.
func adopt(c *cuda.Context, block Block, traits Traits, place core.Place, release func() error) *core.View {
	a := blankAllocation(c, traits, place, block)
	a.life.Open("buffer", c.Ref(), func() error { return cuda.Wrap(opFree, a.object.HandBack(release)) })
	return core.ViewOf(a)
}
