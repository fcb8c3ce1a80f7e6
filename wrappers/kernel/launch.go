package kernel

import (
	"errors"
	"fmt"
	"unsafe"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/core"
	"github.com/cudagen/cudagen/wrappers/owner"
)

// Every launch, also a graph's, is checked by assemble and by nothing else. Only the place for its arguments differs.
// The driver's code evicts ours from the CPU's caches on each call, so what counts is how little of ours runs:
// whatever is rare, or calls the driver, is a function of its own.

// Launch checks the launch and queues it. An argument is a buffer or another [cuda.Operand], or a number, array or
// struct of the parameter's type. An int or a float64 is converted to that type, if it is in range.
// The values are copied, and buffers are kept until the kernel has run. It allocates nothing.
//
// The kernel comes after the earlier work on its buffers, on any stream. It counts as reading one for a pointer to const,
// and as writing it otherwise.
func (c Config) Launch(s *cuda.Stream, args ...any) error {
	w := core.Work{Timeline: core.Reveal(s)}
	var err error
	switch {
	case w.Timeline == nil:
		err = w.Timeline.Check()
	case c.kernel != nil && c.kernel.warm.Load():
		err = c.launch(&w, args)
	default:
		err = c.launchFirst(&w, args)
	}
	if err != nil {
		return cuda.Wrap("launch "+c.kernel.Name(), err)
	}
	return nil
}

// launchFirst is for a kernel that may need a larger stack than any before it, for which the driver stalls every stream.
func (c *Config) launchFirst(w *core.Work, args []any) error {
	w.MayStall = true
	err := c.launch(w, args)
	if err == nil && w.Point() != (core.Point{}) && !w.Capturing() {
		c.kernel.warm.Store(true)
	}
	return err
}

func (c *Config) launch(w *core.Work, args []any) error {
	if c.kernel == nil || !c.kernel.table.small {
		return c.launchFromHeap(w, args)
	}
	var (
		params   = c.kernel.table.params
		config   cu.LaunchConfig
		values   [smallWords]uint64
		pointers [smallWords]unsafe.Pointer
	)
	if err := c.assemble(w, &config, params, unsafe.Pointer(&values), args); err != nil {
		return err
	}
	for i := range params {
		pointers[i] = unsafe.Add(unsafe.Pointer(&values), params[i].at)
	}
	return c.issue(w, &config, &pointers[0], nil)
}

func (c *Config) launchFromHeap(w *core.Work, args []any) error {
	var config cu.LaunchConfig
	f, err := c.assembleOnHeap(w, &config, args)
	if err != nil {
		return err
	}
	pointers, extra := f.forDriver()
	err = c.issue(w, &config, pointers, extra)
	c.kernel.table.recycle(f)
	return err
}

func (c *Config) assembleOnHeap(w *core.Work, config *cu.LaunchConfig, args []any) (*frame, error) {
	if c.kernel == nil || c.kernel.module == nil {
		return nil, owner.Nil("kernel")
	}
	f, err := c.kernel.table.frameFor(args)
	if err != nil {
		return nil, err
	}
	if err := c.assemble(w, config, f.params, unsafe.Pointer(&f.values[0]), args); err != nil {
		return nil, err
	}
	return f, nil
}

// assemble checks everything, names what is used in w, copies the arguments to values, and fills config's shape.
func (c *Config) assemble(w *core.Work, config *cu.LaunchConfig, params []param, values unsafe.Pointer, args []any) error {
	m := c.kernel.module
	// A peer's memory is within reach, but not its code.
	if m.object.Context().Domain != w.Timeline.Domain() {
		return wrongContext(m.context, w.Timeline.Context().Wrapper.(*cuda.Context))
	}
	if err := w.Use(&m.code, core.Execute); err != nil {
		return err
	}
	if len(c.using) > 0 || c.kernel.variables != nil {
		if err := c.useTheRest(w); err != nil {
			return err
		}
	}
	if err := pack(w, params, values, args); err != nil {
		return err
	}
	if err := c.shape(config); err != nil || !c.needsAllowing() {
		return err
	}
	return c.allowAttributes()
}

func wrongContext(home, here *cuda.Context) error {
	return fmt.Errorf("the kernel: %w, on %v; the stream is on %v", cuda.ErrWrongContext, home.Device(), here.Device())
}

func (c *Config) useTheRest(w *core.Work) error {
	if v := c.kernel.variables; v != nil && c.options&unorderedVariables == 0 {
		if err := w.Use(v, core.Write); err != nil {
			return err
		}
	}
	for i, o := range c.using {
		if err := w.Use(core.ViewOf(o), core.MayWrite); err != nil {
			return fmt.Errorf("operand %d of Using: %w", i+1, err)
		}
	}
	return nil
}

func isEmpty(config *cu.LaunchConfig) bool {
	return config.GridDimX == 0 || config.GridDimY == 0 || config.GridDimZ == 0
}

// issue queues a launch that has passed assemble. The arguments are in pointers or in extra.
func (c *Config) issue(w *core.Work, config *cu.LaunchConfig, pointers *unsafe.Pointer, extra *uintptr) error {
	t := w.Timeline
	if isEmpty(config) {
		return t.Check()
	}
	if c.options&programmatic != 0 {
		w.Kind = core.Early
	}
	w.Label = c.kernel.label
	err := w.Start()
	if err != nil {
		return err
	}
	config.HStream = t.Raw()
	if in := t.Domain().OnStream(config.HStream); c.options&attributeOptions == 0 {
		err = in.LaunchKernelEx(config, c.kernel.raw, pointers, extra)
	} else {
		err = c.issueWithAttributes(in, *config, pointers, extra)
	}
	err = w.End(err)
	if err != nil {
		return c.explain(err, config)
	}
	return nil
}

func (c *Config) issueWithAttributes(in cu.In, config cu.LaunchConfig, pointers *unsafe.Pointer, extra *uintptr) error {
	var room launchAttributes
	config.Attrs, config.NumAttrs = &room[0], uint32(len(c.attributes(&room)))
	return in.LaunchKernelEx(&config, c.kernel.raw, pointers, extra)
}

// explain adds the figures to the refusals that only the driver can make.
func (c *Config) explain(err error, g *cu.LaunchConfig) error {
	switch k := c.kernel; {
	case errors.Is(err, cuda.ErrCooperativeLaunchTooLarge):
		if n, failed := k.ActiveBlocks(int(g.BlockDimX*g.BlockDimY*g.BlockDimZ), c.shared); failed == nil {
			return fmt.Errorf("the device runs at most %d such blocks at once: %w", n*k.limits.device.Multiprocessors, err)
		}
	case errors.Is(err, cuda.ErrInvalidClusterSize):
		return fmt.Errorf("the device cannot run clusters of %v blocks: %w", c.cluster, err)
	}
	return err
}
