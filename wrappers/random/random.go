package random

import (
	"math"
	"unsafe"

	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/core"
	"github.com/cudagen/cudagen/wrappers/internal/libwork"
	"github.com/cudagen/cudagen/wrappers/mem"
)

// Float is the element of a uniform or a normal fill.
type Float interface{ ~float32 | ~float64 }

// Integer is the element of an integer fill.
type Integer interface {
	~int8 | ~int16 | ~int32 | ~int64 | ~int | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~uint
}

// Uniform queues a fill with numbers that are uniform in (0, 1]: never 0, and sometimes exactly 1. A float32 is rounded
// from 32 random bits, and a float64 from 53.
func Uniform[T Float](s *cuda.Stream, g *Generator, dst *mem.Buffer[T]) error {
	f := fill{dst: core.ViewOf(dst), source: byPrecision[T](uniform32, uniform64)}
	return cuda.Wrap("fill with uniform numbers", f.run(s, g))
}

// Normal queues a fill with normally distributed numbers. Both parameters must be finite, and stddev not negative.
func Normal[T Float](s *cuda.Stream, g *Generator, dst *mem.Buffer[T], mean, stddev T) error {
	const op = "fill with normal numbers"
	f := fill{dst: core.ViewOf(dst), source: byPrecision[T](normal32, normal64)}
	f.mean, f.stddev = float64(mean), float64(stddev)
	switch {
	case !isFinite(f.mean):
		return cuda.Wrap(op, libwork.Invalid("the mean %v is not finite", mean))
	case !isFinite(f.stddev) || stddev < 0:
		return cuda.Wrap(op, libwork.Invalid("the standard deviation %v is negative or not finite", stddev))
	}
	return cuda.Wrap(op, f.run(s, g))
}

// Bits queues a fill with random bits, so that every value of T is equally likely.
func Bits[T Integer](s *cuda.Stream, g *Generator, dst *mem.Buffer[T]) error {
	f := fill{dst: core.ViewOf(dst), source: words}
	return cuda.Wrap("fill with random bits", f.run(s, g))
}

// Integers queues a fill with integers that are uniform in [lo, hi): from lo up to, but not including, hi.
// Each value's chance is right to one part in 2³², however wide the range.
// [mem.Float16] and [mem.BFloat16] satisfy Integer, but are refused: they would get the integers as their bits.
func Integers[T Integer](s *cuda.Stream, g *Generator, dst *mem.Buffer[T], lo, hi T) error {
	const op = "fill with random integers"
	switch any(lo).(type) {
	case mem.Float16, mem.BFloat16:
		return cuda.Wrap(op, libwork.Invalid("%T is no integer type; fill a buffer of integers, and convert it", lo))
	}
	if lo >= hi {
		return cuda.Wrap(op, libwork.Invalid("the range [%v, %v) is empty", lo, hi))
	}
	f := fill{dst: core.ViewOf(dst), source: words}
	// A negative number wraps around, and so does the kernel's sum.
	f.interval = interval{lo: uint64(lo), span: uint64(hi) - uint64(lo), size: int(unsafe.Sizeof(lo))}
	return cuda.Wrap(op, f.run(s, g))
}

func byPrecision[T Float](single, double source) source {
	if unsafe.Sizeof(T(0)) == 4 {
		return single
	}
	return double
}

func isFinite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }
