// Command fatbin builds one image for several architectures, and shows which of its parts the driver picks.
package main

import (
	"context"
	"fmt"

	"github.com/cudagen/cudagen/examples/internal/demo"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/jit"
	"github.com/cudagen/cudagen/wrappers/kernel"
	"github.com/cudagen/cudagen/wrappers/mem"
)

const source = `extern "C" __global__ void builtFor(int *arch) { *arch = __CUDA_ARCH__ / 10; }`

func main() {
	ctx := context.Background()
	gpu := demo.Must(cuda.Open(0))
	defer gpu.Close()
	s := demo.Must(gpu.NewStream())
	defer s.Close()

	// This needs no GPU. A build could save image.Code, for a program that embeds it and so needs no NVRTC.
	archs := []cuda.Arch{"sm_75", "sm_80", "sm_90", gpu.Device().Arch()}
	image := demo.Must(jit.CompileFatbin(ctx, source, archs, jit.Options{}))
	for _, part := range demo.Must(image.Parts()) {
		fmt.Println(part.Format, "for", part.Arch)
	}

	mod := demo.Must(kernel.Load(gpu, kernel.Image{Code: image.Code}))
	defer mod.Close()
	number := demo.Must(mem.Alloc[int32](gpu, 1))
	defer number.Close()
	demo.Check(demo.Must(mod.Kernel("builtFor")).Grid(1).Block(1).Launch(s, number))
	ran := cuda.Arch(fmt.Sprint("sm_", demo.Must(number.Download(ctx, s))[0]))
	demo.Expect("the part that ran", ran, gpu.Device().Arch())
	fmt.Println("the driver picked", ran)
}
