package mem

import "math"

// Float16 is CUDA's __half: an IEEE number with 5 bits of exponent and 10 of fraction.
//
// As an integer it is those bits, so Float16(1) is not 1.0, and Go's operators do not see the number.
// Make one with [NewFloat16], and compute with [Float16.Float32].
type Float16 uint16

// BFloat16 is CUDA's __nv_bfloat16: the upper half of a float32, with 8 bits of exponent and 7 of fraction.
// As an integer it is those bits, like a [Float16].
type BFloat16 uint16

const (
	sign16     = 1 << 15
	infinity16 = 0x1f << 10
	nan16      = 0x7fff // what the GPU makes of every NaN, in both formats
	sign32     = 1 << 31
	infinity32 = 0xff << 23
)

// The tables below spare a Float16's conversions any branch between zeros, subnormals and normal numbers,
// which the CPU would mispredict in a slice that mixes them.

// rounders has, for each sign and exponent of a float32 below 65536, the number whose last place is the Float16's.
// Adding it makes the CPU round, and count those places in the sum's low 16 bits. The result's sign and exponent are
// there already, less one for a normal number's leading 1. A carry from the rounding raises the exponent.
var rounders = func() (table [512]float32) {
	for i := range table {
		sign, exponent := uint32(i>>8), uint32(min(max(i&0xff-127, -14), 15)+14)
		table[i] = math.Float32frombits(sign<<31 | (exponent-14+13+127)<<23 | sign<<15 | exponent<<10)
	}
	return table
}()

// binades has, for each sign and exponent of a finite Float16, its first number and the step to the next.
var binades = func() (table [64]struct{ first, step float32 }) {
	for i := range table {
		sign, exponent := float64(1-i>>5*2), i&0x1f
		step := math.Ldexp(sign, max(exponent, 1)-15-10)
		table[i].first, table[i].step = float32(step*float64(min(exponent, 1)<<10)), float32(step)
	}
	return table
}()

// NewFloat16 returns the nearest Float16, and the even one in a tie.
// From ±65520 on that is an infinity. Every NaN becomes 0x7fff.
func NewFloat16(f float32) Float16 {
	const tooLarge = (127 + 16) << 23 // 65536
	bits := math.Float32bits(f)
	if size := bits &^ sign32; size >= tooLarge {
		if size > infinity32 {
			return nan16
		}
		return Float16(bits>>16&sign16 | infinity16)
	}
	return Float16(math.Float32bits(f + rounders[bits>>23]))
}

// Float32 returns the same number, exactly. A NaN keeps its sign and its payload.
func (h Float16) Float32() float32 {
	if h&infinity16 == infinity16 {
		return math.Float32frombits(uint32(h&sign16)<<16 | infinity32 | uint32(h&0x3ff)<<13)
	}
	b := &binades[h>>10]
	return b.first + b.step*float32(h&0x3ff)
}

// NewBFloat16 returns the nearest BFloat16, and the even one in a tie. Every NaN becomes 0x7fff.
func NewBFloat16(f float32) BFloat16 {
	bits := math.Float32bits(f)
	if bits&^sign32 > infinity32 {
		return nan16
	}
	return BFloat16((bits + 0x7fff + bits>>16&1) >> 16)
}

// Float32 returns the same number, exactly. A NaN keeps its sign and its payload.
func (b BFloat16) Float32() float32 { return math.Float32frombits(uint32(b) << 16) }
