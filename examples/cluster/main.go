// Command cluster launches blocks in clusters, in which each reads its neighbour's shared memory. It needs sm_90.
package main

import (
	"context"
	"fmt"

	"github.com/cudagen/cudagen/examples/internal/demo"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/mem"
)

const source = `#include <cooperative_groups.h>
extern "C" __global__ void neighbour(unsigned *out) {
	__shared__ unsigned mine;
	auto cluster = cooperative_groups::this_cluster();
	mine = blockIdx.x;
	cluster.sync();
	out[blockIdx.x] = *cluster.map_shared_rank(&mine, (cluster.block_rank() + 1) % cluster.num_blocks());
	cluster.sync(); // no block may leave while another reads its memory
}`

const blocks, size = 16, 4

func main() {
	ctx := context.Background()
	gpu := demo.Must(cuda.Open(0))
	defer gpu.Close()
	mod := demo.Load(gpu, source)
	defer mod.Close()
	s := demo.Must(gpu.NewStream())
	defer s.Close()
	out := demo.Must(mem.Alloc[uint32](gpu, blocks))
	defer out.Close()

	demo.Check(demo.Must(mod.Kernel("neighbour")).Grid(blocks).Block(1).Cluster(size).Launch(s, out))
	got := demo.Must(out.Download(ctx, s))
	for i, v := range got {
		demo.Expect("a neighbour", int(v), i/size*size+(i+1)%size)
	}
	fmt.Println(got)
}
