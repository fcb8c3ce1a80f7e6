package blas

import (
	"cmp"

	"github.com/cudagen/cudagen/bindings/cublas"
	"github.com/cudagen/cudagen/bindings/cublaslt"
	"github.com/cudagen/cudagen/wrappers/cuda"
)

// A product is c = a × b, each of which has been checked by itself.
type product struct {
	c, a, b layout
	bias    layout // its view is nil if there is none
}

// names are what the user calls the operands of a product.
type names struct{ c, a, b string }

var (
	matrixNames = names{"c", "a", "b"}
	columnNames = names{"y", "a", "x"}
	rowNames    = names{"y", "x", "a"}
)

func (p *product) queue(s *cuda.Stream, opts *Options, names *names) error {
	if err := p.check(opts, names); err != nil {
		return err
	}
	var c call
	if err := c.begin(s, names.c, &p.c); err != nil {
		return err
	}
	if err := cmp.Or(c.read(names.a, &p.a, &p.c), c.read(names.b, &p.b, &p.c)); err != nil {
		return err
	}
	var g gemm
	g.describe(p, opts)
	if p.bias.view != nil || opts.Activation != NoActivation {
		return p.queueFused(&c, &g, opts.Activation)
	}
	if err := missing(cublas.Load()); err != nil || p.c.empty() {
		return err
	}
	if g.isSmall() && cublaslt.Load() == nil {
		return c.runPlanned(&g, cublaslt.EpilogueDefault)
	}
	return c.runBasic(cublas.PointerModeHost, g.issue)
}

func (p *product) check(opts *Options, names *names) error {
	c, a, b := &p.c, &p.a, &p.b
	switch {
	case a.cols != b.rows || a.rows != c.rows || b.cols != c.cols,
		a.count != c.count && a.count != 1,
		b.count != c.count && b.count != 1:
		return invalid("%s times %s does not give %s", a.shape(), b.shape(), c.shape())
	case a.conjugated && a.transposed == c.transposed:
		return unconjugable(names.a, names.c)
	case b.conjugated && b.transposed == c.transposed:
		return unconjugable(names.b, names.c)
	}
	return cmp.Or(a.kind.checkResult(c.kind), c.checkWidths(), a.checkWidths(), b.checkWidths(),
		a.checkTerms(a.transposed), b.checkTerms(!b.transposed),
		c.kind.checkFactor("Alpha", opts.Alpha.value), c.kind.checkFactor("Beta", opts.Beta.value))
}

func unconjugable(input, result string) error {
	return unsupported("%s is conjugated but stored the same way round as %s; "+
		"cuBLAS conjugates only what it transposes", input, result)
}

func (p *product) queueFused(c *call, g *gemm, activation Activation) error {
	biased := p.bias.view != nil
	switch {
	case activation < NoActivation || activation > GELU:
		return invalid("the activation %d is none of NoActivation, ReLU and GELU", activation)
	case p.c.kind.isComplex():
		return unsupported("a bias or an activation needs a real type, and not %s", p.c.kind.name)
	case p.a.cols == 0 && !p.c.empty():
		return unsupported("a bias or an activation needs a product of at least one term")
	case biased && p.bias.rows != p.c.cols:
		return invalid("the bias has %d elements, but %s needs %d", p.bias.rows, p.c.shape(), p.c.cols)
	case biased && p.c.transposed:
		return unsupported("a bias needs a result that is stored by rows, and not a transposed view")
	}
	epilogue := epilogues[activation].plain
	if biased {
		if err := c.read("the bias", &p.bias, &p.c); err != nil {
			return err
		}
		epilogue, g.bias = epilogues[activation].biased, p.bias.address()
	}
	if err := missing(cublaslt.Load()); err != nil || p.c.empty() {
		return err
	}
	return c.runPlanned(g, epilogue)
}
