package blas_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	. "github.com/cudagen/cudagen/internal/testing/gputest"
	"github.com/cudagen/cudagen/wrappers/blas"
	"github.com/cudagen/cudagen/wrappers/mem"
)

var plain = storage{}

// ok reports a failure and lets the other cases go on.
func ok(t *testing.T, what string, err error) bool {
	t.Helper()
	if err != nil {
		t.Errorf("%s: %v", what, err)
	}
	return err == nil
}

func testGemm[R, T blas.Element](t *testing.T, e *Env) {
	s := e.Stream
	alpha, beta := factors[T]()
	// Sizes up to 512 go to cuBLASLt, and larger ones to cuBLAS.
	shapes := [][3]int{{1, 1, 1}, {3, 5, 7}, {1, 33, 9}, {33, 1, 9}, {9, 33, 1}, {67, 35, 129}, {64, 32, 48},
		{515, 3, 5}, {3, 515, 1}, {5, 7, 515}, {3, 4, 0}, {0, 4, 5}, {3, 0, 5}}
	for _, shape := range shapes {
		m, n, k := shape[0], shape[1], shape[2]
		left, right, before := whole[T](m, k), whole[T](k, n), whole[T](m, n)
		simple, scaled := product(left, right), times(alpha, left, right, beta, before)
		for _, how := range storages[T]() {
			what := fmt.Sprint(shape, how)
			a, b := place[T](t, s, how[1], left), place[T](t, s, how[2], right)
			c := place[R](t, s, how[0], undefined(m, n))
			if ok(t, what, blas.Gemm(s, c.Matrix, a.Matrix, b.Matrix, blas.Options{})) {
				c.expect(t, s, what, 0, simple)
			}
			c = place[R](t, s, how[0], before)
			opts := blas.Options{Alpha: blas.Times(alpha), Beta: blas.Times(beta)}
			if ok(t, what, blas.Gemm(s, c.Matrix, a.Matrix, b.Matrix, opts)) {
				c.expect(t, s, "scaled "+what, 0, scaled)
			}
		}
	}
	before := whole[T](5, 5)
	a, c := place[T](t, s, plain, whole[T](5, 5)), place[R](t, s, plain, before)
	OK(t, blas.Gemm(s, c.Matrix, a.Matrix, a.Matrix, blas.Options{Alpha: blas.Times(0), Beta: blas.Times(1)}))
	c.expect(t, s, "an Alpha of 0", 0, before)
}

func several(count int, draw func() dense) (all []dense) {
	for range count {
		all = append(all, draw())
	}
	return all
}

func testGemmBatched[R, T blas.Element](t *testing.T, e *Env) {
	s := e.Stream
	alpha, beta := factors[T]()
	const m, n, count = 17, 9, 5
	for i := range 6 {
		counts, k := [][2]int{{count, count}, {1, count}, {count, 1}}[i%3], []int{35, 515}[i/3]
		left := several(counts[0], func() dense { return whole[T](m, k) })
		right := several(counts[1], func() dense { return whole[T](k, n) })
		before := several(count, func() dense { return whole[T](m, n) })
		var want []dense
		for i := range count {
			want = append(want, times(alpha, left[i%len(left)], right[i%len(right)], beta, before[i]))
		}
		for _, how := range storages[T]() {
			what := fmt.Sprint(counts, k, how)
			c := place[R](t, s, how[0], before...)
			a, b := place[T](t, s, how[1], left...), place[T](t, s, how[2], right...)
			opts := blas.Options{Alpha: blas.Times(alpha), Beta: blas.Times(beta)}
			if ok(t, what, blas.GemmBatched(s, c.batch, a.batch, b.batch, opts)) {
				c.expect(t, s, what, 0, want...)
			}
		}
	}
}

// The inputs have no address, and the library must still scale or clear every matrix.
func TestABatchOfNoTerms(t *testing.T) {
	e := withLibraries(t)
	const m, n, count = 5, 3, 4
	s, none := e.Stream, mem.Null[float32]()
	a, b := blas.NewMatrix(none, m, 0).Batch(count), blas.NewMatrix(none, 0, n).Batch(1)
	all := func(d dense) []dense { return several(count, func() dense { return d }) }
	for _, how := range []storage{plain, {transposed: true, gaps: true}} {
		c := place[float32](t, s, how, all(undefined(m, n))...)
		OK(t, blas.GemmBatched(s, c.batch, a, b, blas.Options{}))
		c.expect(t, s, "cleared", 0, all(filled(m, n, 0))...)
		c = place[float32](t, s, how, all(filled(m, n, 3))...)
		OK(t, blas.GemmBatched(s, c.batch, a, b, blas.Options{Beta: blas.Times(-2)}))
		c.expect(t, s, "scaled", 0, all(filled(m, n, -6))...)
	}
}

func testGemv[R, T blas.Element](t *testing.T, e *Env) {
	s := e.Stream
	alpha, beta := factors[T]()
	for _, shape := range [][2]int{{1, 1}, {7, 1}, {1, 7}, {131, 77}, {517, 33}, {9, 601}, {5, 0}, {0, 5}} {
		m, k := shape[0], shape[1]
		matrix, vector, before := whole[T](m, k), whole[T](k, 1), whole[T](m, 1)
		for bits := range 32 {
			how := storage{transposed: bits&1 != 0, gaps: bits&2 != 0, conjugated: bits&1 != 0 && bits&4 != 0}
			what := fmt.Sprint(shape, bits)
			a, x := place[T](t, s, how, matrix), place[T](t, s, storage{gaps: bits&8 != 0}, vector)
			y := place[R](t, s, storage{gaps: bits&16 != 0}, before)
			opts := blas.Options{Alpha: blas.Times(alpha), Beta: blas.Times(beta)}
			if ok(t, what, blas.Gemv(s, y.column(t), a.Matrix, x.column(t), opts)) {
				y.expect(t, s, what, 0, times(alpha, matrix, vector, beta, before))
			}
		}
	}
}

// Sums of k terms of size 1 are off by some √k roundings of a number of size √k. TF32 would be 8,192 times as far off.
func testPrecision[R, T blas.Element](t *testing.T, e *Env) {
	s := e.Stream
	const n, k = 96, 256
	for _, m := range []int{128, 520} {
		left, right := fractional[T](m, k), fractional[T](k, n)
		c, a, b := place[R](t, s, plain, undefined(m, n)), place[T](t, s, plain, left), place[T](t, s, plain, right)
		OK(t, blas.Gemm(s, c.Matrix, a.Matrix, b.Matrix, blas.Options{}))
		c.expect(t, s, "the product", 4*k*min(epsilon[R](), 0x1p-23)+128*epsilon[R](), product(left, right))
	}
}

func testTF32(t *testing.T, e *Env) {
	if major := Must(e.GPU.Device().Attributes().ComputeCapabilityMajor())(t); major < 8 {
		t.Skip("the device has no TF32")
	}
	s := e.Stream
	const n, k = 520, 256
	left, right := fractional[float32](n, k), fractional[float32](k, n)
	want := product(left, right)
	a, b := place[float32](t, s, plain, left), place[float32](t, s, plain, right)
	for _, bias := range []blas.Options{{}, {Bias: place[float32](t, s, plain, filled(n, 1, 0)).Data}} {
		for _, tf32 := range []bool{true, false} {
			c, opts := place[float32](t, s, plain, undefined(n, n)), bias
			opts.TF32 = tf32
			OK(t, blas.Gemm(s, c.Matrix, a.Matrix, b.Matrix, opts))
			if off, _ := c.distance(t, s, want); off > 0.1 || tf32 != (off > 1e-3) {
				t.Errorf("with %+v, the product is off by %v", opts, off)
			}
		}
	}
}

// A small result of a long sum makes the libraries split the sum. Its parts here are far too large for 16 bits.
func testLongSums[R, T blas.Element](t *testing.T, e *Env) {
	s := e.Stream
	for _, shape := range [][3]int{{16, 8, 1 << 15}, {15, 7, 1<<15 + 2}, {64, 40, 1 << 13}, {130, 66, 4098}} {
		m, n, k := shape[0], shape[1], shape[2]
		left := newDense(m, k, func(_, j int) complex128 { return complex(float64(63-126*(2*j/k)+rand.IntN(2)), 0) })
		right := newDense(k, n, func(int, int) complex128 { return complex(float64(2+rand.IntN(2)), 0) })
		want := times(0.25, left, right, 0, filled(m, n, 0))
		a := place[T](t, s, plain, left)
		for _, how := range []storage{plain, {transposed: true}} {
			b := place[T](t, s, how, right)
			for _, opts := range []blas.Options{{}, {Bias: place[R](t, s, plain, filled(n, 1, 0)).Data}} {
				c := place[R](t, s, plain, undefined(m, n))
				opts.Alpha = blas.Times(0.25)
				OK(t, blas.Gemm(s, c.Matrix, a.Matrix, b.Matrix, opts))
				c.expect(t, s, fmt.Sprint(shape, how, opts.Bias != nil), 0, want)
			}
		}
	}
}

// Neither half can hold these sums: Float16 ends at 65,504, and BFloat16 has 8 bits.
func testSumsBeyondAHalf[T blas.Element](t *testing.T, e *Env) {
	s := e.Stream
	for _, test := range []struct {
		k    int
		want complex128
	}{{9, 145_161}, {515, 8_306_435}} {
		a, b := place[T](t, s, plain, filled(3, test.k, 127)), place[T](t, s, plain, filled(test.k, 5, 127))
		c := place[float32](t, s, plain, undefined(3, 5))
		OK(t, blas.Gemm(s, c.Matrix, a.Matrix, b.Matrix, blas.Options{}))
		c.expect(t, s, fmt.Sprint(test.k, " terms"), 0, filled(3, 5, test.want))
	}
}

// activated applies a bias, which may be empty, and an activation.
func activated(d, bias dense, activation blas.Activation) dense {
	return newDense(d.Rows, d.Cols, func(i, j int) complex128 {
		x := real(at(d, i, j))
		if bias.Rows > 0 {
			x += real(bias.Data[j])
		}
		switch activation {
		case blas.ReLU:
			x = max(x, 0)
		case blas.GELU:
			x *= (1 + math.Tanh(math.Sqrt(2/math.Pi)*(x+0.044715*x*x*x))) / 2
		}
		return complex(x, 0)
	})
}

func testFused[R, T blas.Element](t *testing.T, e *Env) {
	s := e.Stream
	shapes := [][4]int{{1, 1, 1, 1}, {5, 7, 3, 1}, {1, 33, 9, 1}, {33, 1, 9, 1}, {64, 32, 48, 1}, {9, 17, 35, 3}}
	for _, shape := range shapes {
		m, n, k, count := shape[0], shape[1], shape[2], shape[3]
		left, right := several(count, func() dense { return whole[T](m, k) }), whole[T](k, n)
		for _, how := range storages[T]() {
			a, b := place[T](t, s, how[1], left...), place[T](t, s, how[2], right)
			for _, activation := range []blas.Activation{blas.NoActivation, blas.ReLU, blas.GELU} {
				opts := blas.Options{Alpha: blas.Times(0.125), Activation: activation}
				var bias dense
				if !how[0].transposed {
					bias = whole[T](n, 1)
					stored := place[R](t, s, storage{transposed: true, gaps: how[0].gaps}, bias)
					opts.Bias = stored.column(t).Data
				}
				before, beta := undefined(m, n), complex128(0)
				if rand.IntN(2) == 0 {
					before, beta, opts.Beta = whole[T](m, n), 1, blas.Times(1)
				}
				var want []dense
				for _, l := range left {
					want = append(want, activated(times(0.125, l, right, beta, before), bias, activation))
				}
				tolerance := 0.0
				if activation == blas.GELU {
					tolerance = max(1e-4, 4*epsilon[R]())
				}
				what := fmt.Sprint(shape, how, activation, beta)
				c := place[R](t, s, how[0], several(count, func() dense { return before })...)
				if ok(t, what, blas.GemmBatched(s, c.batch, a.batch, b.batch, opts)) {
					c.expect(t, s, what, tolerance, want...)
				}
			}
		}
	}

	matrix, vector, bias := whole[T](19, 11), whole[T](11, 1), whole[T](19, 1)
	a, x := place[T](t, s, plain, matrix), place[T](t, s, storage{gaps: true}, vector)
	y := place[R](t, s, plain, undefined(19, 1))
	opts := blas.Options{Bias: place[R](t, s, plain, bias).Data, Activation: blas.ReLU}
	OK(t, blas.Gemv(s, y.column(t), a.Matrix, x.column(t), opts))
	y.expect(t, s, "Gemv", 0, activated(times(1, matrix, vector, 1, bias), dense{}, blas.ReLU))
}

// The update of a blocked factorization has all three operands in one matrix.
func testBlocks(t *testing.T, e *Env) {
	s := e.Stream
	const n, split = 11, 4
	before := whole[float32](n, n)
	all := place[float32](t, s, plain, before)
	corner := Must(all.View(split, split, n-split, n-split))(t)
	left, top := Must(all.View(split, 0, n-split, split))(t), Must(all.View(0, split, split, n-split))(t)
	OK(t, blas.Gemm(s, corner, left, top, blas.Options{Alpha: blas.Times(-1), Beta: blas.Times(1)}))
	all.expect(t, s, "the matrix", 0, newDense(n, n, func(i, j int) complex128 {
		v := at(before, i, j)
		for l := 0; l < split && i >= split && j >= split; l++ {
			v -= at(before, i, l) * at(before, l, j)
		}
		return v
	}))
}

// The heads of an attention layer stand side by side in each row.
func testInterleavedBatches(t *testing.T, e *Env) {
	s := e.Stream
	const rows, heads, width = 13, 3, 5
	input, weights := whole[float32](rows, heads*width), whole[float32](width, width)
	x, w := place[float32](t, s, plain, input), place[float32](t, s, plain, weights)
	y := place[float32](t, s, plain, undefined(rows, heads*width))
	split := func(m blas.Matrix[float32]) blas.Batch[float32] {
		m.Cols, m.Stride = width, heads*width
		return blas.Batch[float32]{First: m, Count: heads, Step: width}
	}
	OK(t, blas.GemmBatched(s, split(y.Matrix), split(x.Matrix), w.Batch(1), blas.Options{}))
	y.expect(t, s, "the heads", 0, product(input, newDense(heads*width, heads*width, func(i, j int) complex128 {
		if i/width != j/width {
			return 0
		}
		return at(weights, i%width, j%width)
	})))
}

// A plan is dropped while its work is still queued.
func testManyPlans(t *testing.T, e *Env) {
	s := e.Stream
	const rows, n = blas.MaxPlans + 20, 8
	left, right := filled(rows, n, 1), filled(n, n, 1)
	c := place[float32](t, s, plain, filled(rows, n, 0))
	a, b := place[float32](t, s, plain, left), place[float32](t, s, plain, right)
	for m := 1; m <= rows; m++ {
		c.Rows, a.Rows = m, m
		OK(t, blas.Gemm(s, c.Matrix, a.Matrix, b.Matrix, blas.Options{Beta: blas.Times(1), Activation: blas.ReLU}))
	}
	want := newDense(rows, n, func(i, _ int) complex128 { return complex(float64(n*(rows-i)), 0) })
	c.expect(t, s, "the sums", 0, want)
}

func constant[T blas.Element](t *testing.T, e *Env, n int, value complex128) *mem.Buffer[T] {
	t.Helper()
	b := Keep(mem.Alloc[T](e.GPU, n))(t)
	OK(t, b.FillAsync(e.Stream, narrow[T](value)))
	return b
}

func expectAll[T blas.Element](t *testing.T, e *Env, what string, b *mem.Buffer[T], want complex128) {
	t.Helper()
	for i, got := range Must(b.Download(t.Context(), e.Stream))(t) {
		if blas.Widen(got) != want {
			t.Errorf("%s: element %d is %v, want %v", what, i, got, want)
			return
		}
	}
}

// These have more tiles than the second and third dimensions of a grid can count.
func testLongShapes(t *testing.T, e *Env) {
	s := e.Stream
	const long, count = 9_000_001, 70_001
	ones, c := constant[float32](t, e, 2*long, 1), constant[float32](t, e, 2*long, 0)
	tall, result, square := blas.NewMatrix(ones, long, 2), blas.NewMatrix(c, long, 2), blas.NewMatrix(ones, 2, 2)
	wide := blas.NewMatrix(c, 2, long)
	batch, part := blas.NewMatrix(c, 2, 2).Batch(count), Must(c.View(0, 4*count))(t)
	for _, opts := range []blas.Options{{}, {Activation: blas.ReLU}} {
		check := func(what string, result *mem.Buffer[float32], err error) {
			if what = fmt.Sprint(what, ", activation ", opts.Activation); ok(t, what, err) {
				expectAll(t, e, what, result, 2)
			}
			OK(t, c.ZeroAsync(s))
		}
		check("tall", c, blas.Gemm(s, result, tall, square, opts))
		check("wide", c, blas.Gemm(s, wide, square, tall.T(), opts))
		check("many", part, blas.GemmBatched(s, batch, square.Batch(count), square.Batch(1), opts))
	}

	twice := place[float32](t, s, plain, dense{Rows: 2, Cols: 2, Stride: 2, Data: []complex128{0, 2, 2, 0}})
	lu := Keep(blas.NewLU(t.Context(), s, twice.Matrix, blas.FactorOptions{}))(t)
	OK(t, lu.Solve(s, wide, blas.NewMatrix(ones, 2, long)))
	expectAll(t, e, "many right sides", c, 0.5)
}
