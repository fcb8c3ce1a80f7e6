// Command templatekernel instantiates a C++ template for two types, and takes the second compile from the disk cache.
package main

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/cudagen/cudagen/examples/internal/demo"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/jit"
	"github.com/cudagen/cudagen/wrappers/kernel"
	"github.com/cudagen/cudagen/wrappers/mem"
)

const source = `template <typename T, int Factor> __global__ void scale(T *data) { data[threadIdx.x] *= Factor; }`

func main() {
	ctx := context.Background()
	gpu := demo.Must(cuda.Open(0))
	defer gpu.Close()
	// A folder of its own makes the first compile cold. Without one, the user's cache folder is used.
	dir := demo.Must(os.MkdirTemp("", "templatekernel"))
	defer os.RemoveAll(dir) //nolint:errcheck // it is temporary

	opts := jit.Options{
		Arch:  gpu.Device().Arch(),
		Names: []string{"scale<float, 2>", "scale<int, 3>"},
		Cache: jit.Cache{Dir: dir},
	}
	var image kernel.Image
	for _, cache := range []string{"cold", "warm"} {
		start := time.Now()
		image = demo.Must(jit.Compile(ctx, source, opts))
		fmt.Println(cache, time.Since(start))
		demo.Expect("the number of cache entries", len(demo.Must(os.ReadDir(dir))), 1)
	}

	mod := demo.Must(kernel.Load(gpu, image))
	defer mod.Close()
	demo.Expect("the floats", run(ctx, mod, "scale<float, 2>", [2]float32{0.5, 4}), [2]float32{1, 8})
	demo.Expect("the integers", run(ctx, mod, "scale<int, 3>", [2]int32{1, -5}), [2]int32{3, -15})
	fmt.Println(image.Names)
}

func run[T any](ctx context.Context, mod *kernel.Module, name string, values [2]T) [2]T {
	s := demo.Must(mod.Context().NewStream())
	defer s.Close()
	data := demo.Must(mem.Upload(s, values[:]))
	defer data.Close()
	demo.Check(demo.Must(mod.Kernel(name)).Grid(1).Block(len(values)).Launch(s, data))
	return [2]T(demo.Must(data.Download(ctx, s)))
}
