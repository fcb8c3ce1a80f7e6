// Command partitions keeps a share of the multiprocessors for each of two streams, with green contexts.
package main

import (
	"context"
	"fmt"

	"github.com/cudagen/cudagen/examples/internal/demo"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/mem"
)

const source = `extern "C" __global__ void sign(unsigned *signatures, unsigned name) {
	unsigned sm;
	asm("mov.u32 %0, %%smid;" : "=r"(sm));
	atomicOr(&signatures[sm], name);
}`

func main() {
	gpu := demo.Must(cuda.Open(0))
	defer gpu.Close()
	module := demo.Load(gpu, source)
	defer module.Close()
	sign := demo.Must(module.Kernel("sign")).Grid(10_000)
	signatures := demo.Must(mem.AllocManaged[uint32](gpu, 1024))
	defer signatures.Close()
	demo.Check(signatures.Zero(context.Background()))

	parts := demo.Must(gpu.Split(8, 16))
	for i, part := range parts {
		defer part.Close()
		s := demo.Must(part.NewStream())
		defer s.Close()
		demo.Check(s.SetSettings(cuda.StreamSettings{Schedule: cuda.ScheduleYield}))
		demo.Check(sign.Launch(s, signatures, uint32(1<<i)))
	}

	count := map[uint32]int{}
	demo.Check(signatures.Host(context.Background(), func(signed []uint32) error {
		for _, names := range signed {
			count[names]++
		}
		return nil
	}))
	demo.Expect("the first share", count[1], parts[0].Multiprocessors())
	demo.Expect("the second share", count[2], parts[1].Multiprocessors())
	demo.Expect("their overlap", count[3], 0)
	fmt.Println("the streams ran on", count[1], "and", count[2], "multiprocessors")
}
