package blas

import (
	"github.com/cudagen/cudagen/bindings/cublas"
	"github.com/cudagen/cudagen/bindings/cudatypes"
	"github.com/cudagen/cudagen/wrappers/mem"
)

// Element is a type that matrices and vectors hold. The 16-bit types are multiplied and summed as float32, and only
// the result is rounded.
type Element interface {
	mem.Float16 | mem.BFloat16 | Solvable
}

// Solvable is an [Element] that linear systems can be solved in.
type Solvable interface {
	float32 | float64 | complex64 | complex128
}

// A kind is what the libraries need to know of an element type.
type kind struct {
	name    string
	size    int
	data    cudatypes.DataType
	scalar  cudatypes.DataType // of factors and sums
	compute cublas.ComputeType
	real    *kind   // of each part of a complex number; nil for the others
	epsilon float64 // the distance from 1 to the next number
}

var (
	float16Kind    = kind{"mem.Float16", 2, cudatypes.R16F, cudatypes.R32F, cublas.Compute32F, nil, 0x1p-10}
	bfloat16Kind   = kind{"mem.BFloat16", 2, cudatypes.R16Bf, cudatypes.R32F, cublas.Compute32F, nil, 0x1p-7}
	float32Kind    = kind{"float32", 4, cudatypes.R32F, cudatypes.R32F, cublas.Compute32F, nil, 0x1p-23}
	float64Kind    = kind{"float64", 8, cudatypes.R64F, cudatypes.R64F, cublas.Compute64F, nil, 0x1p-52}
	complex64Kind  = kind{"complex64", 8, cudatypes.C32F, cudatypes.C32F, cublas.Compute32F, &float32Kind, 0x1p-23}
	complex128Kind = kind{"complex128", 16, cudatypes.C64F, cudatypes.C64F, cublas.Compute64F, &float64Kind, 0x1p-52}
)

func kindOf[T Element]() *kind {
	switch any((*T)(nil)).(type) {
	case *mem.Float16:
		return &float16Kind
	case *mem.BFloat16:
		return &bfloat16Kind
	case *float32:
		return &float32Kind
	case *float64:
		return &float64Kind
	case *complex64:
		return &complex64Kind
	}
	return &complex128Kind
}

func (k *kind) isComplex() bool { return k.real != nil }

// isHalf reports whether k is summed in a wider type than its own.
func (k *kind) isHalf() bool { return k.data != k.scalar }

// checkResult refuses a result that the libraries do not give for a product of k.
func (k *kind) checkResult(result *kind) error {
	switch {
	case result == k, k.isHalf() && result == &float32Kind:
		return nil
	case k.isHalf():
		return unsupported("a product of %s gives %[1]s or float32, and not %s", k.name, result.name)
	}
	return unsupported("a product of %s gives %[1]s, and not %s", k.name, result.name)
}

// widen returns any element or number without loss, but for an int above 2⁵³.
func widen[T Element | int](value T) complex128 {
	switch v := any(value).(type) {
	case mem.Float16:
		return complex(float64(v.Float32()), 0)
	case mem.BFloat16:
		return complex(float64(v.Float32()), 0)
	case int:
		return complex(float64(v), 0)
	case float32:
		return complex(float64(v), 0)
	case float64:
		return complex(v, 0)
	case complex64:
		return complex128(v)
	}
	return any(value).(complex128)
}
