package kernel

import "github.com/cudagen/cudagen/bindings/cu"

// Occupancy is a launch that keeps the device as busy as the kernel can.
type Occupancy struct {
	Threads int // per block
	Blocks  int // that fill the device once
}

// BestOccupancy returns the block size with the highest occupancy, given each block's dynamic shared memory.
func (k *Kernel) BestOccupancy(shared int) (o Occupancy, err error) {
	err = k.call("compute the occupancy", func(cu.In) error {
		o, err = k.bestOccupancy(shared)
		return err
	})
	return o, err
}

func (k *Kernel) bestOccupancy(shared int) (Occupancy, error) {
	if err := k.allowShared(shared); err != nil {
		return Occupancy{}, err
	}
	var blocks, threads int32
	err := k.module.use(func(in cu.In) error {
		return in.OccupancyMaxPotentialBlockSize(&blocks, &threads, k.raw, nil, uint64(shared), 0)
	})
	if err == nil && threads < 1 {
		err = invalid("no block with %d bytes of dynamic shared memory fits on the device", shared)
	}
	return Occupancy{int(threads), int(blocks)}, err
}

// bestThreads is bestOccupancy's block size. It is remembered, and for no shared memory autoBlock looks it up itself.
func (k *Kernel) bestThreads(shared int) (int, error) {
	if n, ok := k.bestBlocks.Load(shared); ok {
		return n.(int), nil
	}
	o, err := k.bestOccupancy(shared)
	if err == nil && shared == 0 {
		k.bestBlock.Store(int64(o.Threads))
	} else if err == nil {
		k.bestBlocks.Store(shared, o.Threads)
	}
	return o.Threads, err
}

// ActiveBlocks returns how many such blocks one multiprocessor runs at once.
// Times the device's multiprocessors, it is the largest cooperative grid.
func (k *Kernel) ActiveBlocks(threads, shared int) (n int, err error) {
	err = k.call("compute the occupancy", func(cu.In) error {
		n, err = k.activeBlocks(threads, shared)
		return err
	})
	return n, err
}

func (k *Kernel) activeBlocks(threads, shared int) (int, error) {
	if err := k.checkThreads(threads); err != nil {
		return 0, err
	}
	if err := k.allowShared(shared); err != nil {
		return 0, err
	}
	var n int32
	err := k.module.Context().In().OccupancyMaxActiveBlocksPerMultiprocessorWithFlags(&n, k.raw, int32(threads), uint64(shared), 0)
	return int(n), err
}

// AvailableShared returns the dynamic shared memory that each block can have, with that many on one multiprocessor.
func (k *Kernel) AvailableShared(blocks, threads int) (int, error) {
	var n uint64
	err := k.call("compute the available shared memory", func(in cu.In) error {
		if err := k.checkThreads(threads); err != nil {
			return err
		}
		if blocks < 1 || blocks > 1<<16 {
			return invalid("%d blocks cannot share a multiprocessor", blocks)
		}
		if err := k.allowShared(k.limits.shared); err != nil {
			return err
		}
		return in.OccupancyAvailableDynamicSMemPerBlock(&n, k.raw, int32(blocks), int32(threads))
	})
	return int(n), err
}

// ActiveClusters returns how many of the launch's clusters the device runs at once.
func (c Config) ActiveClusters() (int, error) {
	var n int32
	err := c.kernel.call("compute the occupancy", func(in cu.In) error {
		var config cu.LaunchConfig
		if err := c.shape(&config); err != nil {
			return err
		}
		if err := c.allowAttributes(); err != nil {
			return err
		}
		var room launchAttributes
		config.Attrs, config.NumAttrs = &room[0], uint32(len(c.attributes(&room)))
		return in.OccupancyMaxActiveClusters(&n, c.kernel.raw, &config)
	})
	return int(n), err
}
