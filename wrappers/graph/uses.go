package graph

import (
	"errors"
	"sync/atomic"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/bridge"
	"github.com/cudagen/cudagen/wrappers/kernel"
	"github.com/cudagen/cudagen/wrappers/mem"
)

// core is the part of package cuda that only graphs may use. The caller keeps every context and Usage alive.
var core = bridge.Cuda.(interface {
	// Capture returns the graph of what f queues, and a reference on each thing that it uses.
	Capture(c *cuda.Context, f func(s *cuda.Stream) error) (cu.Graph, []*cuda.Usage, error)
	Fork(s *cuda.Stream) (*cuda.Stream, error)
	Captured(s *cuda.Stream) bool

	// Collect returns a reference on each thing that f names in w, which has no stream to queue on.
	Collect(c *cuda.Context, f func(w *cuda.Work) error) ([]*cuda.Usage, error)
	Callback(w *cuda.Work, f func()) (cu.HostFn, cu.UserData)
	Event(w *cuda.Work, e *cuda.Event) (cu.Event, error)

	// Confine keeps a new object from work outside graphs, for as long as the result is true. Absent reads that.
	Confine(u *cuda.Usage) *atomic.Bool
	Absent(u *cuda.Usage) bool

	Retain(u *cuda.Usage)
	Drop(u *cuda.Usage) error
	// Note makes the object's Wait and free follow the stream from now on.
	Note(u *cuda.Usage, s *cuda.Stream)
})

var kernels = bridge.Kernel.(interface {
	Describe(w *cuda.Work, c kernel.Config, args []any) (*bridge.Launch, error)
})

var memory = bridge.Mem.(interface {
	DescribeValues(w *cuda.Work, ops []mem.ValueOp) ([]cu.StreamBatchMemOpParams, error)
})

// uses are references on the things that some nodes need.
type uses []*cuda.Usage

// share returns further references on the same things.
func (list uses) share() uses {
	for _, u := range list {
		core.Retain(u)
	}
	return append(uses(nil), list...)
}

// drop may free what is closed, and so wait for the GPU: call it with no lock held.
func (list uses) drop() error {
	var errs []error
	for _, u := range list {
		errs = append(errs, core.Drop(u))
	}
	return errors.Join(errs...)
}

func invalid(format string, args ...any) error {
	return cuda.Refusal(cuda.ErrInvalidValue, format, args...)
}
