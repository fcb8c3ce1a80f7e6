package mem

import (
	"cmp"
	"context"
	"fmt"
	"reflect"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/core"
)

// Address is a place in the address space that the GPUs and the process share.
type Address = cu.Deviceptr

// Ptr is the address of a T, for a struct that a kernel reads. It does not keep the memory alive, but a launch that has
// one among its arguments finds its buffer, and counts as writing all of that.
type Ptr[T any] uint64

// IsPointer does nothing. With it, p can be passed where raw bindings take a VoidPtr.
func (p Ptr[T]) IsPointer() {}

// PointsTo does nothing. With it, p can be passed where raw bindings take a Ptr to a T.
func (p Ptr[T]) PointsTo(T) {}

type operand = cuda.Binding

// Buffer is an array of T in memory that a GPU can use. T must hold no Go pointers.
// A kernel receives it as a pointer. Buffer[byte] is the untyped form.
//
// Calls on a buffer take effect in the order in which they were made, on any streams.
// Those that only read it, or that use separate views, may run at once.
type Buffer[T any] struct {
	_ [0]*T // tells a launch the element type
	operand
}

// Null returns an empty buffer that a kernel of any context receives as a null pointer.
func Null[T any]() *Buffer[T] { return asBuffer[T](nullView()) }

func nullView() *core.View {
	v := new(core.View)
	v.BindMemory(nil, nil, 0, 0, nil)
	return v
}

// Close frees the buffer after the work that has been queued on it, and does not wait for that work. Only memory that goes
// back to somebody else is waited for: see [Register], [Borrow] and [Adopt]. Closing a view only detaches the view.
// It may be called more than once.
func (b *Buffer[T]) Close() error { return b.view().Close() }

// Len returns the number of elements.
func (b *Buffer[T]) Len() int { return lenIn(b.view(), sizeOf[T]()) }

// Size returns the number of bytes.
func (b *Buffer[T]) Size() int { return sizeIn(b.view()) }

// Ptr returns the address of the first element. To hand it to another library, name the buffer in [cuda.Stream.Do].
func (b *Buffer[T]) Ptr() Ptr[T] { return Ptr[T](publish(b.view())) }

func publish(v *core.View) Address {
	if v == nil {
		return 0
	}
	v.Publish()
	return v.Address()
}

// Context returns the context that the buffer was made in.
func (b *Buffer[T]) Context() *cuda.Context { return contextOf(b.view()) }

func (b *Buffer[T]) String() string { return bufferString(b.view(), reflect.TypeFor[T]()) }

func bufferString(v *core.View, t reflect.Type) string {
	return fmt.Sprintf("Buffer[%v] of %d at %#x", t, lenIn(v, int(t.Size())), uint64(blockOf(v).Address))
}

// Wait waits for the work that has been queued on the buffer's elements, and not for the later work of its streams.
func (b *Buffer[T]) Wait(ctx context.Context) error { return waitFor(ctx, b.view()) }

func waitFor(ctx context.Context, v *core.View) error {
	return cuda.Wrap("wait for the buffer", v.Wait(ctx))
}

// View returns the elements from lo up to hi, as b[lo:hi] would. A view needs no Close, and ends with its buffer.
func (b *Buffer[T]) View(lo, hi int) (*Buffer[T], error) {
	v, err := viewElements(b.view(), sizeOf[T](), lo, hi)
	return asBuffer[T](v), err
}

func viewElements(v *core.View, element, lo, hi int) (*core.View, error) {
	if err := v.Check(); err != nil {
		return nil, cuda.Wrap("view", err)
	}
	if n := lenIn(v, element); lo < 0 || hi < lo || hi > n {
		return nil, cuda.Wrap("view", invalid("[%d:%d] is not inside a buffer of %d elements", lo, hi, n))
	}
	return partOf(v, lo*element, hi*element), nil
}

// ReadOnly returns a view that work only reads, so that work on several streams may use it at once. That is for a kernel
// whose parameter is not known to be const, and for [cuda.Stream.Do]; both must keep to it. A copy or a fill cannot
// write the view.
func (b *Buffer[T]) ReadOnly() *Buffer[T] { return asBuffer[T](restrict(b.view(), core.Read)) }

// Unordered returns a view whose work neither waits for other work on the buffer, nor is waited for by it. That is for
// memory that kernels share on purpose, through atomics or flags. Wait and Close still count that work.
func (b *Buffer[T]) Unordered() *Buffer[T] { return asBuffer[T](restrict(b.view(), core.Unordered)) }

// restrict returns a view of the same memory that is also read-only, for core.Read, or else unordered.
func restrict(v *core.View, to core.Mode) *core.View {
	if v == nil {
		return nil
	}
	same := partOf(v, 0, v.Size())
	if to == core.Read {
		same.ReadOnly = true
	} else {
		same.Unordered = true
	}
	return same
}

// Bytes returns a view of the buffer's bytes.
func (b *Buffer[T]) Bytes() (*Buffer[byte], error) { return castToBytes(b.view()) }

func castToBytes(v *core.View) (*Buffer[byte], error) {
	same, err := cast(v, reflect.TypeFor[byte]())
	return asBuffer[byte](same), err
}

// Cast returns a view of b's memory as elements of another type, whose size must divide b's.
func Cast[To, From any](b *Buffer[From]) (*Buffer[To], error) {
	v, err := cast(b.view(), reflect.TypeFor[To]())
	return asBuffer[To](v), err
}

func cast(v *core.View, to reflect.Type) (*core.View, error) {
	if err := cmp.Or(v.Check(), checkBlock(to, blockOf(v))); err != nil {
		return nil, cuda.Wrap("cast", err)
	}
	return partOf(v, 0, v.Size()), nil
}

// checkBlock refuses memory that is not a whole number of aligned elements.
func checkBlock(t reflect.Type, block Block) error {
	if _, err := byteLen(t, 0); err != nil {
		return err
	}
	switch size := int(t.Size()); {
	case block.Size < 0 || block.Host != nil && len(block.Host) != block.Size:
		return invalid("a block of %d bytes with a host side of %d is malformed", block.Size, len(block.Host))
	case block.Size%size != 0:
		return invalid("%d bytes are not a whole number of %v, which has %d", block.Size, t, size)
	case uint64(block.Address)%uint64(t.Align()) != 0:
		return invalid("the address %#x is not aligned for %v", uint64(block.Address), t)
	}
	return nil
}

// partOf returns a view of the bytes from lo up to hi of another.
func partOf(whole *core.View, lo, hi int) *core.View {
	v := new(core.View)
	v.BindPart(whole, lo, hi)
	return v
}
