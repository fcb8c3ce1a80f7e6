package kernel

import (
	"math/bits"
	"slices"

	"github.com/cudagen/cudagen/wrappers/cuda"
)

const axes = "xyz"

// maxCluster is far above any device's limit, and keeps the arithmetic from wrapping.
const maxCluster = 1 << 10

// shape works out the grid and the block, within every limit. The module is held.
// Extents go by pointer: copying them took a quarter of a launch's checks.
func (c *Config) shape(grid, block *dims) error {
	k := c.kernel
	if c.options&malformed != 0 {
		return invalid("an extent has one to three dimensions")
	}
	if c.size[0]|c.size[1]|c.size[2] < 0 {
		i := slices.IndexFunc(c.size[:], func(n int) bool { return n < 0 })
		return invalid("the size %d in %c is negative", c.size[i], axes[i])
	}
	if c.shared != 0 {
		if err := k.allowShared(c.shared); err != nil {
			return err
		}
	}
	if err := c.blockDims(block); err != nil {
		return err
	}
	cluster := &k.limits.cluster // what the kernel was compiled with, or zeros
	if c.options&hasCluster != 0 {
		if err := c.checkCluster(); err != nil {
			return err
		}
		cluster = &c.cluster
	}
	for i := range grid {
		n, limit := c.size[i], k.limits.device.MaxGrid[i]
		if c.options&covers != 0 {
			n = divideUp(n, block[i])
		}
		if whole := cluster[i]; whole > 1 && n%whole != 0 && n <= limit {
			if c.options&covers == 0 {
				return invalid("a grid of %d in %c is not a multiple of the cluster's %d", n, axes[i], whole)
			}
			n += whole - n%whole
		}
		if n < 0 || n > limit {
			return invalid("a grid of %d blocks in %c is over the device's limit of %d", n, axes[i], limit)
		}
		grid[i] = n
	}
	return nil
}

func divideUp(n, by int) int {
	if n == 0 || by == 1 {
		return n
	}
	return (n-1)/by + 1
}

func (c *Config) blockDims(block *dims) error {
	if c.options&hasBlock == 0 {
		return c.autoBlock(block)
	}
	for i := range block {
		if limit := c.kernel.limits.device.MaxBlock[i]; c.block[i] < 1 || c.block[i] > limit {
			return invalid("a block of %d threads in %c is outside the device's limit of 1 to %d", c.block[i], axes[i], limit)
		}
		block[i] = c.block[i]
	}
	return c.kernel.checkThreads(block[0] * block[1] * block[2])
}

func (k *Kernel) checkThreads(n int) error {
	if n < 1 || n > k.limits.threads {
		return invalid("a block of %d threads is outside the kernel's limit of 1 to %d", n, k.limits.threads)
	}
	return nil
}

// autoBlock spreads occupancy's threads over the problem's dimensions: a warp along x first, so that loads coalesce.
func (c *Config) autoBlock(block *dims) error {
	threads, err := c.kernel.bestThreads(c.shared)
	device := &c.kernel.limits.device
	block[0], block[1], block[2] = threads, 1, 1
	switch {
	case err != nil || c.options&covers == 0:
		return err
	case c.size[1] <= 1 && c.size[2] <= 1:
		if c.size[0] < threads {
			block[0] = min(threads, max(divideUp(c.size[0], device.WarpSize), 1)*device.WarpSize)
		}
		return nil
	}
	block[0], threads = 1, 1<<(bits.Len(uint(threads))-1)
	grow := func(i int) bool {
		ok := threads > 1 && block[i] < c.size[i] && 2*block[i] <= device.MaxBlock[i]
		if ok {
			block[i], threads = 2*block[i], threads/2
		}
		return ok
	}
	for grew := true; grew; {
		grew = block[0] < device.WarpSize && grow(0) || block[1] <= block[2] && grow(1) || grow(2) || grow(1) || grow(0)
	}
	return nil
}

func (c *Config) checkCluster() error {
	l := &c.kernel.limits
	if !l.clusters {
		return c.kernel.lacks("block clusters")
	}
	for i, n := range c.cluster {
		if n < 1 || n > maxCluster {
			return invalid("a cluster cannot have %d blocks in %c", n, axes[i])
		}
	}
	if l.cluster[0] != 0 && l.cluster != c.cluster {
		return invalid("the kernel was compiled for clusters of %v, not %v", l.cluster, c.cluster)
	}
	return nil
}

func (k *Kernel) lacks(feature string) error {
	return cuda.Refusal(cuda.ErrNotSupported, "%v does not support %s", k.module.Context().Device(), feature)
}
