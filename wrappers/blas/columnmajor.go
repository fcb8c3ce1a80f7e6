package blas

import (
	"github.com/cudagen/cudagen/bindings/cublas"
	"github.com/cudagen/cudagen/wrappers/mem"
)

// A gemm is a product in the libraries' terms, where every line is a column: c, of m×n, is op(a) × op(b).
type gemm struct {
	gemmShape
	addressA, addressB, addressC mem.Ptr[byte]
	bias                         mem.Ptr[byte] // an element for each of m, or 0
	alpha, beta                  complex128
}

type gemmShape struct {
	input, result  *kind // their factors and sums have the same type
	compute        cublas.ComputeType
	m, n, k, count int32
	a, b, c        side
}

type side struct {
	op     cublas.Operation
	stride int32
	step   int64
}

func (s side) transposes() bool { return s.op != cublas.OpN }

// sideOf returns how a library reads l for a result whose lines it takes as columns.
func sideOf(l, result *layout) side {
	s := side{cublas.OpN, int32(l.stride), int64(l.step)}
	if l.conjugated {
		s.op = cublas.OpC
	} else if l.transposed != result.transposed {
		s.op = cublas.OpT
	}
	return s
}

func (g *gemm) describe(p *product, opts *Options) {
	c, a, b := &p.c, &p.a, &p.b
	if !c.transposed {
		a, b = b, a // the library sees the transpose of c, which is bᵀ × aᵀ
	}
	lines, width := c.lines()
	g.input, g.result, g.compute = a.kind, c.kind, a.kind.compute
	if opts.TF32 && (g.input == &float32Kind || g.input == &complex64Kind) {
		g.compute = cublas.Compute32FFastTf32
	}
	g.m, g.n, g.k, g.count = int32(width), int32(lines), int32(p.a.cols), int32(c.count)
	g.a, g.b, g.c = sideOf(a, c), sideOf(b, c), sideOf(c, c)
	g.addressA, g.addressB, g.addressC = a.address(), b.address(), c.address()
	g.alpha, g.beta = opts.Alpha.or(1), opts.Beta.or(0)
	if g.k == 0 {
		// An empty buffer has no address, and the library wants one although it reads nothing.
		g.addressA, g.addressB, g.alpha = g.addressC, g.addressC, 0
		g.a, g.b = side{stride: g.m}, side{stride: 1}
	}
}

func (g *gemm) issue(h *basic) error {
	return g.inParts(func(part gemm) error { return part.issuePart(h) })
}

func (g *gemm) issuePart(h *basic) error {
	h.factors.set(g.result, g.alpha, g.beta)
	alpha, beta := h.factors.alpha(), h.factors.beta()
	input, result := g.input.data, g.result.data
	if g.count == 1 {
		return cublas.GemmEx(h.raw, g.a.op, g.b.op, g.m, g.n, g.k,
			alpha, g.addressA, input, g.a.stride, g.addressB, input, g.b.stride,
			beta, g.addressC, result, g.c.stride, g.compute, cublas.GemmDefault)
	}
	return cublas.GemmStridedBatchedEx(h.raw, g.a.op, g.b.op, g.m, g.n, g.k,
		alpha, g.addressA, input, g.a.stride, g.a.step, g.addressB, input, g.b.stride, g.b.step,
		beta, g.addressC, result, g.c.stride, g.c.step, g.count, g.compute, cublas.GemmDefault)
}
