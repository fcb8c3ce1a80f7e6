// Command vectoradd adds two vectors on the GPU.
package main

import (
	"context"
	"fmt"
	"log"
	"slices"

	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/jit"
	"github.com/cudagen/cudagen/wrappers/kernel"
	"github.com/cudagen/cudagen/wrappers/mem"
)

const source = `extern "C" __global__ void add(float *a, const float *b, int n) {
	int i = blockIdx.x * blockDim.x + threadIdx.x;
	if (i < n) a[i] += b[i];
}`

func main() {
	ctx := context.Background()
	gpu := must(cuda.Open(0))
	defer gpu.Close()
	s := must(gpu.NewStream())
	defer s.Close()
	mod := must(kernel.Load(gpu, must(jit.Compile(ctx, source, jit.Options{Arch: gpu.Device().Arch()}))))
	defer mod.Close()

	a, b := must(mem.Upload(s, []float32{1, 2, 3})), must(mem.Upload(s, []float32{10, 20, 30}))
	defer a.Close()
	defer b.Close()
	err := must(mod.Kernel("add")).Cover(a.Len()).Launch(s, a, b, a.Len())
	sums := must(a.Download(ctx, s))
	if err != nil || !slices.Equal(sums, []float32{11, 22, 33}) {
		log.Panicf("got %v (error: %v)", sums, err)
	}
	fmt.Println(sums)
}

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}
