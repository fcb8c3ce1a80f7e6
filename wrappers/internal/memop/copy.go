// Package memop checks and queues the operations on memory that streams and graphs have in common.
package memop

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/internal/core"
)

// A Queue is a stream between the Start and the End of some work.
type Queue struct {
	In        cu.In
	Stream    cu.Stream
	Domain    *core.Domain
	Capturing bool
}

// QueueOf returns the queue of work that has started.
func QueueOf(w *core.Work) Queue {
	d := w.Timeline.Domain()
	return Queue{d.In(), w.Timeline.Raw(), d, w.Capturing()}
}

// A Side is one end of a copy.
type Side struct {
	Address cu.Deviceptr
	Place   core.Place
	Home    *core.Domain
}

// SideOf returns the start of a view of memory that is not empty.
func SideOf(v *core.View) Side { return Side{v.Address(), v.Place, v.Object.Context().Domain} }

// At returns the place offset bytes further on.
func (s Side) At(offset int) Side {
	s.Address += cu.Deviceptr(offset)
	return s
}

// MemoryType is for the calls that ask for one. A graph may not be given the unified type for managed memory on a device
// without concurrent access.
func (s Side) MemoryType() cu.Memorytype {
	if s.Place == core.Managed {
		return cu.MemorytypeDevice
	}
	return cu.MemorytypeUnified
}

// Remote reports whether a copy needs the driver's peer form to reach the side. That has no graph node.
func (q Queue) Remote(s Side) bool {
	return s.Place == core.OnDevice && s.Home.Device() != q.Domain.Device() && !q.Capturing
}

// Blocks reports whether the driver would make the caller wait for a copy, and so for all of the stream's earlier work.
func (q Queue) Blocks(to, from Side) bool {
	return to.Place == core.Pinned && from.Place == core.Pinned && !q.Capturing
}

func invalid(format string, args ...any) error {
	return core.Refusal(cu.ErrInvalidValue, format, args...)
}

// UseCopy names the two sides of a copy of elements of that size in w, and checks them.
func UseCopy(w *core.Work, dst, src *core.View, element int) error {
	if err := w.UseAnywhere(dst, core.Write); err != nil {
		return fmt.Errorf("the destination: %w", err)
	}
	if err := w.UseAnywhere(src, core.Read); err != nil {
		return fmt.Errorf("the source: %w", err)
	}
	switch {
	case dst.Size() != src.Size():
		return invalid("the destination has %d elements and the source %d", dst.Size()/element, src.Size()/element)
	case dst.Span.Lo < src.Span.Hi && src.Span.Lo < dst.Span.Hi:
		return invalid("the source and the destination overlap")
	}
	return nil
}

// maxDetour bounds the device memory that a copy between pinned buffers passes through at a time.
const maxDetour = 64 << 20

// Copy queues a copy of size bytes, more than 0, and does not wait.
func (q Queue) Copy(to, from Side, size int) error {
	switch {
	case q.Blocks(to, from):
		step := min(size, maxDetour)
		return q.Detour(step, func(via Side) (err error) {
			for done := 0; done < size && err == nil; done += step {
				n := min(step, size-done)
				if err = q.Copy(via, from.At(done), n); err == nil {
					err = q.Copy(to.At(done), via, n)
				}
			}
			return err
		}, func() error { return q.In.MemcpyAsync(to.Address, from.Address, uint64(size), q.Stream) })
	case to.Place == core.OnDevice && from.Place == core.OnDevice && (q.Remote(to) || q.Remote(from)):
		return q.In.MemcpyPeerAsync(to.Address, cu.Context(to.Home.In()), from.Address, cu.Context(from.Home.In()), uint64(size), q.Stream)
	}
	return q.In.MemcpyAsync(to.Address, from.Address, uint64(size), q.Stream)
}

// Detour lends through some device memory in the stream's order. If there is none to be had, direct runs in its place.
func (q Queue) Detour(size int, through func(via Side) error, direct func() error) error {
	via := Side{Home: q.Domain}
	err := q.In.MemAllocAsync(&via.Address, uint64(size), q.Stream)
	switch {
	case errors.Is(err, cu.ErrOutOfMemory), errors.Is(err, cu.ErrNotSupported):
		return direct()
	case err != nil:
		return err
	}
	return cmp.Or(through(via), q.In.MemFreeAsync(via.Address, q.Stream))
}
