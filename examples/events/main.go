// Command events orders one stream after another with an event, and times a kernel with two.
package main

import (
	"context"
	"fmt"

	"github.com/cudagen/cudagen/examples/internal/demo"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/mem"
)

const source = `extern "C" __global__ void count(unsigned *total, int rounds) {
	for (int i = 0; i < rounds; i++) atomicAdd(total, 1);
}`

func main() {
	ctx := context.Background()
	gpu := demo.Must(cuda.Open(0))
	defer gpu.Close()
	mod := demo.Load(gpu, source)
	defer mod.Close()
	producer, consumer := demo.Must(gpu.NewStream()), demo.Must(gpu.NewStream())
	defer producer.Close()
	defer consumer.Close()
	total := demo.Must(mem.Upload(producer, []uint32{0}))
	defer total.Close()

	start := demo.Must(producer.Record())
	defer start.Close()
	demo.Check(demo.Must(mod.Kernel("count")).Grid(8).Block(128).Launch(producer, total, int32(1000)))
	end := demo.Must(producer.Record())
	defer end.Close()

	demo.Check(consumer.After(end))
	demo.Expect("the total", demo.Must(total.Download(ctx, consumer))[0], 8*128*1000)
	elapsed := demo.Must(end.Since(ctx, start))
	demo.Expect("that time has passed", elapsed > 0, true)
	fmt.Println("the kernel took", elapsed)
}
