package graph

import (
	"errors"
	"fmt"

	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/own"
	"github.com/cudagen/cudagen/wrappers/owner"
)

// Capture returns a graph of the work that f queues on s, none of which runs now. The stream is made for f, and is
// closed when f returns or panics. Other goroutines may use the context meanwhile.
//
// Launches, copies between buffers, fills, callbacks, events and [cuda.Stream.Do] are captured. Waiting for s,
// copying a Go slice and allocating from a pool fail with [cuda.ErrStreamCaptureUnsupported], and do the capture no harm.
func Capture(c *cuda.Context, f func(s *cuda.Stream) error) (g *Graph, err error) {
	err = own.Hold(c, "capture a graph", func() error {
		g, err = capture(c, f)
		return err
	})
	return g, err
}

// capture works in a context that is closed, if the caller keeps it alive.
func capture(c *cuda.Context, f func(s *cuda.Stream) error) (*Graph, error) {
	if f == nil {
		return nil, owner.ErrNoFunction
	}
	raw, used, err := record(c, f)
	if errors.Is(err, cuda.ErrStreamCaptureInvalidated) {
		err = fmt.Errorf("a call that cannot be captured was made on the raw stream, or the whole context was synchronized: %w", err)
	}
	if err != nil {
		return nil, err
	}
	return newGraph(c, raw, used, (*Graph).own), nil
}

// Fork returns another stream of the capture that s belongs to. Its work comes after what has been queued on s, and
// runs beside what is queued there later, as far as their buffers allow. [cuda.Stream.AfterStream] joins it, as does the end of the capture.
// It needs no Close.
func Fork(s *cuda.Stream) (*cuda.Stream, error) {
	side, err := fork(s)
	return side, cuda.Wrap("fork the capture", err)
}
