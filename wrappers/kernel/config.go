package kernel

import (
	"slices"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cuda"
)

// dims is an extent in x, y and z.
type dims [3]int

// Config is a kernel with the shape of its launch. It is a value: each method returns a changed copy,
// and one Config may be launched any number of times, from any goroutine. Launch reports its mistakes.
type Config struct {
	kernel               *Kernel
	size, block, cluster dims
	shared, priority     int
	using                []cuda.Operand
	options              options
}

type options uint8

const (
	covers options = 1 << iota // size counts threads, not blocks
	hasBlock
	hasCluster
	hasPriority
	cooperative
	programmatic
	unorderedVariables
	malformed // an extent had no dimension, or more than three
)

func (c *Config) set(into *dims, extent []int, option options) {
	if *into = (dims{1, 1, 1}); len(extent) < 1 || len(extent) > 3 {
		option |= malformed
	}
	copy(into[:], extent)
	c.options |= option
}

// Cover starts from the problem's size, in one to three dimensions: the grid gets at least a thread for each item.
// The kernel must skip the threads beyond the size. A size of 0 launches nothing.
func (k *Kernel) Cover(size ...int) Config {
	c := Config{kernel: k}
	c.set(&c.size, size, covers)
	return c
}

// Grid starts from the number of blocks, in one to three dimensions.
func (k *Kernel) Grid(blocks ...int) Config {
	c := Config{kernel: k}
	c.set(&c.size, blocks, 0)
	return c
}

// Block sets the threads of a block. Without it, a kernel with launch bounds gets exactly those, and any other the
// size with the highest occupancy. One that has static shared memory and no bounds needs Block.
func (c Config) Block(threads ...int) Config {
	c.set(&c.block, threads, hasBlock)
	return c
}

// Shared sets each block's dynamic shared memory in bytes. Above 48 KiB the launch opts in by itself.
func (c Config) Shared(bytes int) Config {
	c.shared = bytes
	return c
}

// Cluster groups blocks that can reach each other's shared memory. Cover rounds its grid up to whole clusters.
func (c Config) Cluster(blocks ...int) Config {
	c.set(&c.cluster, blocks, hasCluster)
	return c
}

// Cooperative lets the whole grid synchronize. All its blocks must fit on the device at once; see [Kernel.ActiveBlocks].
func (c Config) Cooperative() Config {
	c.options |= cooperative
	return c
}

// Priority overrides the stream's. A lower number is more urgent.
func (c Config) Priority(priority int) Config {
	c.priority = priority
	c.options |= hasPriority
	return c
}

// Programmatic lets the kernel start before the previous one on the stream has ended. It must then call
// cudaGridDependencySynchronize before it reads that one's results. It needs sm_90.
func (c Config) Programmatic() Config {
	c.options |= programmatic
	return c
}

// Using names memory that the kernel reaches other than through its arguments, such as through a pointer in a buffer.
// It is checked, ordered and kept as a buffer argument is. A mem.Ptr among the arguments needs no Using, but a view
// that is named here and holds its address says which part the kernel uses, and whether it only reads.
func (c Config) Using(operands ...cuda.Operand) Config {
	c.using = slices.Concat(c.using, operands)
	return c
}

// UnorderedVariables lets the kernel run beside others that use the same __device__ or __managed__ variables.
// Without it they take turns. It is for tables that are only read, and for atomics and flags that are shared on purpose.
func (c Config) UnorderedVariables() Config {
	c.options |= unorderedVariables
	return c
}

// Kernel returns the kernel that c launches.
func (c Config) Kernel() *Kernel { return c.kernel }

// Shape returns the grid and the block that Launch will use.
func (c Config) Shape() (grid, block [3]int, err error) {
	var g cu.LaunchConfig
	err = c.kernel.call("compute the shape", func(cu.In) error { return c.shape(&g) })
	grid = [3]int{int(g.GridDimX), int(g.GridDimY), int(g.GridDimZ)}
	block = [3]int{int(g.BlockDimX), int(g.BlockDimY), int(g.BlockDimZ)}
	return grid, block, err
}
