package blas

import (
	"cmp"

	"github.com/cudagen/cudagen/bindings/cublas"
	"github.com/cudagen/cudagen/wrappers/cuda"
)

// Axpy queues y += alpha × x. The two must not overlap.
func Axpy[T Element, N Number](s *cuda.Stream, y Vector[T], alpha N, x Vector[T]) error {
	var to, from layout
	err := cmp.Or(about("y", y.describe(&to)), about("x", x.describe(&from)))
	if err == nil {
		err = axpy(s, &to, widen(alpha), &from)
	}
	return cuda.Wrap("add a multiple of a vector", err)
}

func axpy(s *cuda.Stream, y *layout, alpha complex128, x *layout) error {
	k := y.kind
	if err := cmp.Or(checkLengths(x, y), k.checkFactor("alpha", alpha)); err != nil {
		return err
	}
	if x.conjugated {
		return unsupported("x is a conjugated view, which cuBLAS cannot add")
	}
	var c call
	if err := c.begin(s, "y", y); err != nil {
		return err
	}
	if err := c.read("x", x, y); err != nil {
		return err
	}
	if err := missing(cublas.Load()); err != nil || y.empty() {
		return err
	}
	return c.runBasic(cublas.PointerModeHost, func(h *basic) error {
		h.factors.set(k, alpha, 0)
		return inParts(y.rows, max(x.stride, y.stride), func(first, n int) error {
			return cublas.AxpyEx64(h.raw, int64(n), h.factors.alpha(), k.scalar,
				x.element(first), k.data, int64(x.stride), y.element(first), k.data, int64(y.stride), k.scalar)
		})
	})
}

func checkLengths(x, y *layout) error {
	if x.rows != y.rows {
		return invalid("x has %d elements and y has %d", x.rows, y.rows)
	}
	return nil
}

// Scale queues x *= alpha.
func Scale[T Element, N Number](s *cuda.Stream, x Vector[T], alpha N) error {
	var l layout
	err := about("x", x.describe(&l))
	if err == nil {
		err = scale(s, &l, widen(alpha))
	}
	return cuda.Wrap("scale a vector", err)
}

func scale(s *cuda.Stream, x *layout, alpha complex128) error {
	k := x.kind
	var c call
	if err := cmp.Or(k.checkFactor("alpha", alpha), c.begin(s, "x", x)); err != nil {
		return err
	}
	if err := missing(cublas.Load()); err != nil || x.empty() {
		return err
	}
	return c.runBasic(cublas.PointerModeHost, func(h *basic) error {
		h.factors.set(k, alpha, 0)
		return inParts(x.rows, x.stride, func(first, n int) error {
			return cublas.ScalEx64(h.raw, int64(n), h.factors.alpha(), k.scalar,
				x.element(first), k.data, int64(x.stride), k.scalar)
		})
	})
}
