package kernel

import (
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"strings"
	"unsafe"

	"github.com/cudagen/cudagen/wrappers/internal/image"
	"github.com/cudagen/cudagen/wrappers/internal/plain"
)

// A verdict says what a launch does with the arguments of one Go type for one parameter. It is reached once, by
// reflection, and never changes. A parameter's verdicts are a list that only grows at its head, so it needs no lock.
type verdict struct {
	typ         unsafe.Pointer // the first word of such an argument
	action      action
	methods     unsafe.Pointer // of an operand
	fromInteger bool           // a conversion is of an int, not of a float64
	least, most int64          // that an integer parameter holds
	addresses   []int          // the offset of each mem.Ptr in the argument; if there is one, the action is copyBytes
	next        *verdict

	goType   reflect.Type
	refusal  error
	nullFits bool // the refusal is only for the elements, and a null pointer has none
}

type action uint8

const (
	refuse action = iota
	copy4
	copy8
	copyBytes
	narrowInt  // an int for an integer of 4 bytes
	convert    // any other int or float64
	useAddress // a buffer that fits
	useOther   // any other operand
)

func (p *param) verdictFor(arg *any) *verdict {
	goType := reflect.TypeOf(*arg)
	typ := (*eface)(unsafe.Pointer(&goType)).data // the argument's own word would move the argument to the heap
	for {
		head := p.verdicts.Load()
		for v := head; v != nil; v = v.next {
			if v.typ == typ {
				return v
			}
		}
		v := p.judge(goType)
		v.typ, v.goType, v.next = typ, goType, head
		if p.verdicts.CompareAndSwap(head, v) {
			return v
		}
	}
}

func (p *param) hasName() bool { return p.typ.Name != "" && p.typ.Name != image.UnknownType }

func (p *param) judge(t reflect.Type) *verdict {
	switch {
	case t == nil:
		return &verdict{refusal: errors.New("is nil; for a null pointer, pass mem.Null")}
	case methodsOf(t) != nil:
		return p.judgeOperand(t)
	case !plain.Type(t):
		return &verdict{refusal: fmt.Errorf("is a %v, which holds Go pointers; put the data in a mem.Buffer", t)}
	case converts(t) && p.isNumber():
		return p.judgeConversion(t)
	}
	if err := p.checkValue(t); err != nil {
		return &verdict{refusal: err}
	}
	v := &verdict{action: copyBytes, addresses: addressOffsets(t)}
	switch {
	case len(v.addresses) > 0:
	case p.size == 4:
		v.action = copy4
	case p.size == 8:
		v.action = copy8
	}
	return v
}

func (p *param) checkValue(t reflect.Type) error {
	size := int(t.Size())
	switch kind := p.typ.Kind; {
	case size != p.size && converts(t) && !p.hasName():
		return fmt.Errorf("%w, and its image does not say of what type; pass that type, such as int32 or float32",
			wrongSize(t, size, p))
	case size != p.size:
		return wrongSize(t, size, p)
	case kind == image.Struct && t.Kind() == reflect.Int:
		return wrongType(t, p, "")
	case kind == image.Unknown || kind == image.Struct || t.Kind() == reflect.Array && isBytes(t):
		return nil
	case kind == image.Pointer && !isPtr(t) && !madeOf(t, p.typ):
		return wrongType(t, p, "pass a buffer, a mem.Ptr or a mem.Address")
	case !madeOf(t, p.typ):
		return wrongType(t, p, "")
	}
	return nil
}

func (p *param) judgeOperand(t reflect.Type) *verdict {
	v := &verdict{action: useOther, methods: methodsOf(t)}
	element, isBuffer := elementOf(t)
	switch kind := p.typ.Kind; {
	case p.size != 8:
		v.refusal = wrongSize(t, 8, p)
	case kind == image.Unknown || kind == image.Struct || kind == image.Word:
	case kind == image.Pointer && isHandle(t):
		v.refusal = wrongType(t, p, "")
	case kind == image.Pointer && isBuffer && !elementsFit(element, *p.typ.Elem):
		v.refusal, v.nullFits = wrongType(t, p, "to pass the memory as it is, use mem.Cast or Buffer.Bytes"), true
	case kind != image.Pointer && (isBuffer || kind != image.Unsigned || p.typ.Lanes > 1):
		v.refusal = wrongType(t, p, "")
	}
	if isBuffer && v.refusal == nil {
		v.action = useAddress
	}
	return v
}

// elementsFit reports whether memory with Go elements of type t may stand for memory of type c.
func elementsFit(t reflect.Type, c image.Type) bool {
	switch {
	case c.Kind == image.Unknown || c.Kind == image.Void || c.Kind == image.Struct:
		return true
	case isBytes(t) && c.Size != 1:
		return true
	case isBytes(t):
		return linesUp(t, c)
	case c.Size == 1 && c.Lanes == 1 && (c.Kind == image.Integer || c.Kind == image.Unsigned):
		return true // char and unsigned char are the bytes of C++
	case c.Size == 0 && strings.Contains(c.Name, "long") && runtime.GOOS != "windows":
		c.Size = 8
	}
	return madeOf(t, c) && linesUp(t, c)
}

// linesUp reports whether a whole number of t make one vector c, or the reverse. Else all but the first are misread.
func linesUp(t reflect.Type, c image.Type) bool {
	element, vector := int(t.Size()), c.Size*c.Lanes
	if c.Lanes == 1 || element == 0 || vector == 0 {
		return true
	}
	return element%vector == 0 || vector%element == 0
}
