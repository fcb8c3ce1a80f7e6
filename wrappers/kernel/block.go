package kernel

import (
	"math/bits"

	"github.com/cudagen/cudagen/bindings/cu"
)

// readBounds finds the kernel's launch bounds. stated is what the image has, if it could be read.
func (k *Kernel) readBounds(stated dims, inImage bool) error {
	l := &k.limits
	if inImage {
		if l.allows(&stated) { // the compiler ignores bounds that no device allows
			l.block = stated
		}
		return nil
	}
	// The driver folds the bounds into the kernel's limit. Only they bring it below what the registers allow.
	const registerUnit, warpUnit = 8, 4
	registers, err := k.attribute(cu.FuncAttributeNumRegs)
	if err != nil {
		return err
	}
	available, err := k.module.Context().Device().Attributes().MaxRegistersPerBlock()
	if err != nil {
		return err
	}
	perThread := max(divideUp(registers, registerUnit), 1) * registerUnit
	unit := warpUnit * l.device.WarpSize
	if l.threads < min(available/perThread/unit*unit, l.device.MaxThreadsPerBlock) {
		l.block = dims{l.threads, 1, 1}
	}
	return nil
}

func (c *Config) defaultBlock(block *dims) error {
	switch l := &c.kernel.limits; {
	case l.block[0] != 0:
		*block = l.block
		return nil
	case l.static > 0:
		return needsBlock(l.static)
	}
	return c.autoBlock(block)
}

func needsBlock(static int) error {
	return invalid("the kernel has %d bytes of static shared memory, so it is probably written for one block size; "+
		"give that with Block, or with __launch_bounds__ in the source", static)
}

func (l *limits) allows(block *dims) bool {
	x, y, z, most := block[0], block[1], block[2], &l.device.MaxBlock
	return x > 0 && y > 0 && z > 0 && x <= most[0] && y <= most[1] && z <= most[2] && x*y*z <= l.threads
}

func (k *Kernel) badBlock(block *dims) error {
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

// autoBlock takes the threads with the highest occupancy, and no more warps than the problem needs.
func (c *Config) autoBlock(block *dims) error {
	threads := int(c.kernel.bestBlock.Load())
	if threads == 0 || c.shared != 0 {
		var err error
		if threads, err = c.kernel.bestThreads(c.shared); err != nil {
			return err
		}
	}
	*block = dims{threads, 1, 1}
	switch warp := c.kernel.limits.device.WarpSize; {
	case c.options&covers == 0:
	case c.size[1] > 1 || c.size[2] > 1:
		c.spread(block, threads)
	case c.size[0] < threads:
		block[0] = min(threads, max(divideUp(c.size[0], warp), 1)*warp)
	}
	return nil
}

// spread shares threads among the problem's dimensions: a warp along x first, so that loads coalesce.
func (c *Config) spread(block *dims, threads int) {
	device := &c.kernel.limits.device
	canGrow := func(i int) bool { return block[i] < c.size[i] && 2*block[i] <= device.MaxBlock[i] }
	*block = dims{1, 1, 1}
	for range bits.Len(uint(threads)) - 1 {
		switch {
		case block[0] < device.WarpSize && canGrow(0):
			block[0] *= 2
		case block[1] <= block[2] && canGrow(1):
			block[1] *= 2
		case canGrow(2):
			block[2] *= 2
		case canGrow(1):
			block[1] *= 2
		case canGrow(0):
			block[0] *= 2
		}
	}
}
