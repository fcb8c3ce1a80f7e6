// Command virtualmemory maps one physical allocation twice in a row, as a ring that a kernel can run past the end of.
package main

import (
	"context"
	"fmt"

	"github.com/cudagen/cudagen/examples/internal/demo"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/mem"
)

const source = `extern "C" __global__ void count(int *data) { data[threadIdx.x] = threadIdx.x; }`

func main() {
	ctx := context.Background()
	gpu := demo.Must(cuda.Open(0))
	defer gpu.Close()
	s := demo.Must(gpu.NewStream())
	defer s.Close()
	mod := demo.Load(gpu, source)
	defer mod.Close()

	size, _, err := mem.Granularity(gpu.Device())
	demo.Check(err)
	memory := demo.Must(mem.NewPhysical(gpu.Device(), size, mem.PhysicalOptions{}))
	defer memory.Close()
	addresses := demo.Must(mem.Reserve(gpu, 2*size))
	defer addresses.Close()
	mapping := demo.Must(addresses.Map(0, memory, memory))
	defer mapping.Close()
	ring := demo.Must(mem.Cast[int32](demo.Must(mapping.Bytes())))

	n := size / 4
	demo.Check(demo.Must(mod.Kernel("count")).Grid(1).Block(64).Launch(s, demo.Must(ring.View(n-32, n+32))))
	demo.Check(s.Wait(ctx))

	demo.Check(mapping.SetAccess(gpu.Device(), mem.ReadOnly))
	demo.Expect("the access", demo.Must(mapping.Access(gpu.Device())), mem.ReadOnly)
	for i, v := range demo.Must(demo.Must(ring.View(0, 32)).Download(ctx, s)) {
		demo.Expect("an element that wrapped around", v, int32(32+i))
	}
	fmt.Println("32 elements wrapped around a ring of", size, "bytes")
}
