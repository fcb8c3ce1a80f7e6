package kernel

import (
	"reflect"
	"strings"

	"github.com/cudagen/cudagen/wrappers/internal/image"
	"github.com/cudagen/cudagen/wrappers/mem"
)

var (
	addressType = reflect.TypeFor[mem.Address]()
	memPackage  = reflect.TypeFor[mem.Ptr[byte]]().PkgPath()
	// graphPackage imports this one.
	graphPackage = strings.TrimSuffix(memPackage, "mem") + "graph"
)

// elementOf returns the T of a *mem.Buffer[T] or its kin, whose first field is a [0]*T.
func elementOf(operand reflect.Type) (reflect.Type, bool) {
	if operand.Kind() != reflect.Pointer || operand.Elem().PkgPath() != memPackage {
		return nil, false
	}
	first := operand.Elem().Field(0).Type
	if first.Kind() != reflect.Array || first.Len() != 0 || first.Elem().Kind() != reflect.Pointer {
		return nil, false
	}
	return first.Elem().Elem(), true
}

// isHandle reports whether a kernel receives an operand as a number that is no address.
func isHandle(operand reflect.Type) bool {
	if operand.Kind() != reflect.Pointer {
		return false
	}
	t := operand.Elem()
	return t == reflect.TypeFor[mem.Texture]() || t == reflect.TypeFor[mem.Surface]() ||
		t.PkgPath() == graphPackage && t.Name() == "Condition"
}

func isPtr(t reflect.Type) bool {
	return t.PkgPath() == memPackage && strings.HasPrefix(t.Name(), "Ptr[")
}

// targetFits is elementsFit for the T of a mem.Ptr[T].
func targetFits(ptr reflect.Type, c image.Type) bool {
	pointsTo, _ := ptr.MethodByName("PointsTo") // a constant name, so that the linker keeps this method and no other
	return elementsFit(pointsTo.Type.In(1), c)
}

// addressOffsets lists where a value of type t has a mem.Ptr.
func addressOffsets(t reflect.Type) (offsets []int) {
	add := func(at int, inner []int) {
		for _, offset := range inner {
			offsets = append(offsets, at+offset)
		}
	}
	switch {
	case t.Size() == 0:
	case isPtr(t):
		return []int{0}
	case t.Kind() == reflect.Array:
		inner := addressOffsets(t.Elem())
		for i := range t.Len() {
			add(i*int(t.Elem().Size()), inner)
		}
	case t.Kind() == reflect.Struct:
		for i := range t.NumField() {
			add(int(t.Field(i).Offset), addressOffsets(t.Field(i).Type))
		}
	}
	return offsets
}

// isBytes reports whether t is the untyped form of memory: a byte, or an array of them.
func isBytes(t reflect.Type) bool {
	for t.Kind() == reflect.Array {
		t = t.Elem()
	}
	return t.Kind() == reflect.Uint8
}

// madeOf reports whether every number in t is of c's type, or of that of c's lanes. Blank fields are padding.
func madeOf(t reflect.Type, c image.Type) bool {
	switch name := t.Name(); {
	case t.Size() == 0:
		return true
	// The two have the same bits, and each generated package declares its own, so only their names tell them apart.
	case c.Kind == image.Half && name == "BFloat16", c.Kind == image.BFloat16 && (name == "Float16" || name == "Half"):
		return false
	case t.Kind() == reflect.Array:
		return madeOf(t.Elem(), c)
	case t.Kind() != reflect.Struct:
		return isNumberOf(t, c)
	}
	for i := range t.NumField() {
		if f := t.Field(i); f.Name != "_" && !madeOf(f.Type, c) {
			return false
		}
	}
	return true
}

func isNumberOf(t reflect.Type, c image.Type) bool {
	kind, size := t.Kind(), int(t.Size())
	if kind == reflect.Complex64 || kind == reflect.Complex128 {
		kind, size = reflect.Float64, size/2
	}
	if c.Size != 0 && size != c.Size {
		return false
	}
	signed := kind >= reflect.Int && kind <= reflect.Int64
	unsigned := kind >= reflect.Uint && kind <= reflect.Uintptr
	switch c.Kind {
	case image.Bool:
		return kind == reflect.Bool
	case image.Signed:
		return signed
	case image.Unsigned, image.Half, image.BFloat16:
		return unsigned
	case image.Integer, image.Word:
		return signed || unsigned || kind == reflect.Bool
	case image.Float:
		return kind == reflect.Float32 || kind == reflect.Float64
	}
	return t == addressType || isPtr(t) && targetFits(t, c.Target())
}
