package kernel

import (
	"fmt"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/internal/core"
)

type hiddenNode = core.Hidden[func(w *core.Work, c Config, args []any) (*core.Launch, error)]

// describeNode makes the checks of [Config.Launch], and holds the operands in w. It returns nil if nothing would be launched.
func describeNode(w *core.Work, c Config, args []any) (*core.Launch, error) {
	// An edge, not a node, says that a kernel may start early. Starting later is always right.
	c.options &^= programmatic
	var g cu.LaunchConfig
	f, err := c.assembleOnHeap(w, &g, args) // never reused: the result points into it
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.kernel.Name(), err)
	}
	if isEmpty(&g) {
		return nil, nil
	}
	w.Label = c.kernel.label
	node := &core.Launch{
		Params: cu.KernelNodeParams{
			Func:     c.kernel.raw,
			GridDimX: g.GridDimX, GridDimY: g.GridDimY, GridDimZ: g.GridDimZ,
			BlockDimX: g.BlockDimX, BlockDimY: g.BlockDimY, BlockDimZ: g.BlockDimZ,
			SharedMemBytes: g.SharedMemBytes,
		},
		Attributes:   c.attributes(new(launchAttributes)),
		FixedCluster: c.kernel.limits.cluster[0] != 0,
		Cooperative:  c.options&cooperative != 0,
	}
	node.Params.KernelParams, node.Params.Extra = f.forDriver()
	for i, n := range c.cluster {
		node.Cluster[i] = uint32(n)
	}
	return node, nil
}
