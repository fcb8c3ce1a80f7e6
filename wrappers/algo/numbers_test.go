package algo_test

import (
	"cmp"
	"math"
	"unsafe"

	"github.com/cudagen/cudagen/wrappers/algo"
	"github.com/cudagen/cudagen/wrappers/mem"
)

// Named types, which must act as the types under them.
type (
	celsius float32
	ticket  int16
)

func widthOf[T any]() int {
	var zero T
	return 8 * int(unsafe.Sizeof(zero))
}

func isHalf[T any]() bool {
	switch any((*T)(nil)).(type) {
	case *mem.Float16, *mem.BFloat16:
		return true
	}
	return false
}

func isFloat[T algo.Number]() bool { return T(1)/2 != 0 || isHalf[T]() }

// isSigned is for integers.
func isSigned[T algo.Number]() bool { return T(0)-1 < 0 }

func isNaN[T algo.Number](x T) bool { return math.IsNaN(toFloat(x)) }

// fromBits takes the low bits.
func fromBits[T algo.Number](bits uint64) T { return *(*T)(unsafe.Pointer(&bits)) }

func toBits[T algo.Number](x T) (bits uint64) {
	*(*T)(unsafe.Pointer(&bits)) = x
	return bits
}

func toFloat[T algo.Number](x T) float64 {
	switch half := any(x).(type) {
	case mem.Float16:
		return float64(half.Float32())
	case mem.BFloat16:
		return float64(half.Float32())
	}
	return float64(x)
}

// fromFloat rounds once. For an integer type, f must be in its range.
func fromFloat[T algo.Number](f float64) T {
	switch any((*T)(nil)).(type) {
	case *mem.Float16:
		return T(mem.NewFloat16(roundToOdd(f)))
	case *mem.BFloat16:
		return T(mem.NewBFloat16(roundToOdd(f)))
	}
	return T(f)
}

// roundToOdd keeps in its last bit whether anything was lost, so that a second rounding gives what a single one would.
func roundToOdd(f float64) float32 {
	nearest := float32(f)
	if float64(nearest) == f || math.IsNaN(f) {
		return nearest
	}
	bits := math.Float32bits(nearest)
	if math.Abs(float64(nearest)) > math.Abs(f) {
		bits--
	}
	return math.Float32frombits(bits | 1)
}

// compareNumbers is cmp.Compare, with halves taken as the numbers that they stand for.
func compareNumbers[T algo.Number](a, b T) int {
	if isHalf[T]() {
		return cmp.Compare(toFloat(a), toFloat(b))
	}
	return cmp.Compare(a, b)
}

func equivalent[T algo.Number](a, b T) bool { return compareNumbers(a, b) == 0 }

// sameOrBothNaN tells the zeros apart, but not the NaNs, whose bits arithmetic need not keep.
func sameOrBothNaN[T algo.Number](a, b T) bool { return toBits(a) == toBits(b) || isNaN(a) && isNaN(b) }

// limitsOf returns the ends of T's order, NaNs aside.
func limitsOf[T algo.Number]() (lowest, highest T) {
	sign := uint64(1) << (widthOf[T]() - 1)
	switch {
	case isFloat[T]():
		return fromFloat[T](math.Inf(-1)), fromFloat[T](math.Inf(1))
	case isSigned[T]():
		return fromBits[T](sign), fromBits[T](sign - 1)
	}
	return 0, fromBits[T](math.MaxUint64)
}

// edgesOf returns the awkward values of T, NaNs aside.
func edgesOf[T algo.Number]() (edges []T) {
	sign := uint64(1) << (widthOf[T]() - 1)
	magnitudes := []uint64{0, 1, 2, sign - 2, sign - 1}
	if isFloat[T]() {
		infinity := toBits(fromFloat[T](math.Inf(1)))
		firstNormal := infinity & -infinity
		magnitudes = []uint64{0, 1, firstNormal - 1, firstNormal, toBits(fromFloat[T](1)), infinity - 1, infinity}
	}
	for _, bits := range magnitudes {
		edges = append(edges, fromBits[T](bits), fromBits[T](bits|sign))
	}
	return edges
}

// nansOf returns signalling and quiet NaNs of both signs. An integer type gets its limits in their place.
func nansOf[T algo.Number]() (nans []T) {
	lowest, highest := limitsOf[T]()
	if !isFloat[T]() {
		return []T{lowest, highest}
	}
	sign := uint64(1) << (widthOf[T]() - 1)
	infinity := toBits(highest)
	quiet := (infinity & -infinity) >> 1
	for _, payload := range []uint64{1, quiet, quiet + 5, 2*quiet - 1} {
		nans = append(nans, fromBits[T](infinity|payload), fromBits[T](sign|infinity|payload))
	}
	return nans
}
