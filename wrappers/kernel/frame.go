package kernel

import (
	"reflect"
	"unsafe"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/internal/core"
	"github.com/cudagen/cudagen/wrappers/internal/image"
)

// A frame holds a launch's arguments on the heap, where their addresses do not change.
type frame struct {
	params []param
	values []uint64 // never empty

	// With a known table the driver gets an address for each argument, and places them itself.
	pointers []unsafe.Pointer
	// Else it gets one run of bytes, whose length it checks. It would read past too few addresses.
	size  uint64
	extra [5]uintptr
}

func (t *table) frameFor(args []any) (*frame, error) {
	if !t.known {
		return t.guess(args)
	}
	if f, ok := t.frames.Get().(*frame); ok {
		return f, nil
	}
	f := &frame{params: t.params, values: make([]uint64, t.words+1), pointers: make([]unsafe.Pointer, len(t.params))}
	for i := range t.params {
		f.pointers[i] = unsafe.Pointer(&f.values[t.params[i].at/8])
	}
	return f, nil
}

func (t *table) recycle(f *frame) {
	if t.known {
		t.frames.Put(f)
	}
}

// forDriver returns the arguments in one of the driver's two forms, or in neither if there are none.
func (f *frame) forDriver() (pointers *unsafe.Pointer, extra *uintptr) {
	switch {
	case len(f.params) == 0:
		return nil, nil
	case f.pointers != nil:
		return &f.pointers[0], nil
	}
	f.extra = [...]uintptr{
		cu.LaunchParamBufferPointer, uintptr(unsafe.Pointer(&f.values[0])),
		cu.LaunchParamBufferSize, uintptr(unsafe.Pointer(&f.size)),
		cu.LaunchParamEnd,
	}
	return nil, &f.extra[0]
}

// guess lays out one launch of a kernel of which neither the driver nor the image gives the sizes.
func (t *table) guess(args []any) (*frame, error) {
	if t.types != nil && len(t.types) != len(args) {
		return nil, wrongCount(len(t.types), len(args))
	}
	f := &frame{params: make([]param, len(args))}
	end := 0
	for i := range args {
		var typ image.Type
		if t.types != nil {
			typ = t.types[i]
		}
		size, align := guessPlace(typ, &args[i])
		at := divideUp(end, align) * align
		end = at + size
		if end > image.MaxParamBytes {
			return nil, invalid("argument %d ends past the limit of %d bytes", i+1, image.MaxParamBytes)
		}
		f.params[i].init(at, size, typ)
	}
	f.values, f.size = make([]uint64, end/8+1), uint64(end)
	return f, nil
}

// guessPlace goes by the parameter's type where that fixes the size, and else by the argument's.
func guessPlace(t image.Type, arg *any) (size, align int) {
	const vectorAlignment, bytesAlignment = 16, 64
	if t.Size > 0 {
		size = t.Size * t.Lanes
		return size, min(size&-size, vectorAlignment)
	}
	goType, data := reflect.TypeOf(*arg), (*eface)(unsafe.Pointer(arg)).data
	methods := methodsOf(goType)
	switch {
	case data == nil: // pack refuses it
		return 8, 8
	case methods == nil:
		return int(goType.Size()), goType.Align()
	}
	if view := core.ViewOf(asOperand(methods, data)); view != nil && view.Bytes != nil {
		size := len(*view.Bytes)
		return size, min(size&-size, bytesAlignment)
	}
	return 8, 8
}
