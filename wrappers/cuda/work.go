package cuda

import (
	"fmt"
	"reflect"

	"github.com/cudagen/cudagen/bindings/cu"
)

var (
	errDetached = fmt.Errorf("the view is %w", ErrClosed)
	errAbsent   = Refusal(ErrInvalidValue, "it exists only inside its graph; a graph's memory is there afterwards only if a launch left it unfreed")
)

func isNil(o Operand) bool {
	v := reflect.ValueOf(o)
	return !v.IsValid() || v.Kind() == reflect.Pointer && v.IsNil()
}

// Queue is where a wrapper's driver calls go. It is valid only while the function that received it runs.
type Queue struct {
	Context *Context
	Stream  cu.Stream
}

// In makes driver calls in the queue's context.
func (q Queue) In() cu.In { return q.Context.In() }

// Enqueue holds the stream and uses while f queues work through q, and names op in the error.
// It is [Stream.Do] for driver calls, without the cost of locking a thread.
func (s *Stream) Enqueue(op string, f func(q Queue) error, uses ...Operand) error {
	var w Work
	if err := w.Begin(s); err != nil {
		return Wrap(op, err)
	}
	defer w.End()
	for _, o := range uses {
		if _, err := w.Use(o); err != nil {
			return Wrap(op, err)
		}
	}
	return Wrap(op, f(w.Queue()))
}

// Work is [Stream.Enqueue] in steps, for a wrapper that finds its operands one by one. It allocates nothing for a few.
type Work struct {
	stream *Stream
	n      int
	held   [12]*Usage
	more   []*Usage
}

// Begin holds s until End.
func (w *Work) Begin(s *Stream) error {
	if err := s.hold(); err != nil {
		return err
	}
	w.stream = s
	return nil
}

// Queue returns where the work goes.
func (w *Work) Queue() Queue { return Queue{w.stream.context, w.stream.raw} }

// Use holds o until End, makes its Close come after the work, and returns the value that a kernel receives for it.
// It fails if o is closed, or is out of reach of the stream's context. In a capture, the graph keeps o alive.
func (w *Work) Use(o Operand) (uint64, error) { return w.use(o, false) }

// UseAnywhere is Use for work that reaches every context, as a copy does.
func (w *Work) UseAnywhere(o Operand) (uint64, error) { return w.use(o, true) }

func (w *Work) use(o Operand, anywhere bool) (uint64, error) {
	u, err := Hold(o)
	if err != nil {
		return 0, err
	}
	if u.ref == nil {
		return o.binding().value, nil
	}
	if w.n < len(w.held) {
		w.held[w.n] = u
		w.n++
	} else {
		w.more = append(w.more, u)
	}
	if c := w.stream.context; u.context.raw != c.raw && !anywhere && !u.shared && !c.hasPeer(u.context) {
		return 0, fmt.Errorf("%w, on %v; the stream is on %v", ErrWrongContext, u.context.device, c.device)
	}
	switch s := w.stream; {
	case s.capture != nil:
		s.capture.keep(u)
	case u.absent != nil && u.absent.Load():
		return 0, errAbsent
	default:
		u.note(s)
	}
	return o.binding().value, nil
}

// End lets go of the stream and the operands. It follows every Begin that succeeded.
func (w *Work) End() {
	w.stream.queued.Add(1) // before any release, whose free must come after this work
	for _, u := range w.held[:w.n] {
		u.ref.Release()
	}
	for _, u := range w.more {
		u.ref.Release()
	}
	w.stream.ref.Release()
}
