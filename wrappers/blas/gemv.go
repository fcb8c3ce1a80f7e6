package blas

import (
	"cmp"

	"github.com/cudagen/cudagen/wrappers/cuda"
)

// Gemv queues y = a × x. The result must not overlap an input. A bias has an element for each of y, whose stride must
// then be 1. The types are as for [Gemm].
func Gemv[R, T Element](s *cuda.Stream, y Vector[R], a Matrix[T], x Vector[T], opts Options) error {
	return cuda.Wrap("multiply a matrix and a vector", gemv(s, y, a, x, &opts))
}

// gemv is a product with one row or one column. That serves every type and option, and cuBLAS has kernels for it.
func gemv[R, T Element](s *cuda.Stream, y Vector[R], a Matrix[T], x Vector[T], opts *Options) error {
	var p product
	err := cmp.Or(about("y", y.describe(&p.c)), about("a", a.describe(&p.a)), about("x", x.describe(&p.b)))
	if err != nil {
		return err
	}
	switch {
	case a.Cols != x.Len || a.Rows != y.Len:
		return invalid("%s times %s does not give %s", p.a.shape(), p.b.shape(), p.c.shape())
	case p.b.conjugated:
		return unsupported("x is a conjugated view, which cuBLAS cannot multiply by")
	case opts.Bias != nil && p.c.stride != 1:
		return unsupported("y has a stride of %d, but a bias needs one of 1", p.c.stride)
	case p.c.stride != 1 || p.a.conjugated && p.a.transposed:
		return multiply[R](s, &p, opts, &columnNames)
	}
	// yᵀ = xᵀ × aᵀ has the bias along its row.
	p.a, p.b = p.b, p.a
	p.a.toRow()
	p.b.transpose()
	p.c.toRow()
	return multiply[R](s, &p, opts, &rowNames)
}

// toRow transposes a vector, and makes it one line if it has no gaps.
func (l *layout) toRow() {
	l.transpose()
	if l.stride == 1 {
		l.transposed, l.stride = false, max(l.cols, 1)
	}
}
