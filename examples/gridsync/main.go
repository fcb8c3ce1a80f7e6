// Command gridsync sums an array in one cooperative launch, with a barrier across the whole grid.
package main

import (
	"context"
	"fmt"

	"github.com/cudagen/cudagen/examples/internal/demo"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/mem"
)

const source = `#include <cooperative_groups.h>
extern "C" __global__ void share(float *data, unsigned *sum, int n) {
	auto grid = cooperative_groups::this_grid();
	for (int i = grid.thread_rank(); i < n; i += grid.size()) atomicAdd(sum, (unsigned)data[i]);
	grid.sync(); // the sum is complete for every thread
	for (int i = grid.thread_rank(); i < n; i += grid.size()) data[i] /= *sum;
}`

const n = 1 << 20

func main() {
	ctx := context.Background()
	gpu := demo.Must(cuda.Open(0))
	defer gpu.Close()
	mod := demo.Load(gpu, source)
	defer mod.Close()
	s := demo.Must(gpu.NewStream())
	defer s.Close()
	data, sum := demo.Must(mem.Alloc[float32](gpu, n)), demo.Must(mem.Upload(s, []uint32{0}))
	defer data.Close()
	defer sum.Close()
	demo.Check(data.FillAsync(s, 4))

	// All blocks of a cooperative launch run at once, so the grid is what fills the device.
	share := demo.Must(mod.Kernel("share"))
	best := demo.Must(share.BestOccupancy(0))
	demo.Check(share.Grid(best.Blocks).Block(best.Threads).Cooperative().Launch(s, data, sum, int32(n)))
	for _, v := range demo.Must(data.Download(ctx, s)) {
		demo.Expect("an element's share", v, 1.0/n)
	}
	fmt.Println(best.Blocks, "blocks of", best.Threads, "threads met at the barrier")
}
