// Command profiling marks the phases of a computation for a profiler, and runs the same without one.
//
//	nsys profile --capture-range=cudaProfilerApi ./profiling
//	ncu --nvtx --nvtx-include 'solver@step/' ./profiling
package main

import (
	"context"
	"fmt"

	"github.com/cudagen/cudagen/examples/internal/demo"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/mem"
	"github.com/cudagen/cudagen/wrappers/profile"
)

const source = `extern "C" __global__ void twice(int *data) { data[threadIdx.x] *= 2; }`

func main() {
	gpu := demo.Must(cuda.Open(0))
	defer gpu.Close()
	s := demo.Must(gpu.NewStream())
	defer s.Close()

	profile.NameThread("main")
	profile.NameDevice(gpu.Device(), "the GPU")
	demo.Check(profile.NameContext(gpu, "solver"))
	demo.Check(profile.NameStream(s, "compute"))

	setup := profile.Begin("setup")
	mod := demo.Load(gpu, source)
	defer mod.Close()
	data := demo.Must(mem.Upload(s, []int32{1, 2, 3}))
	defer data.Close()
	twice := demo.Must(mod.Kernel("twice")).Grid(1).Block(data.Len())
	setup.End()

	demo.Check(profile.Start(gpu))
	whole := profile.Label{Text: "solve", Domain: "solver", Payload: profile.Uint(uint64(data.Size()))}.Begin()
	step := profile.Label{Text: "step", Domain: "solver", Category: "compute", Color: 0x76b900, Register: true}
	for i := range int64(4) {
		step.Payload = profile.Int(i)
		demo.Check(step.Do(func() error { return twice.Launch(s, data) }))
	}
	profile.Mark("all queued")
	solved := demo.Must(s.Record())
	defer solved.Close()
	demo.Check(profile.NameEvent(solved, "solved"))
	got := demo.Must(data.Download(context.Background(), s))
	whole.End()
	profile.Label{Text: "first value", Domain: "solver", Payload: profile.Float(float64(got[0]))}.Mark()
	demo.Check(profile.Stop(gpu))

	demo.Expect("the result", [3]int32(got), [3]int32{16, 32, 48})
	fmt.Printf("%v; a profiler is attached: %v\n", got, profile.Attached())
}
