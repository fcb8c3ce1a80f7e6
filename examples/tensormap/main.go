// Command tensormap copies a matrix into a padded one, tile by tile, with the bulk tensor copies of sm_90 and later.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/cudagen/cudagen/examples/internal/demo"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/mem"
)

// One thread of each block moves a tile into shared memory, and out again. The hardware clips the tiles at the edges.
const source = `struct alignas(128) TensorMap { unsigned long long opaque[16]; }; // as CUtensorMap in cuda.h

extern "C" __global__ void copy(const __grid_constant__ TensorMap to, const __grid_constant__ TensorMap from) {
	__shared__ alignas(128) float tile[32][32];
	__shared__ unsigned long long barrier;
	unsigned at = __cvta_generic_to_shared(tile), bar = __cvta_generic_to_shared(&barrier);
	int x = blockIdx.x * 32, y = blockIdx.y * 32, arrived = 0;

	asm volatile("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async;" :: "r"(bar) : "memory");
	asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" :: "r"(bar), "n"(sizeof tile) : "memory");
	asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], [%4];"
		:: "r"(at), "l"(&from), "r"(x), "r"(y), "r"(bar) : "memory");
	while (!arrived)
		asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], 0; selp.s32 %0, 1, 0, p; }"
			: "=r"(arrived) : "r"(bar) : "memory");

	asm volatile("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3];"
		:: "l"(&to), "r"(x), "r"(y), "r"(at) : "memory");
	asm volatile("cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;" ::: "memory");
}`

const columns, rows, padded, tile = 100, 70, 128, 32

func main() {
	ctx := context.Background()
	gpu := demo.Must(cuda.Open(0))
	defer gpu.Close()
	s := demo.Must(gpu.NewStream())
	defer s.Close()
	values := make([]float32, columns*rows)
	for i := range values {
		values[i] = float32(i)
	}
	src := demo.Must(mem.Upload(s, values))
	defer src.Close()
	dst := demo.Must(mem.Alloc[float32](gpu, padded*rows))
	defer dst.Close()
	demo.Check(dst.FillAsync(s, -1))

	opts := mem.TensorMapOptions{Shape: []int{columns, rows}, Tile: []int{tile, tile}}
	from, err := src.TensorMap(opts)
	if errors.Is(err, cuda.ErrNotSupported) {
		fmt.Println(err)
		os.Exit(77) //nolint:gocritic // the process's end frees the rest
	}
	demo.Check(err)
	opts.Pitches = []int{padded * 4}
	to := demo.Must(dst.TensorMap(opts))

	mod := demo.Load(gpu, source)
	defer mod.Close()
	copyTiles := demo.Must(mod.Kernel("copy")).Grid((columns+tile-1)/tile, (rows+tile-1)/tile).Block(1)
	demo.Check(copyTiles.Launch(s, to, from))

	for i, v := range demo.Must(dst.Download(ctx, s)) {
		x, y, want := i%padded, i/padded, float32(-1)
		if x < columns {
			want = values[y*columns+x]
		}
		demo.Expect("an element", v, want)
	}
	fmt.Println("copied", rows, "rows of", columns, "in tiles")
}
