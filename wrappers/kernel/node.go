package kernel

import (
	"fmt"
	"unsafe"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/bridge"
)

func init() { bridge.Kernel = graphBridge{} }

type graphBridge struct{}

// Describe makes the checks of [Config.Launch], and holds the operands in w. It returns nil if nothing would be launched.
func (graphBridge) Describe(w *cuda.Work, c Config, args []any) (*bridge.Launch, error) {
	// An edge, not a node, says that a kernel may start early. Starting later is always right.
	c.options &^= programmatic
	l := launches.New().(*launch) // on the heap, and never reused: the result points into it
	if err := c.assemble(w, l, args); err != nil {
		return nil, fmt.Errorf("%s: %w", c.kernel.Name(), err)
	}
	g := &l.config
	if g.GridDimX == 0 || g.GridDimY == 0 || g.GridDimZ == 0 {
		return nil, nil
	}
	node := &bridge.Launch{
		Params: cu.KernelNodeParams{
			Func:     c.kernel.raw,
			GridDimX: g.GridDimX, GridDimY: g.GridDimY, GridDimZ: g.GridDimZ,
			BlockDimX: g.BlockDimX, BlockDimY: g.BlockDimY, BlockDimZ: g.BlockDimZ,
			SharedMemBytes: g.SharedMemBytes,
		},
		Attributes:   l.attributes[:g.NumAttrs],
		FixedCluster: c.kernel.limits.cluster[0] != 0,
		Cooperative:  c.options&cooperative != 0,
	}
	if params := c.kernel.params; len(params) > 0 {
		pointers := make([]unsafe.Pointer, len(params))
		for i, p := range params {
			pointers[i] = unsafe.Pointer(&l.args[p.Offset])
		}
		node.Params.KernelParams = &pointers[0]
	} else {
		node.Params.Extra = l.extras()
	}
	for i, n := range c.cluster {
		node.Cluster[i] = uint32(n)
	}
	return node, nil
}
