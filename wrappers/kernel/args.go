package kernel

import (
	"fmt"
	"reflect"
	"unsafe"

	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/core"
)

// An eface is the layout of an any. For a type that holds no pointers, data is the value's address.
type eface struct{ typ, data unsafe.Pointer }

// asOperand makes an operand of an argument's data word and the methods of its type, in a way that the compiler cannot
// follow. Calling a method of an argument would otherwise move every argument to the heap.
// Operand's method is the cuda package's own, and keeps nothing.
//
//go:nocheckptr
func asOperand(methods, data unsafe.Pointer) cuda.Operand {
	words := eface{methods, data}
	return *(*cuda.Operand)(unsafe.Add(nil, uintptr(unsafe.Pointer(&words))))
}

// methodsOf returns the first word of an Operand of type t, or nil if t is none.
func methodsOf(t reflect.Type) unsafe.Pointer {
	if t == nil || !t.Implements(reflect.TypeFor[cuda.Operand]()) {
		return nil
	}
	o := reflect.Zero(t).Interface().(cuda.Operand)
	return (*eface)(unsafe.Pointer(&o)).typ
}

// pack checks each argument against its parameter, names the operands in w, and writes the values to their places.
func pack(w *core.Work, params []param, values unsafe.Pointer, args []any) error {
	if len(args) != len(params) {
		return wrongCount(len(params), len(args))
	}
	named := w.Named() // by Using
	for i := range args {
		p, arg := &params[i], (*eface)(unsafe.Pointer(&args[i]))
		v := p.verdicts.Load()
		if v == nil || v.typ != arg.typ {
			v = p.verdictFor(&args[i])
		}
		into := unsafe.Add(values, p.at)
		switch v.action {
		case copy4:
			*(*[4]byte)(into) = *(*[4]byte)(arg.data)
		case copy8:
			*(*[8]byte)(into) = *(*[8]byte)(arg.data)
		case narrowInt:
			n := *(*int64)(arg.data)
			if n < v.least || n > v.most {
				return refused(i, outOfRange(n, v, p))
			}
			*(*uint32)(into) = uint32(n)
		case useAddress, useOther:
			view := core.ViewOf(asOperand(v.methods, arg.data))
			if err := w.Use(view, p.mode()); err != nil {
				return atArgument(i, err)
			}
			if v.action == useAddress {
				*(*uint64)(into) = view.Value
			} else if err := v.storeOperand(p, into, view); err != nil {
				return refused(i, err)
			}
		case copyBytes:
			copy(unsafe.Slice((*byte)(into), p.size), unsafe.Slice((*byte)(arg.data), p.size))
			for _, offset := range v.addresses {
				if err := w.UseAddress(*(*uint64)(unsafe.Add(arg.data, offset)), p.mode(), named); err != nil {
					return atArgument(i, err)
				}
			}
		case convert:
			if err := v.convert(p, into, arg.data); err != nil {
				return refused(i, err)
			}
		default:
			return refused(i, v.refusal)
		}
	}
	return nil
}

func (p *param) mode() core.Mode {
	if p.readOnly {
		return core.Read
	}
	return core.MayWrite
}

//go:noinline
func atArgument(i int, err error) error { return fmt.Errorf("argument %d: %w", i+1, err) }

//go:noinline
func refused(i int, why error) error { return invalid("argument %d %v", i+1, why) }

// storeOperand is for an operand of which the Go type alone does not say whether it fits.
func (v *verdict) storeOperand(p *param, into unsafe.Pointer, view *core.View) error {
	value, bytes := view.Value, view.Bytes
	switch {
	case bytes != nil && len(*bytes) != p.size:
		return wrongSize(v.goType, len(*bytes), p)
	case bytes != nil:
		copy(unsafe.Slice((*byte)(into), p.size), *bytes)
		return nil
	case v.refusal != nil && (value != 0 || !v.nullFits):
		return v.refusal
	}
	*(*uint64)(into) = value
	return nil
}

func wrongCount(want, got int) error {
	problem := fmt.Sprintf("argument %d is missing", got+1)
	if got > want {
		problem = fmt.Sprintf("argument %d is one too many", want+1)
	}
	return invalid("%s: the kernel takes %d, and was given %d", problem, want, got)
}

// The texts below follow "argument 2".

func wrongType(goType reflect.Type, p *param, mend string) error {
	if mend != "" {
		mend = "; " + mend
	}
	return fmt.Errorf("is a %v, but the kernel takes %s%s", goType, p.typ.Name, mend)
}

func wrongSize(goType reflect.Type, size int, p *param) error {
	takes := fmt.Sprintf("%d bytes", p.size)
	if p.hasName() {
		takes = fmt.Sprintf("%s (%s)", p.typ.Name, takes)
	}
	return fmt.Errorf("is a %v (%d bytes), but the kernel takes %s", goType, size, takes)
}

func outOfRange[N int64 | float64](n N, v *verdict, p *param) error {
	return fmt.Errorf("is the %v %v, but the kernel takes %s, which cannot hold it", v.goType, n, p.typ.Name)
}
