package blas

import (
	"github.com/cudagen/cudagen/wrappers/mem"
)

// maxSpan bounds the sizes that a library is given, and the elements from the first to the last of any operand. Some
// kernels index with 32 bits, even in the 64-bit functions: beyond 2³¹, cuBLAS 13.1 returns 0 for a norm, and faults on
// some thin products. The margin is for loops that step past the end.
const maxSpan = 2_000_000_000

// inParts divides a vector into parts that span at most maxSpan.
func inParts(length, stride int, f func(first, n int) error) error {
	most := (maxSpan-1)/stride + 1
	for first := 0; first < length; first += most {
		if err := f(first, min(most, length-first)); err != nil {
			return err
		}
	}
	return nil
}

// element returns the address of an element of a vector.
func (l *layout) element(i int) mem.Ptr[byte] {
	return l.address() + mem.Ptr[byte](i*l.stride*l.kind.size)
}

// span returns that of count matrices, which have those rows and columns after the op.
func (s side) span(rows, cols, count int32) int {
	if s.transposes() {
		rows, cols = cols, rows
	}
	return int(count-1)*int(s.step) + int(cols-1)*int(s.stride) + int(rows)
}

// fits reports whether the first count matrices of each operand span at most maxSpan.
func (g *gemm) fits(count int32) bool {
	return max(g.a.span(g.m, g.k, count), g.b.span(g.k, g.n, count), g.c.span(g.m, g.n, count)) <= maxSpan
}

// inParts halves a product until its parts fit. It never divides a sum, whose parts would each be rounded, so
// checkTerms must have passed.
func (g gemm) inParts(f func(part gemm) error) error {
	rest := g
	switch {
	case g.fits(g.count):
		return f(g)
	case g.fits(1):
		g.count, rest.count = halves(g.count)
		rest.skip(int(g.count), 0, 0)
	case g.a.span(g.m, g.k, 1) > maxSpan:
		g.m, rest.m = halves(g.m)
		rest.skip(0, int(g.m), 0)
	default:
		g.n, rest.n = halves(g.n)
		rest.skip(0, 0, int(g.n))
	}
	if err := g.inParts(f); err != nil {
		return err
	}
	return rest.inParts(f)
}

// halves keeps the second half of a large size aligned, as the fastest kernels need.
func halves(n int32) (first, second int32) {
	first = n / 2
	if first > 256 {
		first -= first % 256
	}
	return first, n - first
}

// skip moves the addresses past some matrices, rows and columns of the result.
func (g *gemm) skip(matrices, rows, cols int) {
	offset := func(s side, k *kind, rows, cols int) mem.Ptr[byte] {
		if s.transposes() {
			rows, cols = cols, rows
		}
		return mem.Ptr[byte]((matrices*int(s.step) + cols*int(s.stride) + rows) * k.size)
	}
	g.addressA += offset(g.a, g.input, rows, 0)
	g.addressB += offset(g.b, g.input, 0, cols)
	g.addressC += offset(g.c, g.result, rows, cols)
	if g.bias != 0 {
		g.bias += mem.Ptr[byte](rows * g.result.size)
	}
}

// checkTerms refuses an input that only dividing its sums would make small enough. lineEach says that each term of
// a sum lies in another line.
func (l *layout) checkTerms(lineEach bool) error {
	lines, width := l.lines()
	if lineEach && !l.empty() && (lines-1)*l.stride+width > maxSpan {
		return unsupported("%s with %s has sums whose terms span more than %d elements; "+
			"multiply it in parts, and add them with a Beta of 1", l.shape(), l.spacing(), maxSpan)
	}
	return nil
}
