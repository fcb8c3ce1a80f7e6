package graph

import (
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/owner"
)

// Node is one step of a graph. It needs no Close, and ends with its graph. Each has one address, so == compares nodes.
type Node struct {
	graph *Graph
	raw   cu.GraphNode
	kind  Kind

	// structure guards the rest.
	uses    uses
	bodies  []*Graph
	removed bool
}

var errRemoved = fmt.Errorf("the node was removed, so it is %w", cuda.ErrClosed)

func (g *Graph) newNode(raw cu.GraphNode, kind Kind) *Node {
	n := &Node{graph: g, raw: raw, kind: kind}
	g.nodes[raw] = n
	return n
}

// Add adds a node that does op once the nodes in after have finished.
func (g *Graph) Add(op Op, after ...*Node) (n *Node, err error) {
	const name = "add a node"
	if err := g.enter(); err != nil {
		return nil, cuda.Wrap(name, err)
	}
	defer g.leave()
	err = op.with(g.tree.context, func(s *step) error {
		return g.locked(func(in cu.In) error {
			n, err = g.add(in, s, after)
			return err
		})
	})
	return n, cuda.Wrap(name, err)
}

// A place is where a new node goes.
type place struct {
	graph *Graph
	node  *cu.GraphNode // receives it
	after *cu.GraphNode
	count uint64
}

func (g *Graph) add(in cu.In, s *step, after []*Node) (*Node, error) {
	raws := make([]cu.GraphNode, 0, len(after))
	seen := make(map[*Node]bool, len(after))
	for i, n := range after {
		if err := g.checkMember(n); err != nil {
			return nil, fmt.Errorf("dependency %d: %w", i+1, err)
		}
		if !seen[n] {
			raws, seen[n] = append(raws, n.raw), true
		}
	}
	var raw cu.GraphNode
	err := s.add(in, place{g, &raw, unsafe.SliceData(raws), uint64(len(raws))})
	if err != nil && (raw == 0 || in.GraphDestroyNode(raw) == nil) {
		return nil, err
	}
	// Even a half-made node that would not go must keep what it uses.
	n := g.newNode(raw, s.kind)
	if n.uses, s.uses = s.uses, nil; err != nil {
		return nil, err
	}
	return n, nil
}

func (g *Graph) checkMember(n *Node) error {
	switch {
	case n == nil || n.graph == nil:
		return owner.Nil("node")
	case n.graph != g:
		return invalid("the node belongs to another graph")
	case n.removed:
		return errRemoved
	}
	return nil
}

// enter keeps the node's graph alive until the result's leave.
func (n *Node) enter() (root *Graph, err error) {
	if n == nil || n.graph == nil {
		return nil, owner.Nil("node")
	}
	return n.graph.tree.root, n.graph.tree.root.enter()
}

func (n *Node) locked(f func(in cu.In) error) error {
	return n.graph.locked(func(in cu.In) error {
		if n.removed {
			return errRemoved
		}
		return f(in)
	})
}

func (n *Node) call(op string, f func(in cu.In) error) error {
	root, err := n.enter()
	if err != nil {
		return cuda.Wrap(op, err)
	}
	defer root.leave()
	return cuda.Wrap(op, n.locked(f))
}

// Kind returns what the node does.
func (n *Node) Kind() Kind {
	if n == nil || n.graph == nil {
		return KindEmpty
	}
	return n.kind
}

// Graph returns the graph that the node is in.
func (n *Node) Graph() *Graph {
	if n == nil {
		return nil
	}
	return n.graph
}

// ID returns the number that names the node within its graph in [Graph.WriteDot]. It needs a CUDA 13.1 driver.
func (n *Node) ID() (int, error) {
	var id uint32
	err := n.call("get the node's ID", func(in cu.In) error { return in.GraphNodeGetLocalId(n.raw, &id) })
	return int(id), err
}

// Raw runs f with the CUgraphNode. Graphs are locked meanwhile: f must not call this package, nor destroy the node.
func (n *Node) Raw(f func(raw cu.GraphNode) error) error {
	return n.call("use the raw node", func(cu.In) error {
		if f == nil {
			return owner.ErrNoFunction
		}
		return f(n.raw)
	})
}

// Set makes the node do op, which must be of its kind. Executables that exist stay as they are; see [Exec.Set].
func (n *Node) Set(op Op) error {
	const name = "change the node"
	root, err := n.enter()
	if err != nil {
		return cuda.Wrap(name, err)
	}
	defer root.leave()
	return cuda.Wrap(name, op.with(root.tree.context, func(s *step) error {
		return n.locked(func(in cu.In) error {
			if err := s.fits(in, n); err != nil {
				return err
			}
			if s.set == nil {
				return cuda.Refusal(cuda.ErrNotSupported, "a node of kind %v changes only in an executable, or through its body", n.kind)
			}
			if err := s.set(in, n.raw); err != nil {
				return err
			}
			n.uses, s.uses = s.uses, n.uses
			return nil
		})
	}))
}

// Remove takes the node and its edges out of the graph, unless that has allocations.
func (n *Node) Remove() error {
	var unused uses
	err := n.call("remove the node", func(in cu.In) error {
		if err := n.graph.checkRemovable(); err != nil {
			return err
		}
		if err := in.GraphDestroyNode(n.raw); err != nil {
			return err
		}
		end := func(n *Node) {
			unused, n.uses, n.removed = append(unused, n.uses...), nil, true
			for _, body := range n.bodies {
				body.gone = true
				_ = body.Close() // it only detaches
			}
		}
		end(n)
		for _, body := range n.bodies {
			body.walk(end)
		}
		delete(n.graph.nodes, n.raw)
		return nil
	})
	return errors.Join(err, unused.drop())
}

func (g *Graph) checkRemovable() error {
	if g == g.tree.root && len(g.tree.allocations) > 0 {
		return cuda.Refusal(cuda.ErrNotSupported, "nothing can be removed from a graph with allocations")
	}
	return nil
}

// Bodies returns the graphs inside the node: the node's own copy of a child, or the branches of a conditional.
func (n *Node) Bodies() (bodies []*Graph, err error) {
	err = n.call("get the node's bodies", func(in cu.In) error {
		if n.kind == KindChild && n.bodies == nil {
			var raw cu.Graph
			if err := in.GraphChildGraphNodeGetGraph(n.raw, &raw); err != nil {
				return err
			}
			n.bodies = []*Graph{n.graph.tree.newBody(raw)}
		}
		bodies = slices.Clone(n.bodies)
		return nil
	})
	return bodies, err
}
