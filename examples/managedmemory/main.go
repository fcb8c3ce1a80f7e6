// Command managedmemory has the CPU and the GPU take turns on one buffer, whose pages follow them.
package main

import (
	"context"
	"fmt"

	"github.com/cudagen/cudagen/examples/internal/demo"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/mem"
)

const source = `extern "C" __global__ void twice(int *data, int n) {
	int i = blockIdx.x * blockDim.x + threadIdx.x;
	if (i < n) data[i] *= 2;
}`

const n = 1 << 16

func main() {
	ctx := context.Background()
	gpu := demo.Must(cuda.Open(0))
	defer gpu.Close()
	mod := demo.Load(gpu, source)
	defer mod.Close()
	s := demo.Must(gpu.NewStream())
	defer s.Close()
	twice := demo.Must(mod.Kernel("twice")).Cover(n)

	data := demo.Must(mem.AllocManaged[int32](gpu, n))
	defer data.Close()
	demo.Check(data.Fill(ctx, 1))
	for _, want := range []int32{2, 6, 14} {
		demo.Check(twice.Launch(s, data, int32(n)))
		demo.Check(data.Host(ctx, func(values []int32) error {
			for i := range values {
				demo.Expect("an element", values[i], want)
				values[i]++
			}
			return nil
		}))
	}
	fmt.Println("three turns each on", n, "elements")
}
