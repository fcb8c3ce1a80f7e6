package mem

import (
	"unsafe"

	"github.com/cudagen/cudagen/wrappers/internal/core"
)

// Generic code is compiled again for each element type, in every package that mentions that type. So the generic API only
// hands over to ordinary functions, which take the element's size or its reflect.Type.
//
// Each generic type has the layout of an untyped one: a Buffer is a core.View, and a Pitched, an Array and a Growable
// are the struct that they embed. Those structs have no methods, as each would cost a wrapper for every element type.
// The conversions here keep nil as nil.

// These do not compile if a generic type gains a field of its own.
var (
	_ [unsafe.Sizeof(core.View{})]byte = [unsafe.Sizeof(Buffer[byte]{})]byte{}
	_ [unsafe.Sizeof(pitched{})]byte   = [unsafe.Sizeof(Pitched[byte]{})]byte{}
	_ [unsafe.Sizeof(array{})]byte     = [unsafe.Sizeof(Array[byte]{})]byte{}
	_ [unsafe.Sizeof(growable{})]byte  = [unsafe.Sizeof(Growable[byte]{})]byte{}
)

func (b *Buffer[T]) view() *core.View     { return (*core.View)(unsafe.Pointer(b)) }
func (p *Pitched[T]) untyped() *pitched   { return (*pitched)(unsafe.Pointer(p)) }
func (a *Array[T]) untyped() *array       { return (*array)(unsafe.Pointer(a)) }
func (g *Growable[T]) untyped() *growable { return (*growable)(unsafe.Pointer(g)) }

func asBuffer[T any](v *core.View) *Buffer[T]    { return (*Buffer[T])(unsafe.Pointer(v)) }
func asPitched[T any](p *pitched) *Pitched[T]    { return (*Pitched[T])(unsafe.Pointer(p)) }
func asArray[T any](a *array) *Array[T]          { return (*Array[T])(unsafe.Pointer(a)) }
func asGrowable[T any](g *growable) *Growable[T] { return (*Growable[T])(unsafe.Pointer(g)) }

// A pitched and an array both start with their shaped.
func (p *Pitched[T]) layout() layout[T] { return layout[T]{(*shaped)(unsafe.Pointer(p))} }
func (a *Array[T]) layout() layout[T]   { return layout[T]{(*shaped)(unsafe.Pointer(a))} }

func viewsOf[T any](buffers []*Buffer[T]) []*core.View {
	return unsafe.Slice((**core.View)(unsafe.Pointer(unsafe.SliceData(buffers))), len(buffers))
}

// blockOf, sizeIn and lenIn take nil for empty.
func blockOf(v *core.View) Block {
	if v == nil {
		return Block{}
	}
	return Block{Address: v.Address(), Size: v.Size(), Host: v.HostBytes()}
}

func sizeIn(v *core.View) int {
	if v == nil {
		return 0
	}
	return v.Size()
}

func lenIn(v *core.View, element int) int {
	if sizeIn(v) == 0 {
		return 0
	}
	return v.Size() / element
}

// A hostSlice is a Go slice without its type.
type hostSlice struct {
	first   unsafe.Pointer
	n       int
	element int // the size of one
}

func sliceOf[T any](data []T) hostSlice {
	return hostSlice{unsafe.Pointer(unsafe.SliceData(data)), len(data), sizeOf[T]()}
}

func (s hostSlice) bytes() []byte { return unsafe.Slice((*byte)(s.first), s.n*s.element) }
