package mem

import (
	"math"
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
func byteLen[T any](n int) (int, error) {
	t, size := reflect.TypeFor[T](), sizeOf[T]()
	switch {
	case !plain.Type(t):
		return 0, invalid("the element type %v holds Go pointers", t)
	case size == 0:
		return 0, invalid("the element type %v has no size", t)
	case n < 0:
		return 0, invalid("the length %d is negative", n)
	case n > math.MaxInt/size:
		return 0, invalid("%d elements of %d bytes overflow the address space", n, size)
	}
	return n * size, nil
}

func invalid(format string, args ...any) error {
	return cuda.Refusal(cuda.ErrInvalidValue, format, args...)
}

func bytesOf[T any](data []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(data))), len(data)*sizeOf[T]())
}

func elementsOf[T any](data []byte) []T {
	if len(data) == 0 {
		return nil
	}
	return unsafe.Slice((*T)(unsafe.Pointer(&data[0])), len(data)/sizeOf[T]())
}
