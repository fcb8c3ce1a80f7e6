// Command textures doubles an image's size: a kernel samples a texture between its elements, and writes a surface.
package main

import (
	"context"
	"fmt"

	"github.com/cudagen/cudagen/examples/internal/demo"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/mem"
)

const source = `extern "C" __global__ void enlarge(cudaSurfaceObject_t out, cudaTextureObject_t in, int side) {
	int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
	if (x < side && y < side) surf2Dwrite(tex2D<float>(in, x / 2.f + .5f, y / 2.f + .5f), out, x * sizeof(float), y);
}`

const side = 32

// ramp is linear, so interpolation gives its exact values.
func ramp(x, y float32) float32 { return x + 100*y }

func main() {
	ctx := context.Background()
	gpu := demo.Must(cuda.Open(0))
	defer gpu.Close()
	s := demo.Must(gpu.NewStream())
	defer s.Close()
	mod := demo.Load(gpu, source)
	defer mod.Close()
	enlarge := demo.Must(mod.Kernel("enlarge")).Cover(2*side, 2*side)
	pixels := make([]float32, side*side)
	for i := range pixels {
		pixels[i] = ramp(float32(i%side), float32(i/side))
	}

	small := demo.Must(mem.NewArray[float32](gpu, mem.Extent{Width: side, Height: side}, mem.ArrayOptions{}))
	defer small.Close()
	demo.Check(small.Write(ctx, s, pixels))
	texture := demo.Must(small.NewTexture(mem.TextureOptions{Interpolate: true}))
	defer texture.Close()

	large := demo.Must(mem.NewArray[float32](gpu, mem.Extent{Width: 2 * side, Height: 2 * side}, mem.ArrayOptions{Surface: true}))
	defer large.Close()
	surface := demo.Must(large.NewSurface())
	defer surface.Close()

	demo.Check(enlarge.Launch(s, surface, texture, int32(2*side)))

	for i, v := range demo.Must(large.Download(ctx, s)) {
		x, y := float32(i%(2*side))/2, float32(i/(2*side))/2
		demo.Expect("a pixel", v, ramp(min(x, side-1), min(y, side-1)))
	}
	fmt.Println("enlarged", small.Extent(), "to", large.Extent())
}
