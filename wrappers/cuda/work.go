package cuda

import (
	"context"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/internal/core"
	"github.com/cudagen/cudagen/wrappers/owner"
)

// Queue is where a wrapper's driver calls go. It is valid only while the function that received it runs.
// It has the fields Context, a *Context, and Stream, a cu.Stream.
type Queue core.Queue[*Context]

// In makes driver calls in the queue's context.
func (q Queue) In() cu.In { return q.Context.In() }

// OnStream is In for a launch, an allocation, a free or a query on the queue's stream. It binds no context
// where the driver takes that from the stream, which saves a twentieth of a launch. A copy across mappings needs In.
func (q Queue) OnStream() cu.In { return q.Context.core.OnStream(q.Stream) }

// Capturing reports whether the work goes into a graph, to run later and perhaps many times.
// Such work must not refer to Go memory, and cannot be waited for.
func (q Queue) Capturing() (bool, error) {
	inner := core.Queue[*Context](q)
	if t := inner.Timeline(); t != nil {
		return t.Capturing(inner.Deadline())
	}
	var status cu.StreamCaptureStatus
	err := q.In().StreamIsCapturing(q.Stream, &status)
	return status != cu.StreamCaptureStatusNone, err
}

// Enqueue orders the stream for uses, lets f queue work on them through q, and names op in the error.
// It is [Stream.Do] for driver calls, and makes no context current.
func (s *Stream) Enqueue(op string, f func(q Queue) error, uses ...Operand) error {
	var w Work
	if err := w.Begin(s); err != nil {
		return Wrap(op, err)
	}
	defer w.End()
	if f == nil {
		return Wrap(op, owner.ErrNoFunction)
	}
	if err := w.use((*core.Work).Use, uses...); err != nil {
		return Wrap(op, err)
	}
	return Wrap(op, f(w.Queue()))
}

// Work is [Stream.Enqueue] in steps, for a wrapper that finds its operands one by one.
// One goroutine makes all its calls.
type Work struct {
	stream *Stream
	open   *core.Open
}

// Begin holds s until End.
func (w *Work) Begin(s *Stream) (err error) {
	w.stream = s
	w.open, err = timelineOf(s).Lend()
	return err
}

// Queue returns where the work goes.
func (w *Work) Queue() Queue {
	return Queue(core.NewQueue(context.Background(), w.stream.context, w.stream.timeline))
}

// Use holds o until End, orders the stream after the earlier work on it, and returns the value that a kernel receives
// for it. The work counts as writing o, unless that is a read-only or an unordered view. Use fails if o is closed, or is
// out of reach of the stream's context. In a capture, the graph keeps o alive.
func (w *Work) Use(o Operand) (uint64, error) { return w.value(o, (*core.Work).Use) }

// UseAnywhere is Use for work that reaches every context, as a copy does.
func (w *Work) UseAnywhere(o Operand) (uint64, error) { return w.value(o, (*core.Work).UseAnywhere) }

type useFunc func(w *core.Work, v *core.View, mode core.Mode) error

func (w *Work) value(o Operand, use useFunc) (uint64, error) {
	if err := w.use(use, o); err != nil {
		return 0, err
	}
	return core.ViewOf(o).Value, nil
}

func (w *Work) use(use useFunc, operands ...Operand) error {
	step := core.Work{Timeline: w.stream.timeline}
	for _, o := range operands {
		if err := use(&step, core.ViewOf(o), core.MayWrite); err != nil {
			return err
		}
	}
	return w.open.Add(&step)
}

// End lets go of the stream and the operands. It follows every Begin that succeeded.
func (w *Work) End() { w.open.End() }
