package graph

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/core"
	"github.com/cudagen/cudagen/wrappers/owner"
)

// Op is what a node does. It is only a description, and keeps nothing alive: [Graph.Add], [Node.Set] and [Exec.Set]
// check it. The zero Op does nothing, and makes an empty node, which serves to join branches.
type Op struct {
	// describe fills in s, and names in w all that it uses.
	describe func(w *core.Work, s *step) error
}

// A step is a checked Op, with the driver's calls for it.
type step struct {
	context *cuda.Context
	kind    Kind
	uses    uses   // whoever keeps the step takes these, and leaves what it no longer needs
	scratch *Graph // closed afterwards
	add     func(in cu.In, at place) error
	set     func(in cu.In, node cu.GraphNode) error                    // nil if the driver cannot
	setExec func(in cu.In, exec cu.GraphExec, node cu.GraphNode) error // the same
	check   func(in cu.In, node cu.GraphNode) error                    // optional: whether it can replace that node
}

// with runs f on the op's step. No lock is held before or after f, where users' code runs and memory is freed.
func (op Op) with(c *cuda.Context, f func(s *step) error) (err error) {
	s := step{
		context: c,
		kind:    KindEmpty,
		add:     func(in cu.In, at place) error { return in.GraphAddEmptyNode(at.node, at.graph.raw, at.after, at.count) },
		set:     func(cu.In, cu.GraphNode) error { return nil },
		setExec: func(cu.In, cu.GraphExec, cu.GraphNode) error { return nil },
	}
	defer func() { err = errors.Join(err, s.scratch.Close(), s.uses.drop()) }()
	if op.describe != nil {
		named, err := collect(c, func(w *core.Work) error { return op.describe(w, &s) })
		s.uses = append(s.uses, named...)
		if err != nil {
			return err
		}
	}
	return f(&s)
}

// collect returns a reference on each thing that f names in w, also if it fails. The stream of w only stands for the graph.
func collect(c *cuda.Context, f func(w *core.Work) error) (uses, error) {
	var life owner.Ref
	life.Open("node", nil, nil)
	defer life.Close() //nolint:errcheck // it has nothing to free
	capture := core.NewCapture(coreOf(c))
	w := core.Work{Timeline: capture.NewTimeline(0, &life)}
	err := f(&w)
	if err == nil {
		err = capture.Keep(&w)
	}
	named, ended := capture.End()
	return named, cmp.Or(err, ended)
}

// useEvent makes the graph keep e.
func useEvent(w *core.Work, e *cuda.Event) (cu.Event, error) {
	event := core.Reveal(e)
	if err := event.Hold(); err != nil {
		return 0, err
	}
	defer event.Ref.Release()
	w.Timeline.Capture().KeepEvent(event)
	return event.Raw, nil
}

func (s *step) fits(in cu.In, n *Node) error {
	switch {
	case s.kind == KindEmpty && n.kind != KindEmpty:
		return invalid("the operation does nothing; to skip a node, use Exec.SetEnabled")
	case s.kind != n.kind:
		return invalid("the node is of kind %v, and the operation of kind %v", n.kind, s.kind)
	case s.check != nil:
		return s.check(in, n.raw)
	}
	return nil
}

// withParams fills in the calls of a kind of node that one value describes.
func withParams[P any](s *step, kind Kind, params P,
	add func(cu.In, *cu.GraphNode, cu.Graph, *cu.GraphNode, uint64, P) error,
	set func(cu.In, cu.GraphNode, P) error,
	setExec func(cu.In, cu.GraphExec, cu.GraphNode, P) error,
) {
	s.kind, s.set = kind, nil
	s.add = func(in cu.In, at place) error { return add(in, at.node, at.graph.raw, at.after, at.count, params) }
	s.setExec = func(in cu.In, exec cu.GraphExec, node cu.GraphNode) error { return setExec(in, exec, node, params) }
	if set != nil {
		s.set = func(in cu.In, node cu.GraphNode) error { return set(in, node, params) }
	}
}

// Host calls f on every launch, under the rules of [cuda.Stream.Callback]: f must not call CUDA. If it panics, the graph
// goes on, and the next Wait of the stream that it was launched on returns [cuda.ErrCallbackFailed].
func Host(f func()) Op {
	return Op{func(w *core.Work, s *step) error {
		if f == nil {
			return owner.ErrNoFunction
		}
		var params cu.HostNodeParams
		params.Fn, params.UserData = w.Timeline.Capture().Callback(f)
		withParams(s, KindHost, &params, cu.In.GraphAddHostNode, cu.In.GraphHostNodeSetParams, cu.In.GraphExecHostNodeSetParams)
		return nil
	}}
}

// RecordEvent records e, which must be of the graph's context, on every launch.
func RecordEvent(e *cuda.Event) Op {
	return Op{func(w *core.Work, s *step) error {
		raw, err := useEvent(w, e)
		if err == nil && e.Context().In() != s.context.In() {
			err = fmt.Errorf("the event: %w", cuda.ErrWrongContext)
		}
		withParams(s, KindRecordEvent, raw, cu.In.GraphAddEventRecordNode, cu.In.GraphEventRecordNodeSetEvent, cu.In.GraphExecEventRecordNodeSetEvent)
		return err
	}}
}

// WaitEvent waits for e, as it was last recorded before the launch. The event may be of any context.
func WaitEvent(e *cuda.Event) Op {
	return Op{func(w *core.Work, s *step) error {
		raw, err := useEvent(w, e)
		withParams(s, KindWaitEvent, raw, cu.In.GraphAddEventWaitNode, cu.In.GraphEventWaitNodeSetEvent, cu.In.GraphExecEventWaitNodeSetEvent)
		return err
	}}
}

// Child runs a copy of a graph of the same context, which must have no allocation or conditional nodes.
func Child(child *Graph) Op {
	return Op{func(_ *core.Work, s *step) error {
		// The child may change or close before the step is used, or be the parent itself.
		err := child.call("the child", func(in cu.In) (err error) {
			if in != s.context.In() {
				return cuda.ErrWrongContext
			}
			s.scratch, err = child.copy(in)
			return err
		})
		return s.embedScratch(err)
	}}
}

// Captured is a [Child] of what [Capture] makes of f. So anything that a stream can do can be a node.
func Captured(f func(s *cuda.Stream) error) Op {
	return Op{func(_ *core.Work, s *step) (err error) {
		s.scratch, err = capture(s.context, f)
		return s.embedScratch(err)
	}}
}

func (s *step) embedScratch(err error) error {
	if err == nil {
		s.uses = s.scratch.tree.uses().share()
		withParams(s, KindChild, s.scratch.raw, cu.In.GraphAddChildGraphNode, nil, cu.In.GraphExecChildGraphNodeSetParams)
	}
	return err
}
