package ipc

import (
	"fmt"
	"reflect"
	"strings"

	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/plain"
	"github.com/cudagen/cudagen/wrappers/mem"
)

// elementOf describes T by its layout, since two programs seldom have the same names for it.
func elementOf[T any]() (name string, size uint64, err error) {
	t := reflect.TypeFor[T]()
	if !plain.Type(t) || t.Size() == 0 {
		return "", 0, cuda.Refusal(cuda.ErrInvalidValue, "the element type %v holds Go pointers, or has no size", t)
	}
	return layout(t), uint64(t.Size()), nil
}

func layout(t reflect.Type) string {
	switch t {
	case reflect.TypeFor[mem.Float16]():
		return "float16"
	case reflect.TypeFor[mem.BFloat16]():
		return "bfloat16"
	}
	switch t.Kind() {
	case reflect.Int:
		return fmt.Sprint("int", t.Bits())
	case reflect.Uint, reflect.Uintptr:
		return fmt.Sprint("uint", t.Bits())
	case reflect.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), layout(t.Elem()))
	case reflect.Struct:
		var fields []string
		for i := range t.NumField() {
			if f := t.Field(i); f.Name != "_" && f.Type.Size() > 0 {
				fields = append(fields, fmt.Sprintf("%s@%d", layout(f.Type), f.Offset))
			}
		}
		return "{" + strings.Join(fields, ",") + "}"
	}
	return t.Kind().String()
}
