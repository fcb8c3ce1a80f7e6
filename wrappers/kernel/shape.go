package kernel

import (
	"math/bits"
	"slices"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cuda"
)

const axes = "xyz"

// maxCluster is far above any device's limit, and keeps the arithmetic from wrapping.
const maxCluster = 1 << 10

// shape works out the grid and the block, within every limit, and writes them to config.
func (c *Config) shape(config *cu.LaunchConfig) error {
	l := &c.kernel.limits
	if c.options&malformed != 0 || c.size[0]|c.size[1]|c.size[2] < 0 {
		return c.badSize()
	}
	if c.shared != 0 {
		if err := c.kernel.allowShared(c.shared); err != nil {
			return err
		}
	}
	block := &c.block
	if c.options&hasBlock == 0 {
		block = new(dims)
		if err := c.defaultBlock(block); err != nil {
			return err
		}
	} else if !l.allows(block) {
		return c.kernel.badBlock(block)
	}
	config.BlockDimX, config.BlockDimY, config.BlockDimZ = uint32(block[0]), uint32(block[1]), uint32(block[2])
	config.SharedMemBytes = uint32(c.shared)

	x, y, z := c.size[0], c.size[1], c.size[2]
	if c.options&covers != 0 {
		x = divideUp(x, block[0])
		if y|z > 1 {
			y, z = divideUp(y, block[1]), divideUp(z, block[2])
		}
	}
	if c.options&hasCluster != 0 || l.cluster[0] != 0 {
		grid := dims{x, y, z}
		if err := c.fitClusters(&grid); err != nil {
			return err
		}
		x, y, z = grid[0], grid[1], grid[2]
	}
	if most := &l.device.MaxGrid; x > most[0] || y > most[1] || z > most[2] {
		return gridTooLarge(dims{x, y, z}, most)
	}
	config.GridDimX, config.GridDimY, config.GridDimZ = uint32(x), uint32(y), uint32(z)
	return nil
}

func (c *Config) badSize() error {
	if c.options&malformed != 0 {
		return invalid("an extent has one to three dimensions")
	}
	i := slices.IndexFunc(c.size[:], func(n int) bool { return n < 0 })
	return invalid("the size %d in %c is negative", c.size[i], axes[i])
}

func gridTooLarge(grid dims, most *[3]int) error {
	i := 0
	for grid[i] <= most[i] {
		i++
	}
	return invalid("a grid of %d blocks in %c is over the device's limit of %d", grid[i], axes[i], most[i])
}

// fitClusters rounds a covering grid up to whole clusters. It leaves a grid that is too large for shape to refuse.
func (c *Config) fitClusters(grid *dims) error {
	cluster := &c.kernel.limits.cluster // what the kernel was compiled with
	if c.options&hasCluster != 0 {
		if err := c.checkCluster(); err != nil {
			return err
		}
		cluster = &c.cluster
	}
	for i, n := range grid {
		whole := cluster[i]
		if whole <= 1 || n%whole == 0 || n > c.kernel.limits.device.MaxGrid[i] {
			continue
		}
		if c.options&covers == 0 {
			return invalid("a grid of %d in %c is not a multiple of the cluster's %d", n, axes[i], whole)
		}
		grid[i] += whole - n%whole
	}
	return nil
}

// divideUp is for numbers that are not negative. Most blocks are powers of two, and a division is slow.
func divideUp(n, by int) int {
	if by&(by-1) == 0 {
		return int((uint(n) + uint(by-1)) >> (bits.TrailingZeros(uint(by)) & 63))
	}
	return int((uint(n) + uint(by-1)) / uint(by))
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
