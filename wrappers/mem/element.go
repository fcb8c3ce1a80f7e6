package mem

import (
	"math"
	"math/bits"
	"reflect"
	"unsafe"

	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/plain"
)

func sizeOf[T any]() int {
	var zero T
	return int(unsafe.Sizeof(zero))
}

// byteLen returns the size of n elements. It refuses a type that the GPU cannot hold.
func byteLen(t reflect.Type, n int) (int, error) {
	size := int(t.Size())
	over, total := bits.Mul(uint(n), uint(size))
	switch {
	case !plain.Type(t):
		return 0, invalid("the element type %v holds Go pointers", t)
	case size == 0:
		return 0, invalid("the element type %v has no size", t)
	case n < 0:
		return 0, invalid("the length %d is negative", n)
	case over != 0 || total > math.MaxInt:
		return 0, invalid("%d elements of %d bytes overflow the address space", n, size)
	}
	return int(total), nil
}

func invalid(format string, args ...any) error {
	return cuda.Refusal(cuda.ErrInvalidValue, format, args...)
}

func elementsOf[T any](data []byte) []T {
	if len(data) == 0 {
		return nil
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&data[0])), len(data)/sizeOf[T]())
}
