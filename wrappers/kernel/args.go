package kernel

import (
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

// asOperand is a type assertion that the compiler cannot follow. Calling a method of an argument would otherwise move
// every argument to the heap. Operand's method is the cuda package's own, and keeps nothing.
//
//go:nocheckptr
func asOperand(arg *any) (cuda.Operand, bool) {
	o, ok := (*(*any)(unsafe.Add(nil, uintptr(unsafe.Pointer(arg))))).(cuda.Operand)
	return o, ok
}

// pack lays the arguments out as the kernel expects them.
func (k *Kernel) pack(w *cuda.Work, l *launch, args []any) error {
	l.args = l.args[:0]
	if k.known {
		if len(args) != len(k.params) {
			return wrongCount(len(k.params), len(args))
		}
		if n := len(args); n > 0 {
			l.extend(k.params[n-1].Offset + k.params[n-1].Size)
		}
	}
	for i := range args {
		value := (*eface)(unsafe.Pointer(&args[i])).data
		var size, align int
		var address uint64
		switch args[i].(type) {
		case int32, uint32, float32:
			size, align = 4, 4
		case int64, uint64, float64:
			size, align = 8, 8
		default:
			if o, ok := asOperand(&args[i]); ok {
				var err error
				if address, err = w.Use(o); err != nil {
					return fmt.Errorf("argument %d: %w", i+1, err)
				}
				value, size, align = unsafe.Pointer(&address), 8, 8
				if bytes := cuda.BoundBytes(o); bytes != nil {
					value, size, align = unsafe.Pointer(&bytes[0]), len(bytes), min(len(bytes)&-len(bytes), 64)
				}
			} else if t := reflect.TypeOf(args[i]); t != nil && plain.Type(t) {
				size, align = int(t.Size()), t.Align()
			} else {
				return notPlain(i, t)
			}
		}
		var offset int
		if k.known {
			if offset = k.params[i].Offset; k.params[i].Size != size {
				return invalid("argument %d is a %v (%d bytes), but the kernel takes %d bytes", i+1, reflect.TypeOf(args[i]), size, k.params[i].Size)
			}
		} else if offset = (len(l.args) + align - 1) &^ (align - 1); offset+size <= maxArgs {
			l.extend(offset + size)
		} else {
			return invalid("argument %d ends past the limit of %d bytes", i+1, maxArgs)
		}
		switch into := l.args[offset : offset+size]; size {
		case 4:
			*(*[4]byte)(into) = *(*[4]byte)(value)
		case 8:
			*(*[8]byte)(into) = *(*[8]byte)(value)
		default:
			copy(into, unsafe.Slice((*byte)(value), size))
		}
	}
	return nil
}

func (l *launch) extend(size int) { l.args = slices.Grow(l.args, size-len(l.args))[:size] }

func wrongCount(want, got int) error {
	problem := fmt.Sprintf("argument %d is missing", got+1)
	if got > want {
		problem = fmt.Sprintf("argument %d is one too many", want+1)
	}
	return invalid("%s: the kernel takes %d, and was given %d", problem, want, got)
}

func notPlain(i int, t reflect.Type) error {
	if t == nil {
		return invalid("argument %d is nil; for a null pointer, pass mem.Null", i+1)
	}
	return invalid("argument %d is a %v, which holds Go pointers; put the data in a mem.Buffer", i+1, t)
}
