package mem

import (
	"context"
	"fmt"
	"reflect"
	"unsafe"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/owner"
)

// Address is a place in the address space that the GPUs and the process share.
type Address = cu.Deviceptr

// Ptr is the address of a T, for a struct that a kernel reads. It does not keep the memory alive.
type Ptr[T any] uint64

type operand = cuda.Binding

// Buffer is an array of T in memory that a GPU can use. T must hold no Go pointers.
// A kernel receives it as a pointer. Buffer[byte] is the untyped form.
type Buffer[T any] struct {
	_ [0]*T // a launch learns the element type from the first field
	operand
	block Block
	usage *cuda.Usage
	ref   *owner.Ref // nil for a view
}

// Null returns an empty buffer that a kernel of any context receives as a null pointer.
func Null[T any]() *Buffer[T] {
	b := new(Buffer[T])
	cuda.Bind(b, nil, 0)
	return b
}

// Close frees the buffer after the work that has been queued on it, on any stream. For pool memory it returns at once;
// for other memory it waits for that work. If another goroutine's call is using the buffer, that call frees it, and
// waits past any deadline of its own. Closing a view only detaches the view. It may be called more than once.
func (b *Buffer[T]) Close() error {
	switch {
	case b == nil:
		return nil
	case b.ref != nil:
		return b.ref.Close()
	}
	cuda.Detach(b)
	return nil
}

// Len returns the number of elements.
func (b *Buffer[T]) Len() int {
	if b.Size() == 0 {
		return 0
	}
	return b.block.Size / sizeOf[T]()
}

// Size returns the number of bytes.
func (b *Buffer[T]) Size() int {
	if b == nil {
		return 0
	}
	return b.block.Size
}

// Ptr returns the address of the first element. To hand it to another library, name the buffer in [cuda.Stream.Do].
func (b *Buffer[T]) Ptr() Ptr[T] {
	if b == nil {
		return 0
	}
	return Ptr[T](b.block.Address)
}

// Context returns the context that the buffer was made in.
func (b *Buffer[T]) Context() *cuda.Context {
	if b == nil || b.usage == nil {
		return nil
	}
	return b.usage.Context()
}

func (b *Buffer[T]) String() string {
	return fmt.Sprintf("Buffer[%v] of %d at %#x", reflect.TypeFor[T](), b.Len(), uint64(b.Ptr()))
}

// hold keeps the memory alive while f runs.
func (b *Buffer[T]) hold(op string, f func(u *cuda.Usage) error) error {
	u, err := cuda.Hold(b)
	if err != nil {
		return cuda.Wrap(op, err)
	}
	defer u.Release()
	return cuda.Wrap(op, f(u))
}

// Wait waits for the work that has been queued on the buffer, on any stream.
func (b *Buffer[T]) Wait(ctx context.Context) error {
	return b.hold("wait for the buffer", func(u *cuda.Usage) error { return u.Wait(ctx) })
}

// View returns the elements from lo up to hi, as b[lo:hi] would. A view needs no Close, and ends with its buffer.
func (b *Buffer[T]) View(lo, hi int) (v *Buffer[T], err error) {
	err = b.hold("view", func(*cuda.Usage) error {
		if lo < 0 || hi < lo || hi > b.Len() {
			return invalid("[%d:%d] is not inside a buffer of %d elements", lo, hi, b.Len())
		}
		v = view[T](b.usage, b.block.slice(lo*sizeOf[T](), hi*sizeOf[T]()))
		return nil
	})
	return v, err
}

// Bytes returns a view of the buffer's bytes.
func (b *Buffer[T]) Bytes() (*Buffer[byte], error) { return Cast[byte](b) }

// Cast returns a view of b's memory as elements of another type, whose size must divide b's.
func Cast[To, From any](b *Buffer[From]) (v *Buffer[To], err error) {
	err = b.hold("cast", func(*cuda.Usage) error {
		if err := checkBlock[To](b.block); err != nil {
			return err
		}
		v = view[To](b.usage, b.block)
		return nil
	})
	return v, err
}

// checkBlock refuses memory that is not a whole number of aligned elements.
func checkBlock[T any](block Block) error {
	var zero T
	if _, err := byteLen[T](0); err != nil {
		return err
	}
	switch t := reflect.TypeFor[T](); {
	case block.Size < 0 || block.Host != nil && len(block.Host) != block.Size:
		return invalid("a block of %d bytes with a host side of %d is malformed", block.Size, len(block.Host))
	case block.Size%sizeOf[T]() != 0:
		return invalid("%d bytes are not a whole number of %v, which has %d", block.Size, t, sizeOf[T]())
	case uint64(block.Address)%uint64(unsafe.Alignof(zero)) != 0:
		return invalid("the address %#x is not aligned for %v", uint64(block.Address), t)
	}
	return nil
}

func view[T any](u *cuda.Usage, block Block) *Buffer[T] {
	b := &Buffer[T]{block: block, usage: u}
	cuda.Bind(b, u, uint64(block.Address))
	return b
}
