// Command jacobi solves a linear system with one launch: a graph whose loop runs on the GPU until the answer settles.
package main

import (
	"context"
	"fmt"
	"math"

	"github.com/cudagen/cudagen/examples/internal/demo"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/graph"
	"github.com/cudagen/cudagen/wrappers/mem"
)

const source = `
extern "C" __device__ __cudart_builtin__ void cudaGraphSetConditional(cudaGraphConditionalHandle, unsigned);

// One sweep for the matrix with 4 on its diagonal and -1 on either side.
extern "C" __global__ void sweep(double *next, const double *x, const double *b, int *unsettled, int n) {
	int i = blockIdx.x * blockDim.x + threadIdx.x;
	if (i >= n) return;
	next[i] = (b[i] + (i > 0 ? x[i - 1] : 0) + (i < n - 1 ? x[i + 1] : 0)) / 4;
	if (fabs(next[i] - x[i]) > 1e-12) atomicAdd(unsettled, 1);
}

extern "C" __global__ void decide(cudaGraphConditionalHandle again, const int *unsettled, int *sweeps, int limit) {
	cudaGraphSetConditional(again, ++*sweeps < limit && *unsettled > 0);
}`

const n, limit = 10_000, 1000

func main() {
	ctx := context.Background()
	gpu := demo.Must(cuda.Open(0))
	defer gpu.Close()
	stream := demo.Must(gpu.NewStream())
	defer stream.Close()
	mod := demo.Load(gpu, source)
	defer mod.Close()
	sweep, decide := demo.Must(mod.Kernel("sweep")).Cover(n), demo.Must(mod.Kernel("decide")).Grid(1).Block(1)

	// The right-hand side comes from a known solution, which has a zero beyond each end.
	want, right := make([]float64, n+2), make([]float64, n)
	for i := range n {
		want[i+1] = math.Sin(float64(i) / 100)
	}
	for i := range n {
		right[i] = 4*want[i+1] - want[i] - want[i+2]
	}
	b, x, next := demo.Must(mem.Upload(stream, right)), demo.Must(mem.Upload(stream, make([]float64, n))), demo.Must(mem.Alloc[float64](gpu, n))
	defer b.Close()
	defer x.Close()
	defer next.Close()
	unsettled, sweeps := demo.Must(mem.Alloc[int32](gpu, 1)), demo.Must(mem.Upload(stream, []int32{0}))
	defer unsettled.Close()
	defer sweeps.Close()

	g := demo.Must(graph.New(gpu))
	defer g.Close()
	again := demo.Must(g.NewCondition(1))
	_, body, err := g.While(again)
	demo.Check(err)
	cleared := demo.Must(body.Add(graph.Zero(unsettled)))
	swept := demo.Must(body.Add(graph.Kernel(sweep, next, x, b, unsettled, int32(n)), cleared))
	demo.Must(body.Add(graph.Copy(x, next), swept))
	demo.Must(body.Add(graph.Kernel(decide, again, unsettled, sweeps, int32(limit)), swept))

	exec := demo.Must(g.Instantiate(graph.ExecOptions{}))
	defer exec.Close()
	demo.Check(exec.Launch(stream))

	var worst float64
	for i, v := range demo.Must(x.Download(ctx, stream)) {
		worst = max(worst, math.Abs(v-want[i+1]))
	}
	count := demo.Must(sweeps.Download(ctx, stream))[0]
	fmt.Printf("%d sweeps in one launch; the largest error is %.1e\n", count, worst)
	demo.Expect("whether the answer is right", worst < 1e-10, true)
	demo.Expect("whether the loop ended by itself", count < limit, true)
}
