package blas_test

import (
	"math"
	"path/filepath"
	"testing"

	. "github.com/cudagen/cudagen/internal/testing/gputest"
	"github.com/cudagen/cudagen/internal/testing/testenv"
	"github.com/cudagen/cudagen/wrappers/blas"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/cudatest"
	"github.com/cudagen/cudagen/wrappers/mem"
)

type (
	matrix = blas.Matrix[float32]
	vector = blas.Vector[float32]
	batch  = blas.Batch[float32]
)

func alloc[T any](e *Env, n int) *mem.Buffer[T] { return Keep(mem.Alloc[T](e.GPU, n))(e.T) }

func TestMistakesInProducts(t *testing.T) {
	e := Fake(t, cudatest.FakeOptions{})
	s, none := e.Stream, blas.Options{}
	c, a := blas.NewMatrix(alloc[float32](e, 24), 2, 3), blas.NewMatrix(alloc[float32](e, 24), 2, 4)
	b := blas.NewMatrix(alloc[float32](e, 24), 4, 3)
	z, w := blas.NewMatrix(alloc[complex64](e, 4), 2, 2), blas.NewMatrix(alloc[complex64](e, 4), 2, 2)
	h, g := blas.NewMatrix(alloc[mem.Float16](e, 4), 2, 2), blas.NewMatrix(alloc[mem.BFloat16](e, 4), 2, 2)
	f := blas.NewMatrix(c.Data, 2, 2)
	inF := blas.NewMatrix(Must(mem.Cast[mem.Float16](Must(c.Data.View(3, 5))(t)))(t), 2, 2) // from its last element on
	withA := func(a matrix) error { return blas.Gemm(s, c, a, b, none) }
	with := func(opts blas.Options) error { return blas.Gemm(s, c, a, b, opts) }
	results := func(c batch) error { return blas.GemmBatched(s, c, a.Batch(1), b.Batch(1), none) }

	closed, closedStream := alloc[float32](e, 8), Keep(e.GPU.NewStream())(t)
	OK(t, closed.Close())
	OK(t, closedStream.Close())
	elsewhere := Keep(mem.Alloc[float32](Keep(cuda.Open(1))(t), 8))(t)
	misaligned := Must(mem.Cast[complex64](Must(alloc[float32](e, 9).View(1, 9))(t)))(t)
	huge := matrix{Data: a.Data, Rows: 1 << 31}

	const bad, unsupported = cuda.ErrInvalidValue, cuda.ErrNotSupported
	for _, test := range []struct {
		err, want error
		phrase    string
	}{
		{withA(a.T()), bad, "multiply matrices: a 4×2 matrix times a 4×3 matrix does not give a 2×3 matrix"},
		{blas.Gemm(s, c.T(), a, b, none), bad, "does not give a 3×2 matrix"},
		{withA(matrix{Data: a.Data, Rows: 7, Cols: 4}), bad,
			"a: a 7×4 matrix with a stride of 4 needs 28 elements, but the buffer has 24"},
		{withA(matrix{Data: a.Data, Rows: 2, Cols: 4, Stride: 21}), bad, "needs 25 elements"},
		{withA(matrix{Data: a.Data, Rows: 2, Cols: 4, Stride: 3}), bad, "the stride must be at least 4"},
		{withA(matrix{Data: a.Data, Rows: -2, Cols: -4}), bad, "negative"},
		{withA(matrix{Data: a.Data, Rows: 2, Cols: 4, Stride: -4}), bad, "negative"},
		{withA(matrix{Data: a.Data, Rows: 1<<32 + 1, Cols: 1 << 32}), bad, "overflows"},
		{withA(matrix{Data: a.Data, Rows: 2, Cols: 4, Stride: math.MaxInt}), bad, "overflows"},
		{withA(matrix{Data: a.Data, Rows: 2, Cols: 4, Stride: 1 << 62}), bad, "the buffer has 24"},
		{blas.Gemm(s, huge, huge, matrix{Data: b.Data}, none), unsupported, "above the limit"},
		{withA(matrix{}), cuda.ErrClosed, "a: the buffer is nil"},
		{withA(blas.NewMatrix(closed, 2, 4)), cuda.ErrClosed, "a: the buffer is closed"},
		{withA(blas.NewMatrix(elsewhere, 2, 4)), cuda.ErrWrongContext, "a: "},
		{withA(blas.NewMatrix(c.Data, 2, 4)), bad, "a overlaps the result"},
		{blas.Gemm(nil, c, a, b, none), cuda.ErrClosed, "the stream is nil"},
		{blas.Gemm(closedStream, c, a, b, none), cuda.ErrClosed, "the stream is closed"},
		{blas.Gemm(s, blas.NewMatrix(c.Data.ReadOnly(), 2, 3), a, b, none), bad, "c: the view is read-only"},
		{blas.Gemm(s, z, blas.NewMatrix(misaligned, 2, 2), w, none), bad, "not a multiple of 8"},
		{blas.Gemm(s, z.H(), w, w, none), unsupported, "c is a conjugated view"},
		{blas.Gemm(s, z, w, w.H().T(), none), unsupported, "b is conjugated"},
		{blas.Gemm(s, z, w, w, blas.Options{Activation: blas.ReLU}), unsupported, "real type"},
		{blas.Gemm(s, h, f, f, none), unsupported, "a product of float32 gives float32, and not mem.Float16"},
		{blas.Gemm(s, g, h, h, none), unsupported, "gives mem.Float16 or float32, and not mem.BFloat16"},
		{blas.GemmBatched(s, z.Batch(1), f.Batch(1), f.Batch(1), none), unsupported, "and not complex64"},
		{blas.Gemm(s, f, h, h, blas.Options{Bias: alloc[mem.Float16](e, 2)}), bad, "must be a *mem.Buffer[float32]"},
		{blas.Gemm(s, f, h, inF, none), bad, "b overlaps the result"},
		{with(blas.Options{Alpha: blas.Times(1i)}), bad, "Alpha is (0+1i)"},
		{with(blas.Options{Activation: 3}), bad, "the activation 3"},
		{with(blas.Options{Bias: alloc[float64](e, 3)}), bad, "must be a *mem.Buffer[float32]"},
		{with(blas.Options{Bias: alloc[float32](e, 2)}), bad, "the bias has 2 elements, but a 2×3 matrix needs 3"},
		{with(blas.Options{Bias: (*mem.Buffer[float32])(nil)}), cuda.ErrClosed, "the bias: the buffer is nil"},
		{with(blas.Options{Bias: Must(c.Data.View(3, 6))(t)}), bad, "the bias overlaps the result"},
		{blas.Gemm(s, c.T(), b.T(), a.T(), blas.Options{Bias: alloc[float32](e, 2)}), unsupported, "stored by rows"},
		{results(c.Batch(5)), bad, "needs 30 elements"},
		{results(c.Batch(-1)), bad, "negative"},
		{results(batch{First: c, Count: 2, Step: 5}), bad, "overlap"},
		{results(batch{First: c, Count: 3, Step: math.MaxInt}), bad, "overflows"},
		{blas.GemmBatched(s, c.Batch(3), a.Batch(2), b.Batch(1), none), bad, "a batch of 2 matrices of 2×4 times"},
	} {
		Fails(t, test.err, test.want, test.phrase)
	}
}

func TestMistakesWithVectorsAndSolves(t *testing.T) {
	e := Fake(t, cudatest.FakeOptions{})
	s, ctx, none := e.Stream, t.Context(), blas.Options{}
	x, y := blas.NewVector(alloc[float32](e, 4)), blas.NewVector(alloc[float32](e, 2))
	z := blas.NewVector(alloc[complex64](e, 2))
	a, spaced := blas.NewMatrix(alloc[float32](e, 8), 2, 4), vector{Data: alloc[float32](e, 3), Len: 2, Stride: 2}
	const bad, unsupported = cuda.ErrInvalidValue, cuda.ErrNotSupported
	for _, test := range []struct {
		err, want error
		phrase    string
	}{
		{blas.Gemv(s, x, a, y, none), bad, "a 2×4 matrix times a vector of 2 does not give a vector of 4"},
		{blas.Gemv(s, vector{Data: x.Data, Len: 2}, a, x, none), bad, "x overlaps the result"},
		{blas.Gemv(s, spaced, a, x, blas.Options{Bias: y.Data}), unsupported, "a stride of 2"},
		{blas.Gemv(s, y, a, x, blas.Options{Bias: x.Data}), bad, "a vector of 2 needs 2"},
		{blas.Axpy(s, y, 1, x), bad, "x has 4 elements and y has 2"},
		{blas.Axpy(s, x, 1, x), bad, "x overlaps the result"},
		{blas.Axpy(s, z, 1, z.Conj()), unsupported, "conjugated"},
		{blas.Scale(s, x, 1i), bad, "real type float32"},
		{blas.Scale(s, vector{Data: x.Data, Len: 3, Stride: 2}, 1), bad, "a vector of 3 with a stride of 2 needs 5"},
		{blas.Scale(s, vector{}, 1), cuda.ErrClosed, "x: the buffer is nil"},
		{blas.DotAsync(s, y.Data, x, x), bad, "must have one"},
		{blas.DotAsync(s, Must(x.Data.View(1, 2))(t), x, x), bad, "x overlaps the result"},
		{Err(blas.Dot(ctx, s, x, y)), bad, "x has 4 elements and y has 2"},
		{Err(blas.Dot(ctx, s, z.Conj(), z.Conj())), unsupported, "both conjugated"},
		{Err(blas.Norm(ctx, nil, x)), cuda.ErrClosed, "the stream is nil"},
		{blas.NormAsync(s, alloc[complex64](e, 1), z), bad, "is a float32, and not a complex64"},
		{Err(blas.NewLU(ctx, s, a, blas.FactorOptions{})), bad, "a 2×4 matrix is not square"},
		{Err(blas.NewLU(ctx, s, blas.NewMatrix(a.Data, 2, 2), blas.FactorOptions{Tolerance: math.NaN()})), bad,
			"tolerance"},
		{Err(blas.NewCholesky(ctx, nil, blas.NewMatrix(a.Data, 2, 2), blas.FactorOptions{})), cuda.ErrClosed, "stream"},
		{Err(a.View(1, 1, 1, 4)), bad, "1×4 elements at (1, 1) are not inside a 2×4 matrix"},
		{Err(a.View(math.MaxInt, 0, math.MaxInt, 1)), bad, "not inside"},
		{Err(a.Row(2)), bad, "view a row"},
		{Err(a.Col(-1)), bad, "view a column"},
	} {
		Fails(t, test.err, test.want, test.phrase)
	}
	CallAll(t, (*blas.LU[float32])(nil), new(blas.LU[float32]),
		(*blas.Cholesky[float64])(nil), new(blas.Cholesky[float64]))
}

func TestViews(t *testing.T) {
	e := Fake(t, cudatest.FakeOptions{})
	m := blas.NewMatrix(Keep(mem.Upload(e.Stream, []float32{0, 1, 2, 3, 10, 11, 12, 13, 20, 21, 22, 23}))(t), 3, 4)
	elements := func(v vector, err error) (all []float32) {
		data := Must(Must(v, err)(t).Data.Download(t.Context(), e.Stream))(t)
		for i := range v.Len {
			all = append(all, data[i*v.Stride])
		}
		return all
	}
	Equal(t, elements(m.Row(1)), []float32{10, 11, 12, 13})
	Equal(t, elements(m.Col(3)), []float32{3, 13, 23})
	Equal(t, elements(m.T().Row(2)), []float32{2, 12, 22})
	Equal(t, elements(m.H().Col(2)), []float32{20, 21, 22, 23})
	part := Must(m.T().View(1, 1, 3, 2))(t)
	Equal(t, elements(part.Row(0)), []float32{11, 21})
	Equal(t, elements(part.Col(1)), []float32{21, 22, 23})
	Equal(t, part.Data.Len(), 7)
	Equal(t, Must(m.View(3, 4, 0, 0))(t).Data.Len(), 0)
	Equal(t, m.Batch(2).T().First == m.T() && m.Batch(2).H().First == m.H() && m.H().H() == m, true)
}

func TestAbsentLibraries(t *testing.T) {
	nowhere := filepath.Join(t.TempDir(), "absent")
	if !testenv.InChild(t, "CUDAGEN_CUBLAS_LIBRARY="+nowhere, "CUDAGEN_CUBLASLT_LIBRARY="+nowhere,
		"CUDAGEN_CUSOLVER_LIBRARY="+nowhere) {
		return
	}
	e := Fake(t, cudatest.FakeOptions{})
	s, ctx := e.Stream, t.Context()
	c, a := blas.NewMatrix(alloc[float32](e, 1), 1, 1), blas.NewMatrix(alloc[float32](e, 1), 1, 1)
	x, y := blas.NewVector(a.Data), blas.NewVector(c.Data)
	calls := e.Fake.TotalCalls()
	for _, err := range []error{
		blas.Gemm(s, c, a, a, blas.Options{}),
		blas.GemmBatched(s, c.Batch(1), a.Batch(1), a.Batch(1), blas.Options{}),
		blas.Gemv(s, y, a, x, blas.Options{}),
		blas.Axpy(s, y, 2, x),
		blas.Scale(s, x, 2),
		blas.DotAsync(s, c.Data, x, x),
		blas.NormAsync(s, c.Data, x),
		Err(blas.Dot(ctx, s, x, x)),
		Err(blas.Norm(ctx, s, x)),
	} {
		Fails(t, err, blas.ErrNoLibrary)
	}
	Fails(t, blas.Gemm(s, c, a, a, blas.Options{Activation: blas.ReLU}), blas.ErrNoLibrary, "cublaslt")
	Fails(t, Err(blas.NewLU(ctx, s, a, blas.FactorOptions{})), blas.ErrNoLibrary, "cusolver")
	Fails(t, Err(blas.NewCholesky(ctx, s, a, blas.FactorOptions{})), blas.ErrNoLibrary, "cusolver")
	Equal(t, e.Fake.TotalCalls(), calls)
}
