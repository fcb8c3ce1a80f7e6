package algo

import (
	"math"
	"reflect"
	"strconv"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/cudagen/cudagen/wrappers/internal/libwork"
	"github.com/cudagen/cudagen/wrappers/internal/plain"
	"github.com/cudagen/cudagen/wrappers/mem"
)

// Integer is any integer type. [mem.Float16] and [mem.BFloat16] satisfy it too, but are refused as indices.
type Integer interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uintptr
}

// Number is any integer or float type. [mem.Float16] and [mem.BFloat16] count as floats, and are computed in float32.
type Number interface {
	Integer | ~float32 | ~float64
}

// Index is a type for positions and counts.
type Index interface {
	~int | ~int32 | ~int64 | ~uint | ~uint32 | ~uint64
}

// maxElementSize bounds what one thread holds.
const maxElementSize = 4096

// A class is what an element's bytes mean.
type class uint8

const (
	compound class = iota // a struct, an array or a complex number
	boolean
	signed
	unsigned
	floating
	half
)

// An element describes a Go type to the kernels.
type element struct {
	typ   reflect.Type
	size  int
	class class
	key   string // equal for types that are the same in C++
	err   error  // why the kernels cannot take it
	node  node   // the type as a template's argument

	sum, least, greatest *node // its monoids, if it is a number
}

var (
	elements  sync.Map // reflect.Type → *element
	compounds atomic.Int64
)

func elementOf[T any]() *element { return describe(reflect.TypeFor[T]()) }

func describe(t reflect.Type) *element {
	if known, ok := elements.Load(t); ok {
		return known.(*element)
	}
	e := &element{typ: t, size: int(t.Size())}
	e.key, e.class = scalarName(t)
	if e.class == compound {
		e.key = strconv.FormatInt(compounds.Add(1), 10)
	}
	switch {
	case !plain.Type(t):
		e.err = libwork.Invalid("the type %v holds Go pointers", t)
	case e.size == 0:
		e.err = libwork.Invalid("the type %v has no size", t)
	case e.size > maxElementSize:
		e.err = libwork.Invalid("the type %v has %d bytes, and the limit is %d", t, e.size, maxElementSize)
	}
	e.node = node{form: typeForm, element: e, weight: 1, err: e.err}
	e.sum, e.least, e.greatest = builtIn("Sum", e), builtIn("Extreme", e, no), builtIn("Extreme", e, yes)
	known, _ := elements.LoadOrStore(t, e)
	return known.(*element)
}

// scalarName returns the C++ name of a number or a bool.
func scalarName(t reflect.Type) (string, class) {
	switch k := t.Kind(); {
	case t == reflect.TypeFor[mem.Float16]():
		return "::algo::Float16", half
	case t == reflect.TypeFor[mem.BFloat16]():
		return "::algo::BFloat16", half
	case k == reflect.Bool:
		return "bool", boolean
	case k >= reflect.Int && k <= reflect.Int64:
		return map[int]string{8: "signed char", 16: "short", 32: "int", 64: "long long"}[t.Bits()], signed
	case k >= reflect.Uint && k <= reflect.Uintptr:
		return "unsigned " + map[int]string{8: "char", 16: "short", 32: "int", 64: "long long"}[t.Bits()], unsigned
	case k == reflect.Float32:
		return "float", floating
	case k == reflect.Float64:
		return "double", floating
	}
	return "", compound
}

// wordOf returns the unsigned type of 1, 2, 4 or 8 bytes.
func wordOf(size int) *element {
	switch size {
	case 1:
		return elementOf[uint8]()
	case 2:
		return elementOf[uint16]()
	case 4:
		return elementOf[uint32]()
	}
	return elementOf[uint64]()
}

func (e *element) isFloat() bool { return e.class == floating || e.class == half }

// wide returns the type that e is computed in.
func (e *element) wide() *element {
	if e.class == half {
		return elementOf[float32]()
	}
	return e
}

// lastKey returns the greatest of the keys by which the kernels order a number.
func (e *element) lastKey() uint64 { return math.MaxUint64 >> (64 - 8*e.size) }

// holds reports whether an integer type has room for n.
func (e *element) holds(n int) bool {
	if e.class == signed {
		return n <= int(e.lastKey()/2)
	}
	return n <= 0 || uint64(n) <= e.lastKey()
}

func bytesOf[T any](value *T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(value)), unsafe.Sizeof(*value))
}

// floatOf returns the value of a float of any type.
func floatOf[T Number](x T) float64 {
	switch h := any(x).(type) {
	case mem.Float16:
		return float64(h.Float32())
	case mem.BFloat16:
		return float64(h.Float32())
	}
	return float64(x)
}
