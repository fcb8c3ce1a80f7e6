// Command growablebuffer appends to a buffer that grows in place, so that nothing is copied and its address never changes.
package main

import (
	"context"
	"fmt"

	"github.com/cudagen/cudagen/examples/internal/demo"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/mem"
)

const batches, each = 20, 300_000

func main() {
	gpu := demo.Must(cuda.Open(0))
	defer gpu.Close()
	s := demo.Must(gpu.NewStream())
	defer s.Close()

	history := demo.Must(mem.NewGrowable[int32](gpu, 1<<32)) // 16 GiB of addresses, and no memory yet
	defer history.Close()
	start := demo.Must(history.Buffer()).Ptr()
	for batch := range int32(batches) {
		added := demo.Must(history.Grow(each))
		demo.Check(added.FillAsync(s, batch))
	}
	all := demo.Must(history.Buffer())

	demo.Expect("the address", all.Ptr(), start)
	demo.Expect("the length", history.Len(), batches*each)
	for i, v := range demo.Must(all.Download(context.Background(), s)) {
		demo.Expect("an element", v, int32(i/each))
	}
	fmt.Println(history.Len(), "of", history.Cap(), "elements, never moved")
}
