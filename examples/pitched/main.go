// Command pitched has a kernel number a padded image, and copies a rectangle of it into one slice of a volume.
package main

import (
	"context"
	"fmt"

	"github.com/cudagen/cudagen/examples/internal/demo"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/mem"
)

const source = `extern "C" __global__ void number(char *image, size_t pitch, int width, int height) {
	int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
	if (x < width && y < height) ((int *)(image + y * pitch))[x] = 1000 * y + x;
}`

const width, height = 100, 60

func main() {
	ctx := context.Background()
	gpu := demo.Must(cuda.Open(0))
	defer gpu.Close()
	s := demo.Must(gpu.NewStream())
	defer s.Close()
	mod := demo.Load(gpu, source)
	defer mod.Close()
	number := demo.Must(mod.Kernel("number")).Cover(width, height)

	image := demo.Must(mem.AllocPitched[int32](gpu, mem.Extent{Width: width, Height: height}))
	defer image.Close()
	demo.Check(number.Launch(s, image, uint64(image.Pitch()), int32(width), int32(height)))

	volume := demo.Must(mem.AllocPitched[int32](gpu, mem.Extent{Width: 8, Height: 4, Depth: 3}))
	defer volume.Close()
	demo.Check(volume.FillAsync(s, -1))

	tile := mem.Extent{Width: 8, Height: 4}
	from := demo.Must(image.View(mem.Offset{X: 30, Y: 20}, tile))
	to := demo.Must(volume.View(mem.Offset{Z: 1}, tile))
	demo.Check(to.CopyAsync(s, from))

	for i, v := range demo.Must(volume.Download(ctx, s)) {
		x, y, z, want := i%8, i/8%4, i/32, -1
		if z == 1 {
			want = 1000*(20+y) + 30 + x
		}
		demo.Expect("an element", int(v), want)
	}
	fmt.Println("copied", tile, "out of rows that are", image.Pitch(), "bytes apart")
}
