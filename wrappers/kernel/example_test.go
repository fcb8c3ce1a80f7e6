package kernel_test

import (
	"log"

	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/kernel"
	"github.com/cudagen/cudagen/wrappers/mem"
)

func ExampleKernel_Cover() {
	var s *cuda.Stream
	var blur *kernel.Kernel // __global__ void blur(float *pixels, int width, int height)
	var pixels *mem.Buffer[float32]
	const width, height = 1920, 1080

	tiles := blur.Cover(width, height).Block(16, 16).Shared(18 * 18 * 4)
	if err := tiles.Launch(s, pixels, width, height); err != nil {
		log.Print(err)
	}
}
