package profile

import (
	"runtime"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/bindings/nvtx"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/core"
)

// NameDevice gives a device the name that profilers show.
func NameDevice(d cuda.Device, name string) {
	if nvtx.Attached() {
		nvtx.NameCuDeviceA(nvtx.CUdevice(d.Raw()), printable(name))
	}
}

// NameContext gives a context the name that profilers show. It fails only if c is closed.
func NameContext(c *cuda.Context, name string) error {
	return cuda.Wrap("name the context", c.Raw(func(raw cu.Context) error {
		nvtx.NameCuContextA(nvtx.CUcontext(raw), printable(name))
		return nil
	}))
}

// NameStream gives a stream the name that profilers show. It fails only if s is closed.
func NameStream(s *cuda.Stream, name string) error {
	// After Raw the stream would have to assume that others queue work on it, and its waits would cost more.
	return s.Enqueue("name the stream", func(q cuda.Queue) error {
		nvtx.NameCuStreamA(nvtx.CUstream(q.Stream), printable(name))
		return nil
	})
}

// NameEvent gives an event the name that profilers show. It fails only if e is closed.
func NameEvent(e *cuda.Event, name string) error {
	return cuda.Wrap("name the event", e.Raw(func(raw cu.Event) error {
		nvtx.NameCuEventA(nvtx.CUevent(raw), printable(name))
		return nil
	}))
}

// NameThread names the calling goroutine's thread. So that the name stays true, the goroutine keeps that thread to
// itself from then on, as with runtime.LockOSThread, if a profiler is attached. It suits a few long-lived workers.
func NameThread(name string) {
	if nvtx.Attached() {
		runtime.LockOSThread()
		nvtx.NameOsThreadA(core.ThreadID(), printable(name))
	}
}
