package cuda

import (
	"fmt"
	"unsafe"

	"github.com/cudagen/cudagen/bindings/cu"
)

var (
	errDetached = fmt.Errorf("the view is %w", ErrClosed)
	errAbsent   = Refusal(ErrInvalidValue, "it exists only inside its graph; a graph's memory is there afterwards only if a launch left it unfreed")
)

// isNil reads the interface's data word, which for a pointer is the pointer. Reflection is too slow for a launch.
func isNil(o Operand) bool { return (*[2]unsafe.Pointer)(unsafe.Pointer(&o))[1] == nil }

// Queue is where a wrapper's driver calls go. It is valid only while the function that received it runs.
type Queue struct {
	Context *Context
	Stream  cu.Stream
	of      *Stream // if it is known
}

// In makes driver calls in the queue's context.
func (q Queue) In() cu.In { return q.Context.In() }

// OnStream is In for a launch, an allocation, a free or a query on the queue's stream. It binds no context
// where the driver takes that from the stream, which saves a twentieth of a launch. A copy across mappings needs In.
func (q Queue) OnStream() cu.In {
	if q.Context.streamsBind && q.Stream > cu.StreamPerThread {
		return 0
	}
	return q.In()
}

// Capturing reports whether the work goes into a graph, to run later and perhaps many times.
// Such work must not refer to Go memory, and cannot be waited for.
func (q Queue) Capturing() (bool, error) {
	if s := q.of; s != nil && (s.capture != nil || !s.exposed.Load()) {
		return s.capture != nil, nil
	}
	var status cu.StreamCaptureStatus
	err := q.In().StreamIsCapturing(q.Stream, &status)
	return status != cu.StreamCaptureStatusNone, err
}

func (s *Stream) queue() Queue { return Queue{s.context, s.raw, s} }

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
	done   bool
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
func (w *Work) Queue() Queue { return w.stream.queue() }

// Use holds o until End, makes its Close come after the work, and returns the value that a kernel receives for it.
// It fails if o is closed, or is out of reach of the stream's context. In a capture, the graph keeps o alive.
func (w *Work) Use(o Operand) (uint64, error) {
	if !isNil(o) && w.n < len(w.held) {
		// An object that this stream has used before needs only to be held.
		b, s := o.binding(), w.stream
		if u := b.usage; u != nil && u.first.Load() == s && u.context == s.context && u.absent == nil && !b.detached.Load() && u.ref.Hold() == nil {
			w.held[w.n] = u
			w.n++
			return b.value, nil
		}
	}
	return w.use(o, false)
}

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

// Finished says that all that was queued through w has run, which spares the stream's next wait a driver call.
func (w *Work) Finished() { w.done = true }

// End lets go of the stream and the operands. It follows every Begin that succeeded.
func (w *Work) End() {
	if !w.done {
		w.stream.queued.Add(1) // before any release, whose free must come after this work
	}
	for _, u := range w.held[:w.n] {
		u.ref.Release()
	}
	for _, u := range w.more {
		u.ref.Release()
	}
	w.stream.ref.Release()
}
