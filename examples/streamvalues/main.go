// Command streamvalues queues kernels ahead of time and lets each go by a word in pinned memory.
// Their data stays in the L2 cache meanwhile.
package main

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/cudagen/cudagen/examples/internal/demo"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/mem"
)

const source = `extern "C" __global__ void count(int *data, int n) {
	int i = blockIdx.x * blockDim.x + threadIdx.x;
	if (i < n) data[i]++;
}`

const n, steps = 1 << 16, 3

// The words that the CPU and the stream write.
const allowed, finished = 0, 1

func main() {
	ctx := context.Background()
	gpu := demo.Must(cuda.Open(0))
	defer gpu.Close()
	s := demo.Must(gpu.NewStream())
	defer s.Close()
	mod := demo.Load(gpu, source)
	defer mod.Close()
	count := demo.Must(mod.Kernel("count")).Cover(n)
	data, words := demo.Must(mem.Alloc[int32](gpu, n)), demo.Must(mem.AllocPinned[uint32](gpu, 2))
	defer data.Close()
	defer words.Close()
	demo.Check(data.Zero(ctx))
	demo.Check(words.Zero(ctx))

	demo.Check(gpu.SetLimit(cuda.LimitPersistingL2CacheSize, data.Size()))
	demo.Check(data.SetCacheWindow(s, mem.CachePolicy{}))

	for step := uint32(1); step <= steps; step++ {
		demo.Check(mem.WaitValueAsync(s, words, allowed, mem.WaitAtLeast, step))
		demo.Check(count.Launch(s, data, int32(n)))
		demo.Check(mem.WriteValueAsync(s, words, finished, step))
	}

	demo.Check(words.HostNow(func(word []uint32) error {
		for step := uint32(1); step <= steps; step++ {
			time.Sleep(10 * time.Millisecond)
			demo.Expect("the steps finished while one is held back", atomic.LoadUint32(&word[finished]), step-1)
			atomic.StoreUint32(&word[allowed], step)
			for end := time.Now().Add(10 * time.Second); atomic.LoadUint32(&word[finished]) < step && time.Now().Before(end); {
				time.Sleep(time.Millisecond)
			}
		}
		return nil
	}))

	demo.Check(mem.ValueBatchAsync(s, mem.WriteValue(words, allowed, 0), mem.WriteValue(words, finished, 0)))
	demo.Expect("the words", [2]uint32(demo.Must(words.Download(ctx, s))), [2]uint32{})
	demo.Check(mem.ClearCacheWindow(s))
	demo.Check(gpu.ResetPersistingCache())
	for _, v := range demo.Must(data.Download(ctx, s)) {
		demo.Expect("a count", v, steps)
	}
	fmt.Println(steps, "kernels ran when they were allowed to")
}
