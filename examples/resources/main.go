// Command resources composes memory resources: one of its own falls back to pinned memory when capped device memory is full.
package main

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/cudagen/cudagen/examples/internal/demo"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/mem"
)

// spill takes host memory when the device has none to give.
type spill struct{ device, host mem.Resource }

func (r spill) Allocate(q cuda.Queue, size int) (mem.Block, error) {
	b, err := r.device.Allocate(q, size)
	if errors.Is(err, cuda.ErrOutOfMemory) {
		return r.host.Allocate(q, size)
	}
	return b, err
}

func (r spill) Free(q cuda.Queue, b mem.Block) error {
	if b.Host != nil {
		return r.host.Free(q, b)
	}
	return r.device.Free(q, b)
}

// Traits promises only what both kinds of memory keep.
func (spill) Traits() mem.Traits { return mem.Traits{} }

func main() {
	gpu := demo.Must(cuda.Open(0))
	defer gpu.Close()
	s := demo.Must(gpu.NewStream())
	defer s.Close()

	device := mem.NewMeter(mem.Device{}, 3<<20)     // capped
	host := mem.NewMeter(mem.Pinned{}, math.MaxInt) // only counted
	for i := range int32(5) {
		b := demo.Must(mem.AllocFrom[int32](s, spill{device, host}, 1<<18))
		defer b.Close()
		demo.Check(b.FillAsync(s, i))
		demo.Expect("an element", demo.Must(b.Download(context.Background(), s))[1000], i)
	}
	demo.Expect("the bytes on the device", device.Stats().Used, 3<<20)
	demo.Expect("the bytes on the host", host.Stats().Used, 2<<20)
	fmt.Printf("device: %+v\nhost: %+v\n", device.Stats(), host.Stats())
}
