// Command separatecompile links three sources that were compiled apart, and that share a function and a variable.
package main

import (
	"context"
	"fmt"

	"github.com/cudagen/cudagen/examples/internal/demo"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/jit"
	"github.com/cudagen/cudagen/wrappers/kernel"
	"github.com/cudagen/cudagen/wrappers/mem"
)

const header = `extern __device__ int calls;
__device__ int triple(int x);`

const (
	counter = `__device__ int calls;`
	library = `#include "library.h"
__device__ int triple(int x) { atomicAdd(&calls, 1); return 3 * x; }`
	program = `#include "library.h"
extern "C" __global__ void run(int *data) { data[threadIdx.x] = triple(data[threadIdx.x]); }`
)

func main() {
	ctx := context.Background()
	gpu := demo.Must(cuda.Open(0))
	defer gpu.Close()
	s := demo.Must(gpu.NewStream())
	defer s.Close()

	opts := jit.Options{Arch: gpu.Device().Arch(), Relocatable: true, Headers: map[string]string{"library.h": header}}
	var parts []kernel.Image
	for _, source := range []string{counter, library, program} {
		parts = append(parts, demo.Must(jit.Compile(ctx, source, opts)))
	}
	image := demo.Must(jit.Link(ctx, parts, jit.LinkOptions{Arch: opts.Arch}))

	mod := demo.Must(kernel.Load(gpu, image))
	defer mod.Close()
	data, calls := demo.Must(mem.Upload(s, []int32{1, 2, 3, 4})), demo.Must(kernel.Global[int32](mod, "calls"))
	defer data.Close()
	defer calls.Close()
	demo.Check(demo.Must(mod.Kernel("run")).Grid(1).Block(data.Len()).Launch(s, data))
	got, count := demo.Must(data.Download(ctx, s)), demo.Must(calls.Download(ctx, s))[0]
	demo.Expect("the result", [4]int32(got), [4]int32{3, 6, 9, 12})
	demo.Expect("the number of calls", count, 4)
	fmt.Println(got, "from", count, "calls")
}
