package cuda

import (
	"cmp"
	"slices"

	"github.com/cudagen/cudagen/bindings/cu"
)

// Schedule says how the driver's own blocking calls wait. The wrappers' waits do not depend on it.
type Schedule int

// The ways to wait.
const (
	ScheduleAuto  = Schedule(cu.CtxSchedAuto)
	ScheduleSpin  = Schedule(cu.CtxSchedSpin)
	ScheduleYield = Schedule(cu.CtxSchedYield)
	ScheduleBlock = Schedule(cu.CtxSchedBlockingSync)
)

func (s Schedule) check() error {
	if !slices.Contains(schedules, s) {
		return Refusal(ErrInvalidValue, "%d is not a Schedule", s)
	}
	return nil
}

// ContextOptions are a context's flags. The zero value is the driver's default.
type ContextOptions struct {
	Schedule Schedule
}

func (o ContextOptions) flags() (uint32, error) { return uint32(o.Schedule), o.Schedule.check() }

func contextOptions(flags uint32) ContextOptions {
	return ContextOptions{Schedule(flags & uint32(cu.CtxSchedMask))}
}

// SetPrimaryOptions sets the flags of the device's primary context.
func (d Device) SetPrimaryOptions(opts ContextOptions) error {
	flags, err := opts.flags()
	if err == nil {
		err = cu.DevicePrimaryCtxSetFlags(d.raw, flags)
	}
	return Wrap("set the primary context's options", err)
}

// PrimaryState returns the flags of the device's primary context, and whether anything in the process has it open.
func (d Device) PrimaryState() (opts ContextOptions, active bool, err error) {
	var flags uint32
	var n int32
	err = cu.DevicePrimaryCtxGetState(d.raw, &flags, &n)
	return contextOptions(flags), n != 0, Wrap("get the primary context's state", err)
}

// Options returns the context's flags.
func (c *Context) Options() (ContextOptions, error) {
	var flags uint32
	err := c.call("get the context's options", func(in cu.In) error { return in.CtxGetFlags(&flags) })
	return contextOptions(flags), err
}

// Limit returns one of the context's limits.
func (c *Context) Limit(limit Limit) (int, error) {
	var n uint64
	err := c.call("get "+limit.String(), func(in cu.In) error { return in.CtxGetLimit(&n, limit) })
	return int(n), err
}

// SetLimit changes a limit. The driver may round the value.
func (c *Context) SetLimit(limit Limit, value int) error {
	return c.call("set "+limit.String(), func(in cu.In) error {
		if value < 0 {
			return Refusal(ErrInvalidValue, "%d is negative", value)
		}
		return in.CtxSetLimit(limit, uint64(value))
	})
}

// CacheConfig returns the preferred split between L1 cache and shared memory.
func (c *Context) CacheConfig() (config CacheConfig, err error) {
	err = c.call("get the cache configuration", func(in cu.In) error { return in.CtxGetCacheConfig(&config) })
	return config, err
}

// SetCacheConfig sets the preferred split, for kernels that have none of their own.
func (c *Context) SetCacheConfig(config CacheConfig) error {
	return c.call("set the cache configuration", func(in cu.In) error { return in.CtxSetCacheConfig(config) })
}

// ResetPersistingCache makes every persisting line of the L2 cache a normal one.
func (c *Context) ResetPersistingCache() error {
	return c.call("reset the persisting cache", cu.In.CtxResetPersistingL2Cache)
}

// MemoryInfo returns the device's free and total memory in bytes.
func (c *Context) MemoryInfo() (free, total int, err error) {
	var f, t uint64
	err = c.call("get the memory's state", func(in cu.In) error {
		return cmp.Or(c.core.SendFrees(), in.MemGetInfo(&f, &t))
	})
	return int(f), int(t), err
}

// PriorityRange returns the priorities of streams and launches. A lower number is more urgent.
func (c *Context) PriorityRange() (least, greatest int, err error) {
	var l, g int32
	err = c.call("get the range of priorities", func(in cu.In) error { return in.CtxGetStreamPriorityRange(&l, &g) })
	return int(l), int(g), err
}
