package graph

import (
	"errors"
	"fmt"
	"sync"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/core"
)

// Exec is a graph that can be launched: a snapshot, which outlives the graph and does not see its later changes.
// Its launches run one after another, on whichever streams. Close leaves them running; it waits for them only if it
// lets go of something closed that goes back to somebody else, such as registered memory.
type Exec struct {
	execHandle
	allocates bool
	context   *cuda.Context

	mu     sync.Mutex // taken before structure
	source *tree      // whose nodes name this one's
	parts

	disabled map[*Node]bool
}

// parts are what an executable took from the graph that it last copied.
type parts struct {
	uses     map[*Node]uses        // under nil, what belongs to no one node
	tally    tally                 // of the same
	roster   roster                // of the same, but for the nodes that are disabled
	made     map[*core.Object]bool // the graph's own allocations and conditions
	leftover []*allocation         // what a launch leaves unfreed
}

// ExecOptions are an executable's settings.
type ExecOptions struct {
	// NodePriorities runs each kernel at the priority of its own node, and not at that of the launch's stream.
	NodePriorities bool
}

// Instantiate checks the graph as a whole, and returns an executable of it.
func (g *Graph) Instantiate(opts ExecOptions) (e *Exec, err error) {
	err = g.call("instantiate the graph", func(in cu.In) error {
		t := g.tree
		if g != t.root {
			return errBody
		}
		var params cu.GraphInstantiateParams
		if opts.NodePriorities {
			params.Flags |= uint64(cu.GraphInstantiateFlagUseNodePriority)
		}
		if len(t.allocations) > 0 {
			params.Flags |= uint64(cu.GraphInstantiateFlagAutoFreeOnLaunch)
		}
		var raw cu.GraphExec
		if err := in.GraphInstantiateWithParams(&raw, g.raw, &params); err != nil {
			return t.explain(err, params.ResultOut)
		}
		t.instantiated = true
		e = &Exec{context: t.context, allocates: len(t.allocations) > 0, source: t, parts: t.snapshot(true)}
		e.disabled = map[*Node]bool{}
		e.own(raw, t.context.Ref())
		return nil
	})
	return e, err
}

var errBody = invalid("the body of a node runs only as part of its graph")

func (t *tree) explain(err error, result cu.GraphInstantiateResult) error {
	var cause string
	switch {
	case result == cu.GraphInstantiateInvalidStructure:
		cause = "it has a cycle"
	case result == cu.GraphInstantiateNodeOperationNotSupported:
		cause = "a node is of a kind that is not allowed where it is"
	case result == cu.GraphInstantiateConditionalHandleUnused:
		cause = "a condition steers no node"
	case t.instantiated && len(t.allocations)+len(t.conditions) > 0:
		cause = "a graph with allocation or conditional nodes has one executable at a time"
	default:
		return err
	}
	return fmt.Errorf("%s: %w", cause, err)
}

// snapshot shares what the tree uses; byNode keeps it apart, so that setting a node can let go of its part.
func (t *tree) snapshot(byNode bool) parts {
	p := parts{uses: map[*Node]uses{}, made: map[*core.Object]bool{}}
	if byNode {
		p.uses[nil] = t.common.share()
		t.root.walk(func(n *Node) { p.uses[n] = n.uses.share() })
	} else {
		p.uses[nil] = t.uses().share()
	}
	all := p.all()
	p.tally.add(all, 1)
	p.roster.replace(nil, all)
	for u, a := range t.allocations {
		p.made[u] = true
		if !a.freed {
			p.leftover = append(p.leftover, a)
		}
	}
	for u := range t.conditions {
		p.made[u] = true
	}
	return p
}

func (p *parts) all() (all uses) {
	for _, list := range p.uses {
		all = append(all, list...)
	}
	return all
}

func (e *Exec) free() error {
	return cuda.Wrap("close the executable", errors.Join(destroying(e.context.In(), e.destroy), e.all().drop()))
}

// Context returns the executable's context.
func (e *Exec) Context() *cuda.Context {
	if e == nil {
		return nil
	}
	return e.context
}

// Launch queues the whole graph on a stream of its context, as work on everything that it uses,
// and in order with the other work on that.
// It is one call of the driver, and allocates nothing.
func (e *Exec) Launch(s *cuda.Stream) error {
	return cuda.Wrap("launch the graph", e.queue(s, true))
}

// Upload queues the work that would otherwise slow the first launch.
func (e *Exec) Upload(s *cuda.Stream) error { return cuda.Wrap("upload the graph", e.queue(s, false)) }

var errCaptured = cuda.Refusal(cuda.ErrStreamCaptureUnsupported, "an executable cannot be captured; add its graph to another with Child")

func (e *Exec) queue(s *cuda.Stream, launch bool) error {
	if err := e.hold(); err != nil {
		return err
	}
	defer e.ref.Release()
	t := core.Reveal(s)
	if err := t.Check(); err != nil {
		return err
	}
	if c := s.Context(); c.In() != e.context.In() {
		return fmt.Errorf("%w, on %v; the stream is on %v", cuda.ErrWrongContext, e.context.Device(), c.Device())
	}
	if t.Capture() != nil {
		return errCaptured
	}
	for {
		w := core.Work{Timeline: t, Retained: true, Impatient: true}
		if err := e.start(&w, launch); !errors.Is(err, core.ErrBusy) {
			return err
		}
		w.AwaitOpen() // without the lock: that may be a user's function that launches e too
	}
}

func (e *Exec) start(w *core.Work, launch bool) error {
	t := w.Timeline
	// The work must have its place before a change can let go of what it uses.
	e.mu.Lock()
	defer e.mu.Unlock()
	if err := e.index(); err != nil {
		return err
	}
	w.UseAll(e.tally.merged)
	if launch {
		w.Label = e.roster.label
	}
	return w.Do(func() error {
		switch {
		case w.Capturing():
			return errCaptured
		case !launch:
			return e.context.In().GraphUpload(e.raw, t.Raw())
		}
		if err := t.Domain().OnStream(t.Raw()).GraphLaunch(e.raw, t.Raw()); err != nil {
			return err
		}
		for _, a := range e.leftover {
			a.object.SetAbsent(false)
		}
		return nil
	})
}

func (e *Exec) index() error {
	if e.tally.merged != nil {
		return nil
	}
	merged := e.tally.merge()
	for _, u := range merged {
		if o := u.View.Object; o.Absent() && !e.made[o] {
			return invalid("it uses a condition or memory that exists only inside another graph")
		}
	}
	e.tally.merged = merged
	return nil
}

func (e *Exec) call(op string, f func(in cu.In) error) error {
	if err := e.hold(); err != nil {
		return cuda.Wrap(op, err)
	}
	defer e.ref.Release()
	e.mu.Lock()
	defer e.mu.Unlock()
	defer core.Enter().Leave()
	return cuda.Wrap(op, f(e.context.In()))
}

// ID returns the number that names the executable in profilers. It needs a CUDA 13.1 driver.
func (e *Exec) ID() (int, error) {
	var id uint32
	err := e.call("get the executable's ID", func(in cu.In) error { return in.GraphExecGetId(e.raw, &id) })
	return int(id), err
}
