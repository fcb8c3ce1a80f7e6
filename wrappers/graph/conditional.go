package graph

import (
	"fmt"
	"unsafe"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/core"
	"github.com/cudagen/cudagen/wrappers/owner"
)

type operand = cuda.Binding

// Condition is a number on the GPU that steers one conditional node. A kernel of the same graph takes it as a
// cudaGraphConditionalHandle, and sets it with cudaGraphSetConditional. It needs no Close, and ends with its graph.
// NVRTC does not declare that function, so the source must:
//
//	extern "C" __device__ __cudart_builtin__ void cudaGraphSetConditional(cudaGraphConditionalHandle, unsigned);
type Condition struct {
	operand
	life   owner.Ref
	object core.Object
	graph  *Graph
	raw    cu.GraphConditionalHandle
	node   *Node // that it steers; guarded by structure
}

// NewCondition returns a condition for a node of g, with the value that it has at the start of every launch.
// It needs a CUDA 12.4 driver.
func (g *Graph) NewCondition(initial uint32) (c *Condition, err error) {
	err = g.call("create a condition", func(in cu.In) error {
		var raw cu.GraphConditionalHandle
		if err := in.GraphConditionalHandleCreate(&raw, g.raw, cu.Context(in), initial, cu.GraphCondAssignDefault); err != nil {
			return err
		}
		c = &Condition{graph: g, raw: raw}
		c.life.Open("condition", nil, nil)
		c.life.Untrack()
		c.object.Init(coreOf(g.tree.context), nil)
		c.object.SetAbsent(true)
		v := core.ViewOf(c)
		v.Bind(&c.object, &c.life, uint64(raw))
		v.Reach = core.ReachNone
		g.tree.conditions[&c.object] = c
		return nil
	})
	return c, err
}

// If adds a node that runs body once if c is not 0. A body may have kernel, copy, fill, empty, child and conditional nodes.
func (g *Graph) If(c *Condition, after ...*Node) (node *Node, body *Graph, err error) {
	node, bodies, err := g.conditional(cu.GraphCondTypeIf, c, 1, after)
	if err != nil {
		return nil, nil, err
	}
	return node, bodies[0], nil
}

// IfElse is If with a second body, for when c is 0. It needs a CUDA 12.8 driver.
func (g *Graph) IfElse(c *Condition, after ...*Node) (node *Node, then, otherwise *Graph, err error) {
	node, bodies, err := g.conditional(cu.GraphCondTypeIf, c, 2, after)
	if err != nil {
		return nil, nil, nil, err
	}
	return node, bodies[0], bodies[1], nil
}

// While adds a node that runs body for as long as c is not 0.
func (g *Graph) While(c *Condition, after ...*Node) (node *Node, body *Graph, err error) {
	node, bodies, err := g.conditional(cu.GraphCondTypeWhile, c, 1, after)
	if err != nil {
		return nil, nil, err
	}
	return node, bodies[0], nil
}

// maxCases keeps a mistaken count from exhausting the host's memory.
const maxCases = 1 << 16

// Switch adds a node with up to 65,536 bodies that runs the one that c numbers, if there is one. It needs a CUDA 12.8 driver.
func (g *Graph) Switch(c *Condition, cases int, after ...*Node) (node *Node, bodies []*Graph, err error) {
	return g.conditional(cu.GraphCondTypeSwitch, c, cases, after)
}

func (g *Graph) conditional(kind cu.GraphConditionalNodeType, c *Condition, count int, after []*Node) (n *Node, bodies []*Graph, err error) {
	err = g.call("add a conditional node", func(in cu.In) error {
		if err := g.checkConditional(kind, c, count); err != nil {
			return err
		}
		params := cu.GraphNodeParams{Type: cu.GraphNodeTypeConditional}
		*params.Conditional() = cu.ConditionalNodeParams{Handle: c.raw, Type: kind, Size: uint32(count), Ctx: cu.Context(in)}
		if n, err = g.add(in, &step{kind: KindConditional, add: func(in cu.In, at place) error {
			return in.GraphAddNode(at.node, g.raw, at.after, at.count, &params)
		}}, after); err != nil {
			return err
		}
		for _, raw := range unsafe.Slice(params.Conditional().PhGraphOut, count) {
			bodies = append(bodies, g.tree.newBody(raw))
		}
		n.bodies, c.node = append(n.bodies, bodies...), n
		return nil
	})
	return n, bodies, err
}

func (g *Graph) checkConditional(kind cu.GraphConditionalNodeType, c *Condition, count int) error {
	switch {
	case c == nil || c.graph == nil:
		return owner.Nil("condition")
	case c.graph.tree != g.tree:
		return invalid("the condition belongs to another graph")
	case c.graph.gone:
		return fmt.Errorf("the condition: %w", errRemoved)
	case c.node != nil:
		return invalid("the condition already steers a node")
	case count < 1 || count > maxCases:
		return invalid("%d cases are outside the limit of 1 to %d", count, maxCases)
	case count == 1 && kind != cu.GraphCondTypeSwitch:
		return nil
	}
	version, err := cuda.DriverVersion()
	if err == nil && !version.AtLeast(12, 8) {
		return cuda.Refusal(cuda.ErrNotSupported, "it needs a CUDA 12.8 driver; this one is %v", version)
	}
	return err
}
