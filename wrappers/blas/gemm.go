package blas

import (
	"cmp"

	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/mem"
)

// Options changes a product into Activation(Alpha × product + Beta × result + Bias). The zero value changes nothing.
type Options struct {
	// Alpha multiplies the product. The default is 1.
	Alpha Scalar
	// Beta multiplies what the result held before. The default is 0, with which that is not read.
	Beta Scalar
	// Bias, unless it is nil, is added to every row. It is a *mem.Buffer of the result's type, with an element for each
	// column. The elements of a row of the result must lie side by side, and be real. A nil *mem.Buffer is a mistake
	// here as elsewhere, so leave the field unset for no bias.
	Bias cuda.Operand
	// Activation is applied last. It is for real types.
	Activation Activation
	// TF32 lets float32 and complex64 inputs be rounded to 10 bits of fraction, which tensor cores multiply several
	// times as fast. Other types ignore it.
	TF32 bool
}

// Activation is a function of each element of a result.
type Activation int

// The activations.
const (
	NoActivation Activation = iota
	ReLU                    // max(x, 0)
	GELU                    // in the form with tanh
)

// Gemm queues c = a × b. The result must not overlap an input.
//
// The result has the type of the inputs. With inputs of a 16-bit type it may also be float32, which keeps the sums as
// they were computed. Any other pair of types is [cuda.ErrNotSupported].
//
// A conjugated input must be stored the other way round from c, as a.H() is when a and c are plain matrices.
func Gemm[R, T Element](s *cuda.Stream, c Matrix[R], a, b Matrix[T], opts Options) error {
	var p product
	err := cmp.Or(about("c", c.describe(&p.c)), about("a", a.describe(&p.a)), about("b", b.describe(&p.b)))
	if err == nil {
		err = multiply[R](s, &p, &opts, &matrixNames)
	}
	return cuda.Wrap("multiply matrices", err)
}

// GemmBatched queues [Gemm] for each matrix of c, as one piece of work. An input with a Count of 1 serves them all,
// as the bias does.
func GemmBatched[R, T Element](s *cuda.Stream, c Batch[R], a, b Batch[T], opts Options) error {
	var p product
	err := cmp.Or(about("c", c.describe(&p.c)), about("a", a.describe(&p.a)), about("b", b.describe(&p.b)))
	if err == nil {
		err = multiply[R](s, &p, &opts, &matrixNames)
	}
	return cuda.Wrap("multiply batches", err)
}

func multiply[R Element](s *cuda.Stream, p *product, opts *Options, names *names) error {
	if opts.Bias != nil {
		data, ok := opts.Bias.(*mem.Buffer[R])
		if !ok {
			return invalid("the bias is a %T, but must be a *mem.Buffer[%s]", opts.Bias, p.c.kind.name)
		}
		bias := NewVector(data)
		if err := bias.describe(&p.bias); err != nil {
			return about("the bias", err)
		}
	}
	return p.queue(s, opts, names)
}
