package collective

import (
	"fmt"
	"hash/fnv"
	"reflect"
	"strings"
	"sync"

	"github.com/cudagen/cudagen/wrappers/mem"
)

// maxLayout keeps a signature short.
const maxLayout = 64

var layouts sync.Map // from a reflect.Type to its layout

// layoutOf names an element type by the numbers in it, as ranks may be different programs with different names for it.
func layoutOf(t reflect.Type) string {
	if known, ok := layouts.Load(t); ok {
		return known.(string)
	}
	layout := spell(t)
	if len(layout) > maxLayout {
		hash := fnv.New64a()
		hash.Write([]byte(layout))
		tail := fmt.Sprintf("...#%016x", hash.Sum64())
		layout = layout[:maxLayout-len(tail)] + tail
	}
	layouts.Store(t, layout)
	return layout
}

func spell(t reflect.Type) string {
	if t == reflect.TypeFor[mem.Float16]() || t == reflect.TypeFor[mem.BFloat16]() {
		return t.Name()
	}
	switch t.Kind() {
	case reflect.Int:
		return fmt.Sprint("int", t.Bits())
	case reflect.Uint, reflect.Uintptr:
		return fmt.Sprint("uint", t.Bits())
	case reflect.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), spell(t.Elem()))
	case reflect.Struct:
		fields := make([]string, t.NumField())
		for i := range fields {
			fields[i] = spell(t.Field(i).Type)
		}
		return "{" + strings.Join(fields, ", ") + "}"
	}
	return t.Kind().String()
}
