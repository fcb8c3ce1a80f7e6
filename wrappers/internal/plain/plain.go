// Package plain tells the types whose bytes mean the same to a GPU: those that hold no Go pointers.
package plain

import (
	"reflect"
	"sync"
)

var structs sync.Map // reflect.Type → bool

// Type reports whether t is made of numbers and bools alone.
func Type(t reflect.Type) bool {
	switch k := t.Kind(); {
	case k >= reflect.Bool && k <= reflect.Complex128:
		return true
	case k == reflect.Array:
		return t.Len() == 0 || Type(t.Elem())
	case k != reflect.Struct:
		return false
	}
	if known, ok := structs.Load(t); ok {
		return known.(bool)
	}
	ok := true
	for i := 0; ok && i < t.NumField(); i++ {
		ok = Type(t.Field(i).Type)
	}
	structs.Store(t, ok)
	return ok
}
