// Command mappedmemory lets a kernel work on host memory in place: a pinned buffer, and a registered slice.
package main

import (
	"context"
	"fmt"

	"github.com/cudagen/cudagen/examples/internal/demo"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/mem"
)

const source = `extern "C" __global__ void reverse(int *to, const int *from, int n) {
	int i = blockIdx.x * blockDim.x + threadIdx.x;
	if (i < n) to[n - 1 - i] = from[i];
}`

const n = 100_000

func main() {
	ctx := context.Background()
	gpu := demo.Must(cuda.Open(0))
	defer gpu.Close()
	mod := demo.Load(gpu, source)
	defer mod.Close()
	s := demo.Must(gpu.NewStream())
	defer s.Close()

	input := make([]int32, n)
	for i := range input {
		input[i] = int32(i)
	}
	from, to := demo.Must(mem.Register(gpu, input)), demo.Must(mem.AllocPinned[int32](gpu, n))
	defer from.Close()
	defer to.Close()

	demo.Check(demo.Must(mod.Kernel("reverse")).Cover(n).Launch(s, to, from, int32(n)))
	demo.Check(to.Host(ctx, func(data []int32) error { // waits for the kernel
		for i, v := range data {
			demo.Expect("an element", v, int32(n-1-i))
		}
		return nil
	}))
	fmt.Println("reversed", n, "elements with no copy")
}
