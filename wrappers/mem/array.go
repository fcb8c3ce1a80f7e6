package mem

import (
	"context"
	"reflect"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/core"
	"github.com/cudagen/cudagen/wrappers/internal/memop"
	"github.com/cudagen/cudagen/wrappers/internal/own"
	"github.com/cudagen/cudagen/wrappers/internal/staging"
	"github.com/cudagen/cudagen/wrappers/owner"
)

// Array is device memory in the texture hardware's own layout. Kernels reach it through a [Texture] or a [Surface].
// T is a float32, a [Float16], an integer of up to 32 bits, or an array or struct of 2 or 4 of one of those.
type Array[T any] struct {
	_ struct{ _ [0]*T } // nested, since a launch takes a leading [0]*T for a pointer to T
	array
}

type array struct {
	shaped
	store *arrayStore
}

// An arrayStore is what an array and its views share.
type arrayStore struct {
	ref     owner.Ref
	object  core.Object
	extent  Extent
	texel   texel
	options ArrayOptions
}

// ArrayOptions say what an array is for. The zero value is a plain array for textures.
type ArrayOptions struct {
	Surface bool // kernels may also write it, through a Surface
	Layered bool // Depth counts separate layers, of one dimension if Height is 0
	Cubemap bool // Depth counts square faces: 6, or a multiple of 6 if Layered
	Gather  bool // tex2Dgather may read it; it has two dimensions
}

// NewArray returns an array with undefined contents. It has one dimension if Height and Depth are 0, and two if Depth is.
func NewArray[T any](c *cuda.Context, e Extent, opts ArrayOptions) (a *Array[T], err error) {
	untyped, err := newArray(c, reflect.TypeFor[T](), e, opts)
	return asArray[T](untyped), err
}

func newArray(c *cuda.Context, t reflect.Type, e Extent, opts ArrayOptions) (a *array, err error) {
	err = own.Hold(c, "create an array", func() error {
		desc, err := describeArray(c.Device(), t, e, opts)
		size := e.Len() * int(t.Size())
		if err == nil {
			err = coreOf(c).MakeRoom()
		}
		var raw cu.Array
		if err == nil {
			err = obtain(cuda.Queue{Context: c}, size, func() error { return c.In().Array3DCreate(&raw, &desc) })
		}
		if err != nil {
			return err
		}
		a = blankArray(c, raw, desc, t)
		a.store.own(c.Ref(), size, func() error { return c.In().ArrayDestroy(raw) })
		return nil
	})
	return a, err
}

// BorrowArray wraps an array of c that another library owns. It must outlive the result and its textures and surfaces.
// Close waits for the work that was queued on it, and frees nothing.
func BorrowArray[T any](c *cuda.Context, raw cu.Array) (a *Array[T], err error) {
	untyped, err := borrowArray(c, reflect.TypeFor[T](), raw)
	return asArray[T](untyped), err
}

func borrowArray(c *cuda.Context, t reflect.Type, raw cu.Array) (a *array, err error) {
	err = own.Call(c, "borrow an array", func(in cu.In) error {
		want, err := texelOf(t)
		if err != nil {
			return err
		}
		if raw == 0 {
			return owner.Nil("raw array")
		}
		var desc cu.Array3DDescriptor
		if err := in.Array3DGetDescriptor(&desc, raw); err != nil {
			return err
		}
		if got := (texel{desc.Format, desc.NumChannels}); got != want {
			return invalid("its elements are %v, and %v is %v", got, t, want)
		}
		a = blankArray(c, raw, desc, t)
		a.store.open(c.Ref(), func() error { return a.store.object.HandBack(func() error { return nil }) })
		return nil
	})
	return a, err
}

func blankArray(c *cuda.Context, raw cu.Array, desc cu.Array3DDescriptor, t reflect.Type) *array {
	e := Extent{int(desc.Width), int(desc.Height), int(desc.Depth)}
	store := &arrayStore{extent: e, texel: texel{desc.Format, desc.NumChannels}, options: arrayOptionsOf(desc.Flags)}
	store.object.Init(coreOf(c), nil)
	a := bindArray(store, box{extent: e, element: int(t.Size()), home: coreOf(c).Domain, array: raw})
	core.ViewOf(a).Owner = true
	return a
}

func (s *arrayStore) open(parent *owner.Ref, free func() error) {
	s.ref.Open("array", parent, func() error { return cuda.Wrap("free the array", free()) })
}

// own opens an array that is ours to destroy, which the driver does only by stalling every stream.
func (s *arrayStore) own(parent *owner.Ref, size int, destroy func() error) {
	o, parked := &s.object, core.Parked{Size: size, Free: destroy}
	s.open(parent, func() error { return o.Free(func() error { return o.Context().Park(parked) }) })
}

// arrayArgument makes an array one byte to a kernel, so that a launch that passes it in place of its texture is refused.
var arrayArgument = []byte{0}

// bindArray orders the work on a part of an array as if the array's rows lay one after another.
func bindArray(store *arrayStore, b box) *array {
	a := &array{shaped: shaped{box: b}, store: store}
	v := core.ViewOf(a)
	v.Bind(&store.object, &store.ref, 0)
	rows := packed(memop.Side{}, store.extent, b.element).part(b.at, b.extent)
	v.Bytes, v.Span = &arrayArgument, core.Span{Lo: uint64(rows.address), Hi: uint64(rows.end())}
	if rows.rowBytes() < rows.pitch {
		v.Span.Pitch, v.Span.Width = uint32(rows.pitch), uint32(rows.rowBytes())
	}
	return a
}

// Close frees the array once its textures and surfaces are closed, after the work that has been queued on it. It does not
// wait for that work. Closing a view only detaches the view. It may be called more than once.
func (a *Array[T]) Close() error { return core.ViewOf(a.untyped()).Close() }

// holdArray keeps the array alive while f runs.
func holdArray(a *array, f func() error) error {
	if a == nil {
		return owner.Nil("array")
	}
	if err := core.ViewOf(a).Check(); err != nil {
		return err
	}
	if err := a.store.ref.Hold(); err != nil {
		return err
	}
	defer a.store.ref.Release()
	return f()
}

// Raw runs f with the CUarray, which stays alive until f returns. To queue work on it, name the array in [cuda.Stream.Do].
func (a *Array[T]) Raw(f func(raw cu.Array) error) error { return withRawArray(a.untyped(), f) }

func withRawArray(a *array, f func(raw cu.Array) error) error {
	return holdArray(a, func() error {
		if f == nil {
			return owner.ErrNoFunction
		}
		return f(a.box.array)
	})
}

// Extent returns the size in elements.
func (a *Array[T]) Extent() Extent { return boxOf(a.layout().untyped).extent }

// Options returns what the array was made for.
func (a *Array[T]) Options() ArrayOptions {
	if a == nil || a.store == nil {
		return ArrayOptions{}
	}
	return a.store.options
}

// View returns a part of the array, for copies. Z selects a layer or a face. It needs no Close, and ends with the array.
func (a *Array[T]) View(at Offset, e Extent) (v *Array[T], err error) {
	part, err := viewArray(a.untyped(), at, e)
	return asArray[T](part), err
}

func viewArray(a *array, at Offset, e Extent) (v *array, err error) {
	err = holdArray(a, func() error {
		if err := a.box.extent.checkPart(at, e); err != nil {
			return err
		}
		v = bindArray(a.store, a.box.part(at, e))
		return nil
	})
	return v, cuda.Wrap("view", err)
}

// CopyAsync queues a copy of src into a. They must have the same extent and must not overlap. Either may be of any context.
func (a *Array[T]) CopyAsync(s *cuda.Stream, src Shaped[T]) error {
	return copyShaped(s, a.layout().untyped, shapedOf(src))
}

// Write copies data, which holds the rows one after another, into a, as [Buffer.Write] does.
func (a *Array[T]) Write(ctx context.Context, s *cuda.Stream, data []T) error {
	return moveShaped(ctx, s, a.layout().untyped, staging.Up, sliceOf(data))
}

// Download returns the rows one after another, as they are after the work queued on s.
func (a *Array[T]) Download(ctx context.Context, s *cuda.Stream) ([]T, error) {
	return downloadShaped[T](ctx, s, a.layout().untyped)
}

// Read is Download into a slice of the extent's length.
func (a *Array[T]) Read(ctx context.Context, s *cuda.Stream, data []T) error {
	return moveShaped(ctx, s, a.layout().untyped, staging.Down, sliceOf(data))
}

// arrayResource describes the array to a texture or a surface.
func arrayResource(a *array) (*cu.ResourceDesc, error) {
	if !core.ViewOf(a).Owner {
		return nil, invalid("it needs the array itself, not a view")
	}
	desc := &cu.ResourceDesc{ResType: cu.ResourceTypeArray}
	desc.Res.Array().HArray = a.box.array
	return desc, nil
}
