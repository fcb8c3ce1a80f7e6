package algo

import (
	"cmp"
	"context"
	"errors"

	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/core"
	"github.com/cudagen/cudagen/wrappers/internal/libwork"
	"github.com/cudagen/cudagen/wrappers/mem"
	"github.com/cudagen/cudagen/wrappers/owner"
)

// Source is an algorithm's input: a *[mem.Buffer] or a [Lazy]. Any other type is refused.
type Source[T any] interface {
	Len() int
	Download(ctx context.Context, s *cuda.Stream) ([]T, error)
}

// Lazy is elements that are stored nowhere: the kernel that reads them computes them, from what its buffers hold then.
// It needs no Close, keeps no buffer open, and may be used any number of times, from any goroutine.
// A mistake in it is an error of the call that reads it.
type Lazy[T any] struct{ node *node }

// Len returns the number of elements.
func (l Lazy[T]) Len() int {
	if l.node == nil {
		return 0
	}
	return l.node.length
}

// Download computes the elements on s, and returns them.
func (l Lazy[T]) Download(ctx context.Context, s *cuda.Stream) ([]T, error) {
	if err := l.source().err; err != nil {
		return nil, cuda.Wrap("download", err)
	}
	if isPreparing(s) {
		return make([]T, l.Len()), Copy(s, nil, l)
	}
	stored, err := allocate[T](ctx, s, l.Len())
	if err != nil {
		return nil, cuda.Wrap("download", err)
	}
	var data []T
	err = download(ctx, s, l.node, elementOf[T](), stored, func() (err error) {
		data, err = stored.Download(ctx, s)
		return err
	})
	if err != nil {
		return nil, err
	}
	return data, nil
}

// An anyBuffer is a *mem.Buffer of any element type.
type anyBuffer interface {
	core.Operand
	Len() int
	Close() error
}

// download computes src into stored, has read fetch that, and closes it.
func download(ctx context.Context, s *cuda.Stream, src *node, e *element, stored anyBuffer, read func() error) error {
	c := newCall(ctx, "download", s)
	c.waits = true
	c.copy(c.untypedOutput("the destination", core.ViewOf(stored), e, stored.Len()), c.input("the source", src))
	notices := c.work.Notices()
	err := c.queue()
	if err == nil {
		err = read()
	}
	if err == nil {
		err = cuda.Wrap("download", notices.Await(ctx))
	}
	return errors.Join(err, stored.Close())
}

func (l Lazy[T]) source() *node {
	if l.node == nil {
		return failed(libwork.Invalid("the Lazy is the zero value"))
	}
	return l.node
}

func sourceOf[T any](src Source[T]) *node {
	switch src := src.(type) {
	case *mem.Buffer[T]:
		e := elementOf[T]()
		return &node{form: bufferForm, element: e, length: src.Len(), view: core.ViewOf(src), weight: 1, err: e.err}
	case Lazy[T]:
		return src.source()
	case nil:
		return failed(owner.Nil("source"))
	}
	return failed(libwork.Invalid("a source is a *mem.Buffer or a Lazy, and this is a %T", src))
}

// Map returns the value of a CUDA C++ expression for each element of src. In it, x is the element and i its position,
// and the args have their names.
//
//	algo.Map[float32](x, "a*x + y", algo.With("a", float32(2)), algo.Zip("y", y))
//
// A number is converted to R as by [Convert]. A half appears as a float. A struct has its Go fields, and is built
// with braces: "{x.Price * 2, x.ID}". The expression may be evaluated more than once for an element.
func Map[R, T any](src Source[T], expression string, args ...Arg) Lazy[R] {
	return Lazy[R]{mapped(elementOf[R](), sourceOf(src), expression, args...)}
}

func mapped(result *element, src *node, expression string, args ...Arg) *node {
	if err := cmp.Or(src.err, result.err); err != nil {
		return failed(err).giving(result, src.length)
	}
	f := newFunction(expression, result, []param{{"x", src.element}, {"i", elementOf[int64]()}}, args)
	parts := append(make([]*node, 0, 4+len(args)), &result.node, f, src, position)
	n := template("Mapped", appendInputs(parts, args)...).giving(result, src.length)
	n.mismatch = cmp.Or(n.mismatch, checkZips(args, src.length))
	return n.outlinedIfBulky()
}

// Convert returns the elements of src as another type. Integers wrap as in Go. A float is cut toward zero and saturates
// in an integer type, where a NaN gives 0. A number is rounded once, to nearest even, to fit a float type.
func Convert[R, T Number](src Source[T]) Lazy[R] {
	result, from := elementOf[R](), sourceOf(src)
	return Lazy[R]{template("Mapped", &result.node, template("Conversion", &result.node), from).giving(result, from.length)}
}

// maxSequence is more than any GPU has memory for.
const maxSequence = 1 << 40

// Sequence returns the n numbers first, first+step, first+2*step and so on. Integers wrap. Floats are computed in
// float64, each from its position.
//
// Halves are refused, because Go would take a constant for their bits. [Convert] a sequence of float64 instead.
func Sequence[T Number](n int, first, step T) Lazy[T] {
	if n < 0 || int64(n) > maxSequence {
		return Lazy[T]{failed(libwork.Invalid("a sequence has from 0 to 2^40 elements, not %d", n))}
	}
	e := elementOf[T]()
	if e.class == half {
		err := libwork.Invalid("a sequence cannot be of %v, whose constants are bits; Convert one of float64", e.typ)
		return Lazy[T]{failed(err).giving(e, n)}
	}
	f := template("Progression", &e.node)
	return Lazy[T]{template("Mapped", &e.node, f, position, valueOf(first), valueOf(step)).giving(e, n)}
}
