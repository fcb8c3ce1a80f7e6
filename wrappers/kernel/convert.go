package kernel

import (
	"encoding/binary"
	"math"
	"reflect"
	"unsafe"

	"github.com/cudagen/cudagen/wrappers/internal/image"
)

// converts reports whether t is one of the types that Go gives an untyped constant, or is named after one.
func converts(t reflect.Type) bool {
	return t.Kind() == reflect.Int && t.Size() == 8 || t.Kind() == reflect.Float64
}

func (p *param) isNumber() bool {
	switch p.typ.Kind {
	case image.Unknown, image.Void, image.Pointer, image.Struct:
		return false
	}
	return p.typ.Lanes == 1
}

func (p *param) isFloat() bool {
	return p.typ.Kind == image.Float || p.typ.Kind == image.Half || p.typ.Kind == image.BFloat16
}

func (p *param) judgeConversion(t reflect.Type) *verdict {
	v := &verdict{action: convert, fromInteger: t.Kind() == reflect.Int}
	v.least, v.most = p.integerRange()
	switch isInt := v.fromInteger; {
	case p.isFloat() && !isInt && p.size == 8, !p.isFloat() && isInt && v.least == math.MinInt64:
		v.action = copy8
	case !p.isFloat() && isInt && p.size == 4:
		v.action = narrowInt
	}
	return v
}

// integerRange is that of both signs where the sign is not known, and stops at the end of an int64's.
func (p *param) integerRange() (least, most int64) {
	unused := 64 - 8*p.size
	least, most = math.MinInt64>>unused, math.MaxInt64>>max(unused-1, 0)
	switch p.typ.Kind {
	case image.Bool:
		return 0, 1
	case image.Signed:
		return least, math.MaxInt64 >> unused
	case image.Unsigned:
		return 0, most
	}
	return least, most
}

// convert writes the int or the float64 at from as the parameter's type.
func (v *verdict) convert(p *param, into, from unsafe.Pointer) error {
	var bits uint64
	var ok bool
	if v.fromInteger {
		bits, ok = v.fromInt(p, *(*int64)(from))
	} else {
		bits, ok = v.fromFloat(p, *(*float64)(from))
	}
	switch {
	case !ok && v.fromInteger:
		return outOfRange(*(*int64)(from), v, p)
	case !ok:
		return outOfRange(*(*float64)(from), v, p)
	case p.size == 4:
		*(*uint32)(into) = uint32(bits)
		return nil
	}
	var bytes [8]byte
	binary.LittleEndian.PutUint64(bytes[:], bits)
	copy(unsafe.Slice((*byte)(into), p.size), bytes[:])
	return nil
}

func (v *verdict) fromInt(p *param, n int64) (bits uint64, ok bool) {
	switch {
	case p.typ.Kind == image.Float && p.size == 4:
		return uint64(math.Float32bits(float32(n))), true // rounded once
	case p.isFloat():
		return v.fromFloat(p, float64(n))
	}
	return uint64(n), v.least <= n && n <= v.most
}

// fromFloat rounds to the nearest. Infinities and NaN stay what they are, but no finite number becomes one.
func (v *verdict) fromFloat(p *param, x float64) (bits uint64, ok bool) {
	switch {
	case p.typ.Kind == image.Half:
		return shortFloat(x, 10)
	case p.typ.Kind == image.BFloat16:
		return shortFloat(x, 7)
	case p.typ.Kind == image.Float && p.size == 8:
		return math.Float64bits(x), true
	case p.typ.Kind == image.Float:
		return uint64(math.Float32bits(float32(x))), math.IsInf(float64(float32(x)), 0) == math.IsInf(x, 0)
	case x != math.Trunc(x) || x < -(1<<63) || x >= 1<<64:
		return 0, false
	case x >= 1<<63:
		return uint64(x), p.size == 8 && p.typ.Kind != image.Signed
	}
	return v.fromInt(p, int64(x))
}

// shortFloat rounds x to a float of 16 bits, that many of which are the fraction.
func shortFloat(x float64, fraction int) (bits uint64, ok bool) {
	const signBit = 1 << 15
	infinity := uint64(signBit-1) >> fraction << fraction
	sign := math.Float64bits(x) >> 48 & signBit
	switch {
	case math.IsNaN(x):
		return signBit - 1, true
	case math.IsInf(x, 0):
		return sign | infinity, true
	}
	lowest := 2 - 1<<(14-fraction) // the exponent of the smallest normal number, and of those below it
	exponent := max(math.Ilogb(x), lowest)
	digits := math.RoundToEven(math.Ldexp(math.Abs(x), fraction-exponent))
	bits = uint64(exponent-lowest)<<fraction + uint64(digits) // the leading digit raises the exponent by one
	return sign | bits, bits < infinity
}
