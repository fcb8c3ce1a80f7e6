// Command graphnodes builds a graph from every kind of node, changes one between launches, and prints it for Graphviz.
package main

import (
	"context"
	"os"
	"sync/atomic"

	"github.com/cudagen/cudagen/examples/internal/demo"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/graph"
	"github.com/cudagen/cudagen/wrappers/mem"
)

const source = `extern "C" __global__ void scale(int *data, int factor, int n) {
	int i = blockIdx.x * blockDim.x + threadIdx.x;
	if (i < n) data[i] *= factor;
}`

const n = 1000

func main() {
	ctx := context.Background()
	gpu := demo.Must(cuda.Open(0))
	defer gpu.Close()
	stream := demo.Must(gpu.NewStream())
	defer stream.Close()
	mod := demo.Load(gpu, source)
	defer mod.Close()
	scale := demo.Must(mod.Kernel("scale")).Cover(n)

	result, flag := demo.Must(mem.AllocPinned[int32](gpu, n)), demo.Must(mem.Upload(stream, []uint32{0}))
	defer result.Close()
	defer flag.Close()
	start, end := demo.Must(stream.Record()), demo.Must(gpu.NewEvent(cuda.EventOptions{}))
	defer start.Close()
	defer end.Close()
	var launches atomic.Int32

	g := demo.Must(graph.New(gpu))
	defer g.Close()
	ready := demo.Must(g.Add(graph.WaitEvent(start)))
	scratch, allocated, err := graph.Alloc[int32](g, n, ready)
	demo.Check(err)
	defer scratch.Close()
	filled := demo.Must(g.Add(graph.Fill(scratch, 7), allocated))
	scaled := demo.Must(g.Add(graph.Kernel(scale, scratch, int32(2), int32(n)), filled))

	// A condition that no kernel sets keeps its first value.
	always := demo.Must(g.NewCondition(1))
	branch, body, err := g.If(always, scaled)
	demo.Check(err)
	triple := demo.Must(graph.Capture(gpu, func(s *cuda.Stream) error { return scale.Launch(s, scratch, int32(3), int32(n)) }))
	defer triple.Close()
	demo.Must(body.Add(graph.Child(triple)))

	copied := demo.Must(g.Add(graph.Copy(result, scratch), branch))
	freed := demo.Must(g.Add(graph.Free(scratch), copied))
	counted := demo.Must(g.Add(graph.Host(func() { launches.Add(1) }), copied))
	flagged := demo.Must(g.Add(graph.Values(mem.WriteValue(flag, 0, 1)), copied))
	joined := demo.Must(g.Add(graph.Op{}, freed, counted, flagged))
	demo.Must(g.Add(graph.RecordEvent(end), joined))

	exec := demo.Must(g.Instantiate(graph.ExecOptions{}))
	defer exec.Close()
	expect := func(want int32) {
		demo.Check(exec.Launch(stream))
		demo.Check(result.Host(ctx, func(data []int32) error { // waits for the launch
			for _, v := range data {
				demo.Expect("an element", v, want)
			}
			return nil
		}))
	}
	expect(7 * 2 * 3)
	demo.Check(exec.Set(scaled, graph.Kernel(scale, scratch, int32(10), int32(n))))
	expect(7 * 10 * 3)
	demo.Expect("the number of callbacks", launches.Load(), 2)
	demo.Expect("the flag", demo.Must(flag.Download(ctx, stream))[0], 1)
	demo.Expect("whether time has passed", demo.Must(end.Since(ctx, start)) > 0, true)

	demo.Check(g.WriteDot(os.Stdout, graph.DotOptions{}))
}
