package blas_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	. "github.com/cudagen/cudagen/internal/testing/gputest"
	"github.com/cudagen/cudagen/wrappers/blas"
	"github.com/cudagen/cudagen/wrappers/cuda"
)

// A job has long sums, which the libraries split and so do in a workspace. Each of its steps adds to its result.
type job struct {
	a, b, c, dot placed[float32]
	left, right  dense
}

const jobSize, jobTerms = 8, 1 << 13

func newJob(t *testing.T, s *cuda.Stream) *job {
	j := &job{left: whole[float32](jobSize, jobTerms), right: whole[float32](jobTerms, jobSize)}
	j.a, j.b = place[float32](t, s, plain, j.left), place[float32](t, s, plain, j.right)
	j.c, j.dot = place[float32](t, s, plain, filled(jobSize, jobSize, 0)), place[float32](t, s, plain, filled(2, 1, 0))
	return j
}

func (j *job) step(s *cuda.Stream) error {
	last, err := j.dot.Row(0)
	sum, err2 := j.dot.Row(1)
	bias, err3 := j.a.Data.View(0, jobSize)
	return errors.Join(err, err2, err3,
		blas.Gemm(s, j.c.Matrix, j.a.Matrix, j.b.Matrix, blas.Options{Beta: blas.Times(1)}),
		blas.Gemm(s, j.c.Matrix, j.a.Matrix, j.b.Matrix, blas.Options{Beta: blas.Times(1), Bias: bias}),
		blas.DotAsync(s, last.Data, blas.NewVector(j.a.Data), blas.NewVector(j.b.Data)),
		blas.Axpy(s, sum, 1, last))
}

func (j *job) expect(t *testing.T, s *cuda.Stream, steps int) {
	t.Helper()
	n, dot := complex(float64(steps), 0), complex128(0)
	for i := range j.left.Data {
		dot += j.left.Data[i] * j.right.Data[i]
	}
	biases := newDense(jobSize, jobSize, func(_, col int) complex128 { return j.left.Data[col] })
	j.c.expect(t, s, "the products", 0, times(2*n, j.left, j.right, n, biases))
	j.dot.expect(t, s, "the dot products", 0, dense{Rows: 2, Cols: 1, Stride: 1, Data: []complex128{dot, n * dot}})
}

func newStreams(t *testing.T, c *cuda.Context, n int) (streams []*cuda.Stream) {
	for range n {
		streams = append(streams, Keep(c.NewStream())(t))
	}
	return streams
}

// There are more streams than workspaces, and more goroutines than streams. Half of them change streams all the time.
func testGoroutines(t *testing.T, e *Env) {
	const goroutines, steps = 48, 40
	streams := newStreams(t, e.GPU, 2*blas.MaxWorkspaces)
	var jobs []*job
	for range goroutines {
		jobs = append(jobs, newJob(t, e.Stream))
	}
	var wg sync.WaitGroup
	for i, j := range jobs {
		wg.Go(func() {
			for step := range steps {
				ok(t, "a step", j.step(streams[(i+i%2*step)%len(streams)]))
			}
		})
	}
	wg.Wait()
	for _, j := range jobs {
		j.expect(t, e.Stream, steps)
	}
}

func testSolvesFromGoroutines(t *testing.T, e *Env) {
	const n, cols = 200, 33
	streams := newStreams(t, e.GPU, 6)
	for _, cholesky := range []bool{false, true} {
		matrix := solvable[float64](n, cholesky)
		a := place[float64](t, e.Stream, plain, matrix)
		shared := Keep(factor(t.Context(), e.Stream, cholesky, a.Matrix))(t)
		solutions := several(16, func() dense { return whole[float64](n, cols) })
		var results []placed[float64]
		for _, solution := range solutions {
			results = append(results, place[float64](t, e.Stream, plain, product(matrix, product(matrix, solution))))
		}
		var wg sync.WaitGroup
		for i, x := range results {
			wg.Go(func() {
				first, second := streams[i%len(streams)], streams[(i+1)%len(streams)]
				ok(t, "the shared factors", shared.Solve(first, x.Matrix, x.Matrix))
				if own, err := factor(t.Context(), first, cholesky, a.Matrix); ok(t, "factoring", err) {
					ok(t, "its own factors", errors.Join(own.Solve(second, x.Matrix, x.Matrix), own.Close()))
				}
			})
		}
		wg.Wait()
		for i, x := range results {
			x.expect(t, e.Stream, fmt.Sprint("solution ", i), 1e-12, solutions[i])
		}
	}
}

func testOrderAcrossStreams(t *testing.T, e *Env) {
	streams := newStreams(t, e.GPU, 3)
	j := newJob(t, e.Stream)
	for _, s := range streams {
		OK(t, j.step(s)) // loading a kernel would wait for the stream that is held
	}
	release := Block(t, streams[0])
	OK(t, j.step(streams[0]))
	OK(t, j.step(streams[1]))
	OK(t, j.a.Data.ZeroAsync(streams[2]))
	OK(t, j.b.buffer.Close())
	release()
	j.expect(t, e.Stream, len(streams)+2)
}

// The last stream finds every workspace in use, and so allocates its own.
func testBusyStreams(t *testing.T, e *Env) {
	gpu := Keep(cuda.Open(0))(t)
	busy, free := newStreams(t, gpu, blas.MaxWorkspaces), Keep(gpu.NewStream())(t)
	stuck, j := newJob(t, e.Stream), newJob(t, e.Stream)
	for _, s := range busy {
		OK(t, stuck.step(s))
	}
	release := Block(t, busy[0])
	for _, s := range busy {
		OK(t, stuck.step(s))
	}
	OK(t, j.step(free))
	release()
	j.expect(t, free, 1)
	stuck.expect(t, free, 2*len(busy))
}

func testDeadlines(t *testing.T, e *Env) {
	s := Keep(e.GPU.NewStream())(t)
	a := place[float32](t, s, plain, solvable[float32](5, true))
	release := Block(t, s)
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	var wg sync.WaitGroup
	wg.Go(func() { Fails(t, Err(blas.Norm(ctx, s, a.column(t))), context.DeadlineExceeded) })
	wg.Go(func() { Fails(t, Err(factor(ctx, s, false, a.Matrix)), context.DeadlineExceeded) })
	wg.Go(func() { Fails(t, Err(factor(ctx, s, true, a.Matrix)), context.DeadlineExceeded) })
	wg.Wait()
	release()
	Keep(factor(t.Context(), s, true, a.Matrix))(t)
}
