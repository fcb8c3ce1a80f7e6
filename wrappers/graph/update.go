package graph

import (
	"errors"
	"fmt"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cuda"
)

// onNode runs f with the executable and the node's graph locked.
func (e *Exec) onNode(op string, n *Node, f func(in cu.In) error) error {
	root, err := n.enter()
	if err != nil {
		return cuda.Wrap(op, err)
	}
	defer root.leave()
	return e.call(op, func(cu.In) error {
		if root.tree != e.source {
			return invalid("the node is not of the graph that the executable was instantiated from")
		}
		return n.locked(f)
	})
}

// Set makes a node do op in later launches. The node is one of the graph that e was instantiated from, which must
// still be open, and which does not change. op must be of the node's kind, and use the same kinds of memory.
func (e *Exec) Set(n *Node, op Op) error {
	const name = "change the executable's node"
	if err := e.hold(); err != nil {
		return cuda.Wrap(name, err)
	}
	defer e.ref.Release()
	described := false
	err := op.with(e.context, func(s *step) error {
		described = true
		return e.onNode(name, n, func(in cu.In) error { return e.set(in, n, s) })
	})
	if !described {
		return cuda.Wrap(name, err)
	}
	return err
}

func (e *Exec) set(in cu.In, n *Node, s *step) error {
	if err := s.fits(in, n); err != nil {
		return err
	}
	if s.setExec == nil {
		return cuda.Refusal(cuda.ErrNotSupported, "a node of kind %v cannot change", n.kind)
	}
	if err := s.setExec(in, e.raw, n.raw); err != nil {
		return because(err, "the node is newer than the executable, or the change is one that needs a new executable")
	}
	e.tally.add(s.uses, 1)
	e.tally.add(e.uses[n], -1)
	if !e.disabled[n] {
		e.roster.replace(e.uses[n], s.uses)
	}
	e.uses[n], s.uses = s.uses, e.uses[n]
	return nil
}

// SetEnabled chooses whether later launches run a kernel, copy or fill node. Its dependents run either way.
func (e *Exec) SetEnabled(n *Node, enabled bool) error {
	var flag uint32
	if enabled {
		flag = 1
	}
	return e.onNode("enable or disable the node", n, func(in cu.In) error {
		if err := in.GraphNodeSetEnabled(e.raw, n.raw, flag); err != nil {
			return because(err, onlyEnabled)
		}
		switch {
		case enabled && e.disabled[n]:
			e.roster.replace(nil, e.uses[n])
		case !enabled && !e.disabled[n]:
			e.roster.replace(e.uses[n], nil)
		}
		e.disabled[n] = !enabled
		return nil
	})
}

const onlyEnabled = "only the kernel, copy and fill nodes that the executable has can be disabled"

// Enabled reports whether later launches run a kernel, copy or fill node.
func (e *Exec) Enabled(n *Node) (bool, error) {
	var flag uint32
	err := e.onNode("ask whether the node is enabled", n, func(in cu.In) error {
		return because(in.GraphNodeGetEnabled(e.raw, n.raw, &flag), onlyEnabled)
	})
	return flag != 0, err
}

// Update makes later launches do the work of g, at far less cost than a new executable. g must have the same shape,
// built in the same order. If the error is [cuda.ErrGraphExecUpdateFailure], e is as it was: instantiate g instead.
func (e *Exec) Update(g *Graph) error {
	const op = "update the executable"
	if err := g.enter(); err != nil {
		return cuda.Wrap(op, err)
	}
	defer g.leave()
	var old parts
	err := e.call(op, func(cu.In) error {
		return g.locked(func(in cu.In) error {
			switch t := g.tree; {
			case g != t.root:
				return errBody
			case in != e.context.In():
				return cuda.ErrWrongContext
			case t != e.source && (len(t.allocations) > 0 || e.allocates):
				return cuda.Refusal(cuda.ErrGraphExecUpdateFailure, "an executable with allocations takes updates only from its own graph")
			}
			var info cu.GraphExecUpdateResultInfo
			if err := in.GraphExecUpdate(e.raw, g.raw, &info); err != nil {
				return g.explainUpdate(in, err, &info)
			}
			// The driver pairs nodes by their order, and does not say how.
			old, e.parts = e.parts, g.tree.snapshot(false)
			return nil
		})
	})
	return errors.Join(err, old.all().drop())
}

var updateProblems = map[cu.GraphExecUpdateResult]string{
	cu.GraphExecUpdateErrorTopologyChanged:           "the nodes or the edges differ",
	cu.GraphExecUpdateErrorNodeTypeChanged:           "a node's kind differs",
	cu.GraphExecUpdateErrorFunctionChanged:           "a kernel cannot take the place of another",
	cu.GraphExecUpdateErrorUnsupportedFunctionChange: "a kernel cannot take the place of another",
	cu.GraphExecUpdateErrorParametersChanged:         "a node's parameters differ too much",
	cu.GraphExecUpdateErrorAttributesChanged:         "a kernel's attributes differ",
	cu.GraphExecUpdateErrorNotSupported:              "a node cannot be updated",
}

func (g *Graph) explainUpdate(in cu.In, err error, info *cu.GraphExecUpdateResultInfo) error {
	problem, ok := updateProblems[info.Result]
	if !ok {
		return err
	}
	nodes, _ := g.list(in, g.allNodes(in)) // the error is whole without them
	for i, n := range nodes {
		if n.raw == info.ErrorNode {
			problem += fmt.Sprintf(", at node %d of %d (%v)", i+1, len(nodes), n.kind)
		}
	}
	return fmt.Errorf("%s: %w", problem, err)
}
