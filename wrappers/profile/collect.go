package profile

import (
	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/own"
)

// Start tells a profiler to collect the context's work from now on. It matters to one that was told to wait for it:
// "ncu --profile-from-start off", or "nsys profile --capture-range=cudaProfilerApi". Without one it does nothing.
func Start(c *cuda.Context) error { return own.Call(c, "start the profiler", cu.In.ProfilerStart) }

// Stop ends what [Start] began. It does not wait for queued work.
func Stop(c *cuda.Context) error { return own.Call(c, "stop the profiler", cu.In.ProfilerStop) }
