package blas

import (
	"cmp"
	"context"

	"github.com/cudagen/cudagen/bindings/cublas"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/mem"
)

const opDot = "take a dot product"

// Dot returns the sum of the products of the elements of x and y, and waits for it.
// It conjugates nothing by itself: the inner product of complex vectors is that of x.Conj() and y.
func Dot[T Element](ctx context.Context, s *cuda.Stream, x, y Vector[T]) (sum T, err error) {
	d, err := newDot(x, y)
	if err == nil {
		sum, err = reduceNow[T](ctx, s, d, "DotAsync")
	}
	return sum, cuda.Wrap(opDot, err)
}

// DotAsync queues [Dot], with its result in a buffer of one element.
func DotAsync[T Element](s *cuda.Stream, result *mem.Buffer[T], x, y Vector[T]) error {
	d, err := newDot(x, y)
	if err == nil {
		err = reduce(s, result, d)
	}
	return cuda.Wrap(opDot, err)
}

type dot struct{ x, y layout }

func newDot[T Element](x, y Vector[T]) (*dot, error) {
	d := new(dot)
	if err := cmp.Or(about("x", x.describe(&d.x)), about("y", y.describe(&d.y))); err != nil {
		return nil, err
	}
	if d.x.conjugated && d.y.conjugated {
		return nil, unsupported("x and y are both conjugated; conjugate the result instead")
	}
	return d, cmp.Or(checkLengths(&d.x, &d.y), about("x", d.x.checkSpan()), about("y", d.y.checkSpan()))
}

func (d *dot) inputs() (x, y *layout) { return &d.x, &d.y }

func (d *dot) issue(h *basic, result mem.Ptr[byte]) error {
	x, y, k := &d.x, &d.y, d.x.kind
	if y.conjugated {
		x, y = y, x
	}
	f := cublas.DotEx64
	if x.conjugated {
		f = cublas.DotcEx64
	}
	return f(h.raw, int64(x.rows), x.address(), k.data, int64(x.stride), y.address(), k.data, int64(y.stride),
		result, k.data, k.scalar)
}
