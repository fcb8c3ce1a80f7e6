// Command graphcapture captures a stream's work as a graph, replays it, and updates it with other arguments.
package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/cudagen/cudagen/examples/internal/demo"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/graph"
	"github.com/cudagen/cudagen/wrappers/mem"
)

const source = `extern "C" __global__ void add(int *data, int value, int n) {
	int i = blockIdx.x * blockDim.x + threadIdx.x;
	if (i < n) data[i] += value;
}`

const n = 1 << 16

func main() {
	ctx := context.Background()
	gpu := demo.Must(cuda.Open(0))
	defer gpu.Close()
	stream := demo.Must(gpu.NewStream())
	defer stream.Close()
	mod := demo.Load(gpu, source)
	defer mod.Close()
	add := demo.Must(mod.Kernel("add")).Cover(n)

	a, b := demo.Must(mem.Upload(stream, make([]int32, n))), demo.Must(mem.Upload(stream, make([]int32, n)))
	defer a.Close()
	defer b.Close()

	// The two kernels run side by side.
	record := func(value int32) (*graph.Graph, error) {
		return graph.Capture(gpu, func(s *cuda.Stream) error {
			side, err := graph.Fork(s)
			if err != nil {
				return err
			}
			return errors.Join(add.Launch(s, a, value, int32(n)), add.Launch(side, b, -value, int32(n)))
		})
	}
	g := demo.Must(record(1))
	defer g.Close()
	exec := demo.Must(g.Instantiate(graph.ExecOptions{}))
	defer exec.Close()
	for range 100 {
		demo.Check(exec.Launch(stream))
	}

	// The same work with other arguments needs no new executable.
	changed := demo.Must(record(1000))
	defer changed.Close()
	demo.Check(exec.Update(changed))
	demo.Check(exec.Launch(stream))

	ups, downs := demo.Must(a.Download(ctx, stream)), demo.Must(b.Download(ctx, stream))
	for i := range n {
		demo.Expect("a pair of sums", [2]int32{ups[i], downs[i]}, [2]int32{1100, -1100})
	}
	fmt.Println("101 launches of a graph of", len(demo.Must(g.Nodes())), "kernels")
}
