package graph

import (
	"errors"
	"sync"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/core"
	"github.com/cudagen/cudagen/wrappers/internal/own"
	"github.com/cudagen/cudagen/wrappers/owner"
)

// Graph is work with its dependencies, in one context. It does nothing until it is instantiated and launched.
// The body of a node is a Graph too, which needs no Close and ends with that node.
type Graph struct {
	graphHandle
	tree *tree

	// structure guards the rest.
	nodes   map[cu.GraphNode]*Node // those that have been added or asked for
	origins map[*Node]*Node        // for a clone: its nodes, by those of the original
	gone    bool                   // the node that it was the body of has been removed
}

// structure guards every graph. The driver locks none, and links each to its copies (clones, children and executables),
// so that destroying one writes to the others. Launches do not take it. It is taken inside a section.
var structure sync.Mutex

// destroying runs a call that destroys a graph or an executable.
func destroying(in cu.In, destroy func(in cu.In) error) error {
	defer core.Enter().Leave()
	structure.Lock()
	defer structure.Unlock()
	return destroy(in)
}

// A tree is what a graph shares with the bodies of its nodes, as the driver frees them together.
type tree struct {
	life    owner.Ref // the parent of the bodies
	context *cuda.Context
	root    *Graph

	// structure guards the rest.
	common       uses // of nodes that were captured, which cannot be told apart
	allocations  map[*core.Object]*allocation
	conditions   map[*core.Object]*Condition
	instantiated bool
}

// New returns an empty graph.
func New(c *cuda.Context) (g *Graph, err error) {
	err = own.Call(c, "create a graph", func(in cu.In) error {
		var raw cu.Graph
		if err := in.GraphCreate(&raw, 0); err != nil {
			return err
		}
		g = newGraph(c, raw, nil, (*Graph).own)
		return nil
	})
	return g, err
}

// Borrow wraps a graph that another library owns, and neither uses nor destroys until the result is closed.
// That library must keep alive what the graph already uses. What is added here is kept only until Close.
func Borrow(c *cuda.Context, raw cu.Graph) (g *Graph, err error) {
	err = own.Call(c, "borrow a graph", func(cu.In) error {
		if raw == 0 {
			return owner.Nil("raw graph")
		}
		coreOf(c).MayPrint()
		g = newGraph(c, raw, nil, (*Graph).borrow)
		return nil
	})
	return g, err
}

func newGraph(c *cuda.Context, raw cu.Graph, common uses, open func(*Graph, cu.Graph, *owner.Ref)) *Graph {
	t := &tree{context: c, common: common, allocations: map[*core.Object]*allocation{}, conditions: map[*core.Object]*Condition{}}
	t.root = &Graph{tree: t, nodes: map[cu.GraphNode]*Node{}}
	t.life.Open("graph", c.Ref(), t.free)
	t.life.Untrack()
	open(t.root, raw, nil)
	return t.root
}

func (t *tree) newBody(raw cu.Graph) *Graph {
	body := &Graph{tree: t, nodes: map[cu.GraphNode]*Node{}}
	body.borrow(raw, &t.life)
	body.ref.Untrack()
	return body
}

// free of the root ends the bodies. Only Raw holds a body without the root, and the tree outlasts it.
func (g *Graph) free() error {
	if g != g.tree.root {
		return nil
	}
	g.walk(func(n *Node) {
		for _, body := range n.bodies {
			_ = body.Close() // it only detaches
		}
	})
	return g.tree.life.Close()
}

func (t *tree) free() error {
	err := destroying(t.context.In(), t.root.destroy)
	for _, c := range t.conditions {
		_ = c.life.Close() // it has nothing to free
	}
	return cuda.Wrap("close the graph", errors.Join(err, t.uses().drop()))
}

// walk visits the known nodes of g and of their bodies.
func (g *Graph) walk(visit func(n *Node)) {
	for _, n := range g.nodes {
		visit(n)
		for _, body := range n.bodies {
			body.walk(visit)
		}
	}
}

func (t *tree) uses() uses {
	all := append(uses(nil), t.common...)
	t.root.walk(func(n *Node) { all = append(all, n.uses...) })
	return all
}

// enter keeps the graph alive until leave.
func (g *Graph) enter() error {
	if err := g.hold(); err != nil {
		return err
	}
	if err := g.tree.root.hold(); err != nil {
		g.ref.Release()
		return err
	}
	return nil
}

func (g *Graph) leave() {
	g.tree.root.ref.Release()
	g.ref.Release()
}

// locked runs f alone on a graph that has been entered.
func (g *Graph) locked(f func(in cu.In) error) error {
	defer core.Enter().Leave()
	structure.Lock()
	defer structure.Unlock()
	if g.gone {
		return errRemoved
	}
	return f(g.tree.context.In())
}

func (g *Graph) call(op string, f func(in cu.In) error) error {
	if err := g.enter(); err != nil {
		return cuda.Wrap(op, err)
	}
	defer g.leave()
	return cuda.Wrap(op, g.locked(f))
}

// Context returns the graph's context.
func (g *Graph) Context() *cuda.Context {
	if g == nil || g.tree == nil {
		return nil
	}
	return g.tree.context
}

// ID returns the number that names the graph in profilers and in [Graph.WriteDot]. It needs a CUDA 13.1 driver.
func (g *Graph) ID() (int, error) {
	var id uint32
	err := g.call("get the graph's ID", func(in cu.In) error { return in.GraphGetId(g.raw, &id) })
	return int(id), err
}

// Clone returns a copy that can be changed apart from g. A graph with allocations or conditions has no copies.
func (g *Graph) Clone() (clone *Graph, err error) {
	err = g.call("clone the graph", func(in cu.In) error {
		if clone, err = g.copy(in); err != nil {
			return err
		}
		return clone.pair(in, g)
	})
	if err != nil {
		return nil, errors.Join(err, clone.Close())
	}
	return clone, nil
}

// copy returns a clone that keeps all that g does, for all its life.
func (g *Graph) copy(in cu.In) (*Graph, error) {
	if t := g.tree; g == t.root && len(t.allocations) > 0 || g.hasConditional() {
		return nil, cuda.Refusal(cuda.ErrNotSupported, "a graph with allocation or conditional nodes cannot be copied, nor be a child")
	}
	var raw cu.Graph
	if err := in.GraphClone(&raw, g.raw); err != nil {
		return nil, err
	}
	return newGraph(g.tree.context, raw, g.tree.uses().share(), (*Graph).own), nil
}

func (g *Graph) hasConditional() (found bool) {
	g.walk(func(n *Node) { found = found || n.kind == KindConditional })
	return found
}

// pair looks up every node of a new clone now, as the original may be closed later.
func (g *Graph) pair(in cu.In, original *Graph) error {
	nodes, err := original.list(in, original.allNodes(in))
	if err != nil {
		return err
	}
	g.origins = make(map[*Node]*Node, len(nodes))
	for _, n := range nodes {
		var raw cu.GraphNode
		if err := in.GraphNodeFindInClone(&raw, n.raw, g.raw); err != nil {
			return err
		}
		g.origins[n] = g.newNode(raw, n.kind)
	}
	return nil
}

// Find returns the node of g that [Graph.Clone] copied from original.
func (g *Graph) Find(original *Node) (n *Node, err error) {
	err = g.call("find a node in the clone", func(cu.In) error {
		if n = g.origins[original]; n == nil || n.removed {
			n = nil
			return cuda.Refusal(cuda.ErrNotFound, "the graph has no copy of that node")
		}
		return nil
	})
	return n, err
}
