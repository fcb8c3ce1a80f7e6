package graph

import (
	"slices"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/core"
	"github.com/cudagen/cudagen/wrappers/kernel"
	"github.com/cudagen/cudagen/wrappers/owner"
)

// Kernel launches a kernel, with the arguments and the checks of [kernel.Config.Launch]. An empty grid makes an empty node.
//
// Setting a node can change the kernel, the grid, the block, the shared memory and the arguments. The cluster and
// Cooperative must be as they were, and the priority stays. Programmatic has an effect only in a capture.
func Kernel(c kernel.Config, args ...any) Op {
	args = slices.Clone(args)
	return Op{func(w *core.Work, s *step) error {
		describe := core.Reveal(c.Kernel())
		if describe == nil {
			return owner.Nil("kernel")
		}
		l, err := describe(w, c, args)
		if l == nil {
			return err
		}
		withParams(s, KindKernel, &l.Params, cu.In.GraphAddKernelNode, cu.In.GraphKernelNodeSetParams, cu.In.GraphExecKernelNodeSetParams)
		add := s.add
		s.add = func(in cu.In, at place) error {
			err := add(in, at)
			for i := 0; err == nil && i < len(l.Attributes); i++ {
				a := &l.Attributes[i]
				err = cuda.Wrap("set "+a.Id.String(), in.GraphKernelNodeSetAttribute(*at.node, a.Id, &a.Value))
			}
			return err
		}
		s.check = func(in cu.In, node cu.GraphNode) error { return checkAttributes(in, node, l) }
		return nil
	}}
}

// checkAttributes refuses a change that the driver would drop in silence, as it sets only a node's parameters.
func checkAttributes(in cu.In, node cu.GraphNode, l *core.Launch) error {
	var cooperative, cluster cu.LaunchAttributeValue
	if err := in.GraphKernelNodeGetAttribute(node, cu.LaunchAttributeCooperative, &cooperative); err != nil {
		return err
	}
	if (*cooperative.Cooperative() != 0) != l.Cooperative {
		return invalid("a kernel node cannot change whether it is cooperative")
	}
	if err := in.GraphKernelNodeGetAttribute(node, cu.LaunchAttributeClusterDimension, &cluster); err != nil {
		return err
	}
	dim := cluster.ClusterDim()
	if has := [3]uint32{dim.X, dim.Y, dim.Z}; has != l.Cluster && !l.FixedCluster {
		return invalid("a kernel node cannot change its cluster from %v to %v", has, l.Cluster)
	}
	return nil
}
