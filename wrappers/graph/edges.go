package graph

import (
	"errors"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cuda"
)

// Edge says that To depends on From.
type Edge struct{ From, To *Node }

// A lister fills nodes with up to *count handles, or with nil nodes only counts them. data has room for as many.
type lister func(nodes *cu.GraphNode, data *cu.GraphEdgeData, count *uint64) error

// tooOld says that the driver lacks edge data. One that has it refuses the older calls on edges that carry some.
func tooOld(err error) bool { return errors.Is(err, cu.ErrSymbolNotFound) }

func (g *Graph) list(in cu.In, ask lister) ([]*Node, error) {
	var count uint64
	if err := ask(nil, nil, &count); err != nil || count == 0 {
		return nil, err
	}
	raws, data := make([]cu.GraphNode, count), make([]cu.GraphEdgeData, count)
	if err := ask(&raws[0], &data[0], &count); err != nil {
		return nil, err
	}
	return g.wrap(in, raws)
}

func (g *Graph) wrap(in cu.In, raws []cu.GraphNode) ([]*Node, error) {
	nodes := make([]*Node, len(raws))
	for i, raw := range raws {
		if nodes[i] = g.nodes[raw]; nodes[i] == nil {
			var kind cu.GraphNodeType
			if err := in.GraphNodeGetType(raw, &kind); err != nil {
				return nil, err
			}
			nodes[i] = g.newNode(raw, Kind(kind))
		}
	}
	return nodes, nil
}

func (g *Graph) allNodes(in cu.In) lister {
	return func(nodes *cu.GraphNode, _ *cu.GraphEdgeData, count *uint64) error {
		return in.GraphGetNodes(g.raw, nodes, count)
	}
}

// Nodes returns the graph's nodes, without those of their bodies.
func (g *Graph) Nodes() (nodes []*Node, err error) {
	err = g.call("list the nodes", func(in cu.In) error {
		nodes, err = g.list(in, g.allNodes(in))
		return err
	})
	return nodes, err
}

// Roots returns the nodes that depend on no other.
func (g *Graph) Roots() (roots []*Node, err error) {
	err = g.call("list the roots", func(in cu.In) error {
		roots, err = g.list(in, func(nodes *cu.GraphNode, _ *cu.GraphEdgeData, count *uint64) error {
			return in.GraphGetRootNodes(g.raw, nodes, count)
		})
		return err
	})
	return roots, err
}

// Edges returns all the graph's dependencies: for each node in the order of [Graph.Nodes], the edges that lead to it.
func (g *Graph) Edges() (edges []Edge, err error) {
	err = g.call("list the edges", func(in cu.In) error {
		edges, err = g.edges(in)
		return err
	})
	return edges, err
}

// edges asks node by node, because the time that cuGraphGetEdges takes grows with the square of the graph's size.
func (g *Graph) edges(in cu.In) ([]Edge, error) {
	nodes, err := g.list(in, g.allNodes(in))
	if err != nil {
		return nil, err
	}
	var edges []Edge
	for _, to := range nodes {
		starts, err := g.list(in, to.dependencies(in))
		if err != nil {
			return nil, err
		}
		for _, from := range starts {
			edges = append(edges, Edge{from, to})
		}
	}
	return edges, nil
}

func (n *Node) dependencies(in cu.In) lister {
	return func(nodes *cu.GraphNode, data *cu.GraphEdgeData, count *uint64) error {
		if err := in.GraphNodeGetDependenciesV2(n.raw, nodes, data, count); !tooOld(err) {
			return err
		}
		return in.GraphNodeGetDependencies(n.raw, nodes, count)
	}
}

func (n *Node) dependents(in cu.In) lister {
	return func(nodes *cu.GraphNode, data *cu.GraphEdgeData, count *uint64) error {
		if err := in.GraphNodeGetDependentNodesV2(n.raw, nodes, data, count); !tooOld(err) {
			return err
		}
		return in.GraphNodeGetDependentNodes(n.raw, nodes, count)
	}
}

func (n *Node) neighbours(op string, ask func(cu.In) lister) (found []*Node, err error) {
	err = n.call(op, func(in cu.In) error {
		found, err = n.graph.list(in, ask(in))
		return err
	})
	return found, err
}

// Dependencies returns the nodes that n waits for directly.
func (n *Node) Dependencies() ([]*Node, error) {
	return n.neighbours("list the node's dependencies", n.dependencies)
}

// Dependents returns the nodes that wait for n directly.
func (n *Node) Dependents() ([]*Node, error) {
	return n.neighbours("list the node's dependents", n.dependents)
}

func (g *Graph) edit(op string, from, to *Node, f func(in cu.In) error) error {
	return g.call(op, func(in cu.In) error {
		if err := errors.Join(g.checkMember(from), g.checkMember(to)); err != nil {
			return err
		}
		if from == to {
			return invalid("a node cannot depend on itself")
		}
		return f(in)
	})
}

// Connect makes to depend on from. [Graph.Instantiate] refuses a cycle.
func (g *Graph) Connect(from, to *Node) error {
	return g.edit("connect the nodes", from, to, func(in cu.In) error {
		return because(in.GraphAddDependencies(g.raw, &from.raw, &to.raw, 1), "they are already connected")
	})
}

// Disconnect removes the edge between two nodes, unless the graph has allocations.
func (g *Graph) Disconnect(from, to *Node) error {
	return g.edit("disconnect the nodes", from, to, func(in cu.In) error {
		if err := g.checkRemovable(); err != nil {
			return err
		}
		return because(in.GraphRemoveDependencies(g.raw, &from.raw, &to.raw, 1), "they have no plain edge")
	})
}

// because puts the cause that is left, after our own checks, in place of the driver's "invalid value".
func because(err error, cause string) error {
	if errors.Is(err, cuda.ErrInvalidValue) {
		return invalid("%s", cause)
	}
	return err
}
