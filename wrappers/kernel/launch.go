package kernel

import (
	"errors"
	"fmt"
	"math"
	"sync"
	"unsafe"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/owner"
)

// portableCluster is the most blocks in a cluster that need no opt-in.
const portableCluster = 8

// A launch is what the driver reads. It lives on the heap, because extra holds addresses as integers.
type launch struct {
	config     cu.LaunchConfig
	attributes [4]cu.LaunchAttribute
	args       []byte // in the kernel's own layout
	size       uint64
	extra      [5]uintptr
}

var launches = sync.Pool{New: func() any { return &launch{args: make([]byte, 0, 256)} }}

// Launch checks the launch and queues it. An argument is a buffer or another [cuda.Operand], or a number, array or
// struct with the parameter's size: int32 for an int, float32 for a float. The values are copied, and buffers are
// kept until the kernel has run. It allocates nothing.
func (c Config) Launch(s *cuda.Stream, args ...any) error {
	var w cuda.Work
	err := w.Begin(s)
	if err == nil {
		var done bool
		if done, err = c.launchQuickly(&w, args); !done {
			err = c.launch(&w, args)
		}
		w.End()
	}
	if err != nil {
		return cuda.Wrap("launch "+c.kernel.Name(), err)
	}
	return nil
}

func (c *Config) launch(w *cuda.Work, args []any) error {
	l := launches.Get().(*launch)
	err := c.assemble(w, l, args)
	if err == nil {
		err = c.issue(w.Queue(), l)
	}
	launches.Put(l)
	return err
}

// assemble checks everything, holds it in w, and fills l.
func (c *Config) assemble(w *cuda.Work, l *launch, args []any) error {
	k := c.kernel
	if k == nil || k.module == nil {
		return owner.Nil("kernel")
	}
	if _, err := w.UseAnywhere(&k.module.code); err != nil {
		return err
	}
	// A peer's memory is within reach, but not its code.
	if home, here := k.module.Context(), w.Queue().Context; home.In() != here.In() {
		return fmt.Errorf("the kernel: %w, on %v; the stream is on %v", cuda.ErrWrongContext, home.Device(), here.Device())
	}
	for i, o := range c.using {
		if _, err := w.Use(o); err != nil {
			return fmt.Errorf("operand %d of Using: %w", i+1, err)
		}
	}
	if err := k.pack(w, l, args); err != nil {
		return err
	}
	return c.prepare(l)
}

// prepare fills l.config, less its stream.
func (c *Config) prepare(l *launch) error {
	var grid, block dims
	if err := c.shape(&grid, &block); err != nil {
		return err
	}
	g := &l.config
	g.GridDimX, g.GridDimY, g.GridDimZ = uint32(grid[0]), uint32(grid[1]), uint32(grid[2])
	g.BlockDimX, g.BlockDimY, g.BlockDimZ = uint32(block[0]), uint32(block[1]), uint32(block[2])
	g.SharedMemBytes, g.NumAttrs = uint32(c.shared), 0
	if c.options&(hasCluster|hasPriority|cooperative|programmatic) == 0 && c.kernel.limits.cluster[0] == 0 {
		return nil
	}
	return c.prepareAttributes(l)
}

func (l *launch) add(id cu.LaunchAttributeID) *cu.LaunchAttributeValue {
	a := &l.attributes[l.config.NumAttrs]
	*a = cu.LaunchAttribute{Id: id}
	l.config.Attrs, l.config.NumAttrs = &l.attributes[0], l.config.NumAttrs+1
	return &a.Value
}

func (c *Config) prepareAttributes(l *launch) error {
	k, cluster := c.kernel, c.kernel.limits.cluster
	if c.options&hasCluster != 0 {
		cluster = c.cluster
		dim := l.add(cu.LaunchAttributeClusterDimension).ClusterDim()
		dim.X, dim.Y, dim.Z = uint32(cluster[0]), uint32(cluster[1]), uint32(cluster[2])
	}
	if cluster[0]*cluster[1]*cluster[2] > portableCluster && !k.largeClusters.Load() {
		if err := k.module.Context().In().FuncSetAttribute(k.raw, cu.FuncAttributeNonPortableClusterSizeAllowed, 1); err != nil {
			return err
		}
		k.largeClusters.Store(true)
	}
	if c.options&cooperative != 0 {
		if !k.limits.cooperative {
			return k.lacks("cooperative launch")
		}
		*l.add(cu.LaunchAttributeCooperative).Cooperative() = 1
	}
	if c.options&programmatic != 0 {
		if !k.limits.clusters { // both came with sm_90, and only clusters have an attribute
			return k.lacks("programmatic dependent launch")
		}
		*l.add(cu.LaunchAttributeProgrammaticStreamSerialization).ProgrammaticStreamSerializationAllowed() = 1
	}
	if c.options&hasPriority != 0 {
		*l.add(cu.LaunchAttributePriority).Priority() = int32(max(min(c.priority, math.MaxInt32), math.MinInt32))
	}
	return nil
}

// extras returns the arguments as one flat buffer, or nil if there are none.
func (l *launch) extras() *uintptr {
	if len(l.args) == 0 {
		return nil
	}
	l.size = uint64(len(l.args))
	l.extra[0], l.extra[1] = cu.LaunchParamBufferPointer, uintptr(unsafe.Pointer(&l.args[0]))
	l.extra[2], l.extra[3] = cu.LaunchParamBufferSize, uintptr(unsafe.Pointer(&l.size))
	l.extra[4] = cu.LaunchParamEnd
	return &l.extra[0]
}

func (c *Config) issue(q cuda.Queue, l *launch) error {
	g := &l.config
	if g.GridDimX == 0 || g.GridDimY == 0 || g.GridDimZ == 0 {
		return nil
	}
	g.HStream = q.Stream
	if err := q.OnStream().LaunchKernelEx(g, c.kernel.raw, nil, l.extras()); err != nil {
		return c.explain(err, g)
	}
	return nil
}

// explain adds the figures to the refusals that only the driver can make.
func (c *Config) explain(err error, g *cu.LaunchConfig) error {
	switch k := c.kernel; {
	case errors.Is(err, cuda.ErrCooperativeLaunchTooLarge):
		if n, failed := k.activeBlocks(int(g.BlockDimX*g.BlockDimY*g.BlockDimZ), c.shared); failed == nil {
			return fmt.Errorf("the device runs at most %d such blocks at once: %w", n*k.limits.device.Multiprocessors, err)
		}
	case errors.Is(err, cuda.ErrInvalidClusterSize):
		return fmt.Errorf("the device cannot run clusters of %v blocks: %w", c.cluster, err)
	}
	return err
}
