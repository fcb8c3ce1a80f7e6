// Command ltolink links a kernel with a function from another source, which link-time optimisation inlines into it.
package main

import (
	"bytes"
	"context"
	"fmt"

	"github.com/cudagen/cudagen/examples/internal/demo"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/jit"
	"github.com/cudagen/cudagen/wrappers/kernel"
	"github.com/cudagen/cudagen/wrappers/mem"
)

const apply = `extern __device__ float formula(float x);
extern "C" __global__ void apply(float *data, int n) {
	int i = blockIdx.x * blockDim.x + threadIdx.x;
	if (i < n) data[i] = formula(data[i]);
}`

// A program might take this part from its user, and keep the other compiled.
const formula = `__device__ float formula(float x) { return x * x + 1; }`

func main() {
	ctx := context.Background()
	gpu := demo.Must(cuda.Open(0))
	defer gpu.Close()
	s := demo.Must(gpu.NewStream())
	defer s.Close()

	arch := gpu.Device().Arch()
	opts := jit.Options{Arch: arch, Output: jit.LTOIR}
	parts := []kernel.Image{demo.Must(jit.Compile(ctx, apply, opts)), demo.Must(jit.Compile(ctx, formula, opts))}
	image := demo.Must(jit.Link(ctx, parts, jit.LinkOptions{Arch: arch}))
	demo.Expect("whether formula is still a function of its own", bytes.Contains(image.Code, []byte(".text._Z7formulaf")), false)

	mod := demo.Must(kernel.Load(gpu, image))
	defer mod.Close()
	data := demo.Must(mem.Upload(s, []float32{1, 2, 3, 4}))
	defer data.Close()
	demo.Check(demo.Must(mod.Kernel("apply")).Cover(data.Len()).Launch(s, data, int32(data.Len())))
	got := demo.Must(data.Download(ctx, s))
	demo.Expect("the result", [4]float32(got), [4]float32{2, 5, 10, 17})
	fmt.Println(got)
}
