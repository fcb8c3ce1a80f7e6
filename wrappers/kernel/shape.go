package kernel

import (
	"math/bits"

	"github.com/cudagen/cudagen/wrappers/cuda"
)

const axes = "xyz"

// maxCluster is far above any device's limit, and keeps the arithmetic from wrapping.
const maxCluster = 1 << 10

// shape works out the grid and the block, within every limit. The module is held.
func (c *Config) shape() (grid, block dims, err error) {
	k := c.kernel
	if c.options&malformed != 0 {
		return grid, block, invalid("an extent has one to three dimensions")
	}
	for i, n := range c.size {
		if n < 0 {
			return grid, block, invalid("the size %d in %c is negative", n, axes[i])
		}
	}
	if err = k.allowShared(c.shared); err != nil {
		return grid, block, err
	}
	if block = c.block; c.options&hasBlock == 0 {
		block, err = c.autoBlock()
	} else {
		err = k.checkBlock(block)
	}
	if err != nil {
		return grid, block, err
	}
	cluster, err := c.clusterDims()
	if err != nil {
		return grid, block, err
	}
	for i, n := range c.size {
		if c.options&covers != 0 {
			n = divideUp(n, block[i])
		}
		if whole := cluster[i]; whole > 1 && n%whole != 0 && n <= k.limits.device.MaxGrid[i] {
			if c.options&covers == 0 {
				return grid, block, invalid("a grid of %d in %c is not a multiple of the cluster's %d", n, axes[i], whole)
			}
			n += whole - n%whole
		}
		if limit := k.limits.device.MaxGrid[i]; n < 0 || n > limit {
			return grid, block, invalid("a grid of %d blocks in %c is over the device's limit of %d", n, axes[i], limit)
		}
		grid[i] = n
	}
	return grid, block, nil
}

func divideUp(n, by int) int {
	if n == 0 || by == 1 {
		return n
	}
	return (n-1)/by + 1
}

func (k *Kernel) checkBlock(block dims) error {
	for i, n := range block {
		if limit := k.limits.device.MaxBlock[i]; n < 1 || n > limit {
			return invalid("a block of %d threads in %c is outside the device's limit of 1 to %d", n, axes[i], limit)
		}
	}
	return k.checkThreads(block[0] * block[1] * block[2])
}

func (k *Kernel) checkThreads(n int) error {
	if n < 1 || n > k.limits.threads {
		return invalid("a block of %d threads is outside the kernel's limit of 1 to %d", n, k.limits.threads)
	}
	return nil
}

// autoBlock spreads occupancy's threads over the problem's dimensions: a warp along x first, so that loads coalesce.
func (c *Config) autoBlock() (dims, error) {
	threads, err := c.kernel.bestThreads(c.shared)
	device := &c.kernel.limits.device
	switch {
	case err != nil || c.options&covers == 0:
		return dims{threads, 1, 1}, err
	case c.size[1] <= 1 && c.size[2] <= 1:
		if c.size[0] < threads {
			threads = min(threads, max(divideUp(c.size[0], device.WarpSize), 1)*device.WarpSize)
		}
		return dims{threads, 1, 1}, nil
	}
	threads = 1 << (bits.Len(uint(threads)) - 1)
	block := dims{1, 1, 1}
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
	return block, nil
}

// clusterDims returns the launch's cluster, or the one that the kernel was compiled with, or zeros.
func (c *Config) clusterDims() (dims, error) {
	l := &c.kernel.limits
	if c.options&hasCluster == 0 {
		return l.cluster, nil
	}
	if !l.clusters {
		return dims{}, c.kernel.lacks("block clusters")
	}
	for i, n := range c.cluster {
		if n < 1 || n > maxCluster {
			return dims{}, invalid("a cluster cannot have %d blocks in %c", n, axes[i])
		}
	}
	if l.cluster[0] != 0 && l.cluster != c.cluster {
		return dims{}, invalid("the kernel was compiled for clusters of %v, not %v", l.cluster, c.cluster)
	}
	return c.cluster, nil
}

func (k *Kernel) lacks(feature string) error {
	return cuda.Refusal(cuda.ErrNotSupported, "%v does not support %s", k.module.Context().Device(), feature)
}
