package algo_test

import (
	"math"
	"slices"
	"testing"

	. "github.com/cudagen/cudagen/internal/testing/gputest"
	"github.com/cudagen/cudagen/wrappers/algo"
	"github.com/cudagen/cudagen/wrappers/mem"
)

func TestCopyKeepsEveryBit(t *testing.T) {
	r := onGPU(t)
	checkCopy[uint8](r, someSizes())
	checkCopy[float32](r, someSizes())
	checkCopy[mem.Float16](r, someSizes())
	checkCopy[pixel](r, someSizes())
	checkCopy[page](r, bulkySizes())
}

func checkCopy[T comparable](r *rig, plan []trial) {
	r.spawnEach(nameOfType[T](), plan, func(r *rig, n int) {
		data := randomBytes[T](r, n)
		dst := newOutput[T](r, n)
		OK(r, algo.Copy(r.s, dst.buf, input(r, data)))
		dst.expect("Copy", data)
		OK(r, algo.Copy(r.s, dst.buf, dst.buf))
		dst.expect("Copy onto itself", data)
	})
}

// expectLazy checks both ways to evaluate a lazy source.
func expectLazy[T comparable](r *rig, src algo.Lazy[T], want []T, equal func(a, b T) bool) {
	r.Helper()
	expectInt(r, "Len", src.Len(), len(want))
	dst := newOutput[T](r, len(want))
	OK(r, algo.Copy(r.s, dst.buf, src))
	dst.expectFunc("Copy", want, equal)
	expectSlice(r, "Download", Must(src.Download(r.ctx, r.s))(r), want, equal)
}

func TestMapSeesElementsPositionsAndArguments(t *testing.T) {
	r := onGPU(t)
	r.each(everySize(), func(n int) {
		xs, ys, scale := numbers[uint32](r, n), randomBytes[uint8](r, n), r.rand.Uint32()
		want := tabulate(n, func(i int) uint32 { return xs[i]*scale + uint32(ys[i]) + uint32(i) })
		args := []algo.Arg{algo.With("scale", scale), algo.Zip("y", input(r, ys))}
		expectLazy(r, algo.Map[uint32](input(r, xs), "x*scale + y + i", args...), want, identical)

		both := outputHolding(r, xs)
		OK(r, algo.Copy(r.s, both.buf, algo.Map[uint32](both.buf, "x*scale + y + i", args...)))
		both.expect("Copy in place", want)
	})
}

func TestMapWritesOverAZippedBufferOfAnotherType(t *testing.T) {
	r := onGPU(t)
	r.each(someSizes(), func(n int) {
		xs, ys := numbers[int16](r, n), randomBytes[int32](r, n)
		both := outputHolding(r, ys)
		floats := Must(mem.Cast[float32](both.buf))(r)
		OK(r, algo.Copy(r.s, floats, algo.Map[float32](input(r, xs), "x ^ y", algo.Zip("y", both.buf))))
		both.expect("the bits", tabulate(n, func(i int) int32 {
			return int32(math.Float32bits(float32(int32(xs[i]) ^ ys[i])))
		}))
	})
}

func TestMapOfStructs(t *testing.T) {
	r := onGPU(t)
	r.spawnEach("to and from", someSizes(), func(r *rig, n int) {
		xs, ys := randomBytes[gappy](r, n), randomBytes[shear](r, n)
		src := algo.Map[affineMap](input(r, xs), "{x.Sum + x.First, y.V[2] + x.Last}", algo.Zip("y", input(r, ys)))
		expectLazy(r, src, tabulate(n, func(i int) affineMap {
			return affineMap{xs[i].Sum + uint32(xs[i].First), ys[i].V[2] + uint32(xs[i].Last)}
		}), identical)
	})
	r.spawnEach("as arguments", someSizes(), func(r *rig, n int) {
		xs, g := numbers[uint8](r, n), randomBytes[gappy](r, 1)[0]
		on, table := oneOf(r, true, false), [4]int16{-300, 7, 0, 32767}
		src := algo.Map[int64](input(r, xs), "on ? table[x % 4] * (i - 5) : g.Last - g.First",
			algo.With("on", on), algo.With("g", g), algo.With("table", table))
		expectLazy(r, src, tabulate(n, func(i int) int64 {
			if on {
				return int64(table[xs[i]%4]) * int64(i-5)
			}
			return int64(g.Last) - int64(g.First)
		}), identical)
	})
}

func TestMapOfFloats(t *testing.T) {
	r := onGPU(t)
	r.spawnEach("no product is fused", someSizes(), func(r *rig, n int) {
		// A fused x*x - y would give the rounding error of the square, where two operations give 0.
		xs := numbers[float32](r, n)
		ys := tabulate(n, func(i int) float32 { return xs[i] * xs[i] })
		want := tabulate(n, func(i int) float32 { return float32(xs[i]*xs[i]) - ys[i] })
		expectLazy(r, algo.Map[float32](input(r, xs), "x*x - y", algo.Zip("y", input(r, ys))), want, sameOrBothNaN)
	})
	r.spawnEach("halves appear as float", someSizes(), func(r *rig, n int) {
		xs, ys, shift := numbers[mem.Float16](r, n), numbers[mem.BFloat16](r, n), mem.NewFloat16(0.3)
		args := []algo.Arg{algo.Zip("y", input(r, ys)), algo.With("shift", shift)}
		src := algo.Map[mem.BFloat16](input(r, xs), "x*x + shift - y", args...)
		expectLazy(r, src, tabulate(n, func(i int) mem.BFloat16 {
			x := xs[i].Float32()
			return mem.NewBFloat16(float32(x*x) + shift.Float32() - ys[i].Float32())
		}), sameOrBothNaN)
	})
	r.spawnEach("the result saturates", someSizes(), func(r *rig, n int) {
		xs := numbers[celsius](r, n)
		want := tabulate(n, func(i int) ticket { return converted[ticket](xs[i] * 3) })
		expectLazy(r, algo.Map[ticket](input(r, xs), "x * 3"), want, identical)
	})
}

func TestSequence(t *testing.T) {
	r := onGPU(t)
	checkSequence[int8](r, 100, -7)
	checkSequence[uint64](r, math.MaxUint64-5, 1<<62+1)
	checkSequence[float32](r, 1e6, -0.1)
	checkSequence[float64](r, -1000.1, 0.1)
	r.spawnEach("converted to Float16", someSizes(), func(r *rig, n int) {
		want := tabulate(n, func(i int) mem.Float16 { return fromFloat[mem.Float16](-3 + float64(float64(i)*0.3)) })
		expectLazy(r, algo.Convert[mem.Float16](algo.Sequence(n, -3, 0.3)), want, identical)
	})
}

func checkSequence[T algo.Number](r *rig, first, step T) {
	r.spawnEach(nameOfType[T](), someSizes(), func(r *rig, n int) {
		expectLazy(r, algo.Sequence(n, first, step), tabulate(n, func(i int) T {
			if isFloat[T]() {
				return fromFloat[T](toFloat(first) + float64(float64(i)*toFloat(step)))
			}
			return first + T(i)*step
		}), identical)
	})
}

func TestConvert(t *testing.T) {
	r := onGPU(t)
	// Integers wrap, and extend by the sign of the source.
	checkConvert[int8, uint64](r)
	checkConvert[uint64, int8](r)
	checkConvert[int, uint32](r)
	// Floats saturate. The GPU has no instruction for that below 32 bits.
	checkConvert[int8, float32](r)
	checkConvert[uint16, float64](r)
	checkConvert[int32, float64](r)
	checkConvert[uint32, float32](r)
	checkConvert[int64, float32](r)
	checkConvert[uintptr, float64](r)
	checkConvert[uint8, mem.Float16](r)
	checkConvert[int16, mem.BFloat16](r)
	// On the way to a half, a stop at float32 or float64 would round twice.
	checkConvert[float32, uint64](r)
	checkConvert[float64, int64](r)
	checkConvert[mem.Float16, int32](r)
	checkConvert[mem.BFloat16, int32](r)
	checkConvert[mem.BFloat16, uint64](r)
	checkConvert[float32, float64](r)
	checkConvert[mem.Float16, float32](r)
	checkConvert[mem.Float16, float64](r)
	checkConvert[mem.BFloat16, float64](r)
	checkConvert[mem.Float16, mem.BFloat16](r)
	checkConvert[float64, mem.Float16](r)
}

func checkConvert[R, T algo.Number](r *rig) {
	r.spawn(nameOfType[T]()+" to "+nameOfType[R](), func(r *rig) {
		data := awkwardToConvert[T](r)
		r.trial = trial{n: len(data), pattern: withNaNs, shifted: true}
		got := Must(algo.Convert[R](input(r, data)).Download(r.ctx, r.s))(r)
		expectInt(r, "the length", len(got), len(data))
		for i, x := range data {
			if want := converted[R](x); !sameOrBothNaN(got[i], want) {
				r.Fatalf("at %d, %s became %s, want %s", i, describe(x), describe(got[i]), describe(want))
			}
		}
	})
}

// awkwardToConvert returns every value of a small type. Of a large one it returns the powers of two, the ties of each
// narrower float, and their neighbours.
func awkwardToConvert[T algo.Number](r *rig) []T {
	if widthOf[T]() <= 16 {
		return tabulate(1<<widthOf[T](), func(i int) T { return fromBits[T](uint64(i)) })
	}
	data := slices.Concat(edgesOf[T](), nansOf[T](), randomBytes[T](r, 2000))
	add := func(x T) {
		for _, bits := range []uint64{toBits(x) - 1, toBits(x), toBits(x) + 1} {
			data = append(data, fromBits[T](bits), -fromBits[T](bits))
		}
	}
	for _, digits := range []int{1, 2, 8, 11, 24, 53} {
		for _, tie := range []uint64{1 << digits, 1<<digits + 1, 1<<digits + 3, 2<<digits - 1} {
			for exponent := -152; exponent <= 128; exponent++ {
				if isFloat[T]() {
					add(fromFloat[T](math.Ldexp(float64(tie), exponent-digits)))
				} else if exponent >= digits && exponent < widthOf[T]() {
					add(T(tie << (exponent - digits)))
				}
			}
		}
	}
	return data
}

// converted is the reference for Convert.
func converted[R, T algo.Number](x T) R {
	switch {
	case isFloat[T]() && isFloat[R]():
		return fromFloat[R](toFloat(x))
	case isFloat[T]():
		return saturated[R](toFloat(x))
	case !isFloat[R]() || widthOf[R]() == 64:
		return R(x)
	case x < 0:
		return fromFloat[R](-stickyFloat(-uint64(x)))
	}
	return fromFloat[R](stickyFloat(uint64(x)))
}

func saturated[R algo.Number](f float64) R {
	lowest, highest := limitsOf[R]()
	switch {
	case math.IsNaN(f):
		return 0
	case f <= float64(lowest):
		return lowest
	case f >= float64(highest):
		return highest
	}
	return R(f)
}

// stickyFloat folds the bits that a float64 may not hold into one, as roundToOdd does.
func stickyFloat(u uint64) float64 {
	const lost = 1<<11 - 1
	if u >= 1<<53 && u&lost != 0 {
		u = u&^lost | (lost + 1)
	}
	return float64(u)
}
