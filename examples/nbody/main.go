// Command nbody collides two galaxies with kernels from a .cu file, through the typed package that "cudagen kernels" wrote.
// It needs only the driver. It checks the first steps against the CPU, and draws the last one.
package main

import (
	"context"
	"flag"
	"fmt"

	"github.com/cudagen/cudagen/examples/internal/demo"
	"github.com/cudagen/cudagen/examples/nbody/sim"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/kernel"
	"github.com/cudagen/cudagen/wrappers/mem"
)

const n, steps, checkedSteps, side = 12000, 700, 3, 512

var physics = sim.Physics{Step: 0.01, Softening: 0.01}

func main() {
	out := flag.String("o", "nbody.png", "the picture's `file`")
	flag.Parse()
	ctx := context.Background()
	gpu := demo.Must(cuda.Open(0))
	defer gpu.Close()
	s := demo.Must(gpu.NewStream())
	defer s.Close()

	mod := demo.Must(sim.Load(gpu))
	defer mod.Close()
	demo.Check(demo.Must(mod.Physics()).Write(ctx, s, []sim.Physics{physics}))

	start := galaxies(n)
	now, next := demo.Must(mem.Upload(s, start)), demo.Must(mem.Alloc[sim.Body](gpu, n))
	defer now.Close()
	defer next.Close()
	var early []sim.Body
	for step := 1; step <= steps; step++ {
		demo.Check(mod.Advance(s, kernel.Cover(n), now, next, n))
		if now, next = next, now; step == checkedSteps {
			early = demo.Must(now.Download(ctx, s))
		}
	}

	counts := demo.Must(mem.Upload(s, make([]uint32, side*side)))
	defer counts.Close()
	canvas := sim.Canvas{Counts: counts.Ptr(), Side: side, Radius: 5}
	demo.Check(mod.Plot(s, kernel.Cover(n), now, n, canvas))
	shown := demo.Must(writePicture(*out, demo.Must(counts.Download(ctx, s))))
	if shown < n/2 || shown > n {
		demo.Check(fmt.Errorf("the picture shows %d of %d bodies", shown, n))
	}

	// Orbits are chaotic, so only the first steps can agree. A step changes a velocity by about 0.01.
	worst := largestDifference(early, onCPU(start, checkedSteps))
	if !(worst < 2e-5) {
		demo.Check(fmt.Errorf("after %d steps a body is %g from the CPU's", checkedSteps, worst))
	}
	fmt.Printf("%d bodies, within %.1e of the CPU after %d steps; %s shows %d of them after %d\n", n, worst, checkedSteps, *out, shown, steps)
}
