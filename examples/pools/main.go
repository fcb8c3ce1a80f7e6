// Command pools serves many requests from a memory pool, which reuses one request's buffer for the next.
package main

import (
	"context"
	"fmt"

	"github.com/cudagen/cudagen/examples/internal/demo"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/mem"
)

const requests, n = 1000, 1 << 20

func main() {
	ctx := context.Background()
	gpu := demo.Must(cuda.Open(0))
	defer gpu.Close()
	s := demo.Must(gpu.NewStream())
	defer s.Close()
	answers := demo.Must(mem.AllocAsync[int32](s, requests)) // from the default pool
	defer answers.Close()

	pool := demo.Must(mem.NewPool(gpu.Device(), mem.PoolOptions{ReleaseThreshold: mem.KeepAll}))
	defer pool.Close()
	for i := range requests {
		scratch := demo.Must(mem.AllocFrom[int32](s, pool, n))
		demo.Check(scratch.FillAsync(s, int32(i)))
		demo.Check(demo.Must(answers.View(i, i+1)).CopyAsync(s, demo.Must(scratch.View(n-1, n))))
		demo.Check(scratch.Close()) // returns at once: the free is queued behind the work
	}

	for i, answer := range demo.Must(answers.Download(ctx, s)) {
		demo.Expect("an answer", answer, int32(i))
	}
	stats := demo.Must(pool.Stats())
	demo.Expect("the bytes in use", stats.Used, 0)
	demo.Expect("the most bytes in use", stats.PeakUsed, 4*n)
	demo.Check(pool.Trim(0))
	demo.Expect("the bytes reserved after trimming", demo.Must(pool.Stats()).Reserved, 0)
	fmt.Printf("%d requests of %d MiB ran in %d MiB\n", requests, 4*n>>20, stats.PeakReserved>>20)
}
