package kernel

import (
	"encoding/binary"
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/plain"
)

// maxArgs is the most that any device takes, in bytes.
const maxArgs = 32764

// An eface is the layout of an any. For a type that holds no pointers, data is the value's address.
type eface struct{ typ, data unsafe.Pointer }

// hide returns p without the compiler seeing that it does. Calling a method of an argument would otherwise move
// every argument to the heap. Nothing reached through the result may be kept.
//
//go:nocheckptr
func hide(p *any) any {
	bits := *(*[2]uintptr)(unsafe.Pointer(p))
	return *(*any)(unsafe.Pointer(&bits))
}

// pack lays the arguments out as the kernel expects them.
func (k *Kernel) pack(w *cuda.Work, l *launch, args []any) error {
	if k.known && len(args) != len(k.params) {
		problem := fmt.Sprintf("argument %d is missing", len(args)+1)
		if len(args) > len(k.params) {
			problem = fmt.Sprintf("argument %d is one too many", len(k.params)+1)
		}
		return invalid("%s: the kernel takes %d, and was given %d", problem, len(k.params), len(args))
	}
	l.args = l.args[:0]
	for i := range args {
		var word [8]byte
		value, align, t := word[:], len(word), reflect.TypeOf(args[i])
		// Operand's method is the cuda package's own, and keeps nothing.
		if o, ok := hide(&args[i]).(cuda.Operand); ok {
			address, err := w.Use(o)
			if err != nil {
				return fmt.Errorf("argument %d: %w", i+1, err)
			}
			binary.NativeEndian.PutUint64(value, address)
			if bytes := cuda.BoundBytes(o); bytes != nil {
				value, align = bytes, min(len(bytes)&-len(bytes), 64)
			}
		} else if t != nil && plain.Type(t) {
			value, align = unsafe.Slice((*byte)((*eface)(unsafe.Pointer(&args[i])).data), t.Size()), t.Align()
		} else {
			return notPlain(i, t)
		}
		offset := (len(l.args) + align - 1) &^ (align - 1)
		if k.known {
			if offset = k.params[i].Offset; k.params[i].Size != len(value) {
				return invalid("argument %d is a %v (%d bytes), but the kernel takes %d bytes", i+1, t, len(value), k.params[i].Size)
			}
		} else if offset+len(value) > maxArgs {
			return invalid("argument %d ends past the limit of %d bytes", i+1, maxArgs)
		}
		if end := offset + len(value); end > len(l.args) {
			l.args = slices.Grow(l.args, end-len(l.args))[:end]
		}
		copy(l.args[offset:], value)
	}
	return nil
}

func notPlain(i int, t reflect.Type) error {
	if t == nil {
		return invalid("argument %d is nil; for a null pointer, pass mem.Null", i+1)
	}
	return invalid("argument %d is a %v, which holds Go pointers; put the data in a mem.Buffer", i+1, t)
}
