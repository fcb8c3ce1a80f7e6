// Command childkernel has a kernel launch more kernels, each of a size that only the GPU has read.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/cudagen/cudagen/examples/internal/demo"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/jit"
	"github.com/cudagen/cudagen/wrappers/kernel"
	"github.com/cudagen/cudagen/wrappers/mem"
)

// Each thread of parent launches a child that adds up the numbers from 1 to its limit.
const source = `
__global__ void child(int *sum) { atomicAdd(sum, threadIdx.x + 1); }

__global__ void parent(const int *limits, int *sums, int *statuses) {
	int i = threadIdx.x;
	child<<<1, limits[i]>>>(sums + i);
	statuses[i] = cudaGetLastError();
}`

func main() {
	ctx := context.Background()
	gpu := demo.Must(cuda.Open(0))
	defer gpu.Close()
	s := demo.Must(gpu.NewStream())
	defer s.Close()

	arch := gpu.Device().Arch()
	part := demo.Must(jit.Compile(ctx, source, jit.Options{Arch: arch, Relocatable: true}))
	image, err := jit.Link(ctx, []kernel.Image{part}, jit.LinkOptions{Arch: arch})
	if errors.Is(err, jit.ErrNoDeviceRuntime) {
		fmt.Println(err)
		os.Exit(77) //nolint:gocritic // the process's end frees the rest
	}
	demo.Check(err)
	mod := demo.Must(kernel.Load(gpu, image))
	defer mod.Close()

	limits := demo.Must(mem.Upload(s, []int32{1, 4, 10, 100}))
	defer limits.Close()
	sums := demo.Must(mem.Upload(s, []int32{0, 0, 0, 0}))
	defer sums.Close()
	statuses := demo.Must(mem.Upload(s, []int32{-1, -1, -1, -1}))
	defer statuses.Close()

	// A kernel has not finished until its children have, so the downloads wait for them too.
	demo.Check(demo.Must(mod.Kernel("parent")).Grid(1).Block(limits.Len()).Launch(s, limits, sums, statuses))
	demo.Expect("the status of each launch", [4]int32(demo.Must(statuses.Download(ctx, s))), [4]int32{})
	got := demo.Must(sums.Download(ctx, s))
	demo.Expect("the result", [4]int32(got), [4]int32{1, 10, 55, 5050})
	fmt.Println(got)
}
