package kernel

import (
	"math"
	"sync"
	"sync/atomic"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/core"
	"github.com/cudagen/cudagen/wrappers/owner"
)

// Kernel is a __global__ function. It needs no Close, and ends with its module.
type Kernel struct {
	hiddenNode
	module *Module
	raw    cu.Function
	label  *core.Label
	name   string // that it was asked for by
	symbol string
	table  table
	limits limits
	// variables stands for those of its module that it may write. It is nil if there are none.
	variables *core.View

	warm          atomic.Bool  // it has been launched
	sharedAllowed atomic.Int64 // dynamic shared memory that needs no further opt-in
	largeClusters atomic.Bool  // clusters beyond the portable size have been allowed
	bestBlock     atomic.Int64 // from occupancy, without dynamic shared memory
	bestBlocks    sync.Map     // the same for other amounts
}

// Param is where a kernel expects one argument. An Offset of -1 is one that depends on the device.
type Param struct{ Offset, Size int }

// limits are what a launch is checked against. They are read once.
type limits struct {
	device      cuda.Properties
	threads     int  // per block, for this kernel
	shared      int  // dynamic, with the opt-in
	static      int  // shared memory
	block       dims // the launch bounds, or zeros
	cluster     dims
	clusters    bool
	cooperative bool
}

func newKernel(m *Module, name, symbol string, raw cu.Function) (*Kernel, error) {
	k := &Kernel{hiddenNode: core.Hide(describeNode), module: m, raw: raw, name: name, symbol: symbol}
	k.label = &core.Label{Kernels: []string{name}}
	if err := k.readLimits(); err != nil {
		return nil, err
	}
	arch := string(m.Context().Device().Arch())
	described, inImage := m.contents.catalog.Kernel(symbol, arch)
	if group := m.contents.catalog.Group(symbol, arch); group > 0 {
		k.variables = new(core.View)
		k.variables.BindPart(&m.groups, group, group+1)
	}
	if err := k.readTable(described.Params, inImage); err != nil {
		return nil, err
	}
	if err := k.readBounds(described.Block, inImage); err != nil {
		return nil, err
	}
	return k, nil
}

func (k *Kernel) readLimits() (err error) {
	device, l := k.module.Context().Device(), &k.limits
	if l.device, err = device.Properties(); err != nil {
		return err
	}
	if l.cooperative, err = device.Attributes().CooperativeLaunch(); err != nil {
		return err
	}
	if l.clusters, err = device.Attributes().ClusterLaunch(); err != nil {
		return err
	}
	var allowed int
	wanted := map[cu.FunctionAttribute]*int{
		cu.FuncAttributeMaxThreadsPerBlock:        &l.threads,
		cu.FuncAttributeSharedSizeBytes:           &l.static,
		cu.FuncAttributeMaxDynamicSharedSizeBytes: &allowed,
	}
	if l.clusters {
		wanted[cu.FuncAttributeRequiredClusterWidth] = &l.cluster[0]
		wanted[cu.FuncAttributeRequiredClusterHeight] = &l.cluster[1]
		wanted[cu.FuncAttributeRequiredClusterDepth] = &l.cluster[2]
	}
	for attribute, into := range wanted {
		if *into, err = k.attribute(attribute); err != nil {
			return err
		}
	}
	l.shared = max(l.device.MaxSharedPerBlock-l.static, allowed)
	k.sharedAllowed.Store(int64(allowed))
	return nil
}

func (k *Kernel) attribute(a cu.FunctionAttribute) (int, error) {
	var n int32
	err := k.module.Context().In().FuncGetAttribute(&n, a, k.raw)
	return int(n), err
}

func (k *Kernel) set(a cu.FunctionAttribute, value int32) error {
	return k.module.use(func(in cu.In) error { return in.FuncSetAttribute(k.raw, a, value) })
}

func (k *Kernel) call(op string, f func(in cu.In) error) error {
	if k == nil {
		return (*Module)(nil).call(op, f)
	}
	return k.module.call(op+" of "+k.name, f)
}

// Name returns the name that the kernel was found by.
func (k *Kernel) Name() string {
	if k == nil {
		return "a nil kernel"
	}
	return k.name
}

// Module returns the module that the kernel is in.
func (k *Kernel) Module() *Module {
	if k == nil {
		return nil
	}
	return k.module
}

// Params returns the kernel's parameters. Before CUDA 12.4 the driver cannot tell, and they come from the image;
// a compressed one, or a borrowed module, then gives [cuda.ErrNotSupported].
func (k *Kernel) Params() (params []Param, err error) {
	err = k.call("get the parameters", func(cu.In) error {
		if !k.table.known {
			return cuda.Refusal(cuda.ErrNotSupported, "the image does not tell, so it needs a CUDA 12.4 driver")
		}
		params = append(params, k.table.layout...)
		return nil
	})
	return params, err
}

// Raw runs f with the CUfunction, which stays alive until f returns.
func (k *Kernel) Raw(f func(raw cu.Function) error) error {
	return k.call("use the raw handle", func(cu.In) error {
		if f == nil {
			return owner.ErrNoFunction
		}
		return f(k.raw)
	})
}

// Attributes reads everything that the driver reports about the kernel.
func (k *Kernel) Attributes() Attributes {
	return Attributes{func(a cu.FunctionAttribute) (n int, err error) {
		err = k.call("read "+a.String(), func(cu.In) error {
			n, err = k.attribute(a)
			return err
		})
		return n, err
	}}
}

// SetCacheConfig sets the kernel's preferred split between L1 cache and shared memory.
func (k *Kernel) SetCacheConfig(config cuda.CacheConfig) error {
	return k.call("set the cache configuration", func(in cu.In) error { return in.FuncSetCacheConfig(k.raw, config) })
}

// SetSharedCarveout sets the preferred share of that split for shared memory, in percent. -1 is the default.
func (k *Kernel) SetSharedCarveout(percent int) error {
	return k.call("set the carve-out", func(in cu.In) error {
		if percent < -1 || percent > 100 {
			return invalid("%d is not a percentage", percent)
		}
		return in.FuncSetAttribute(k.raw, cu.FuncAttributePreferredSharedMemoryCarveout, int32(percent))
	})
}

// allowShared checks an amount of dynamic shared memory, and opts in above the default of 48 KiB.
func (k *Kernel) allowShared(bytes int) error {
	switch {
	case bytes < 0 || bytes > k.limits.shared:
		return invalid("%d bytes of dynamic shared memory are outside the limit of %d", bytes, k.limits.shared)
	case int64(bytes) <= k.sharedAllowed.Load():
		return nil
	}
	// Always the most, so that concurrent launches cannot lower it for each other.
	err := k.set(cu.FuncAttributeMaxDynamicSharedSizeBytes, int32(min(k.limits.shared, math.MaxInt32)))
	if err == nil {
		k.sharedAllowed.Store(int64(k.limits.shared))
	}
	return err
}
