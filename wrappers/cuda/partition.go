package cuda

import (
	"errors"
	"sync"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/internal/core"
)

// Partition is a share of a device's multiprocessors: a green context. Kernels on its streams run only there.
// Those streams belong to the primary context, so they take its buffers, kernels and events.
type Partition struct {
	partitionHandle
	object          core.Object // its streams are its children
	context         *Context
	multiprocessors int
	mu              sync.Mutex // the driver does not lock a green context
}

// Split divides the multiprocessors of a primary context into partitions that do not overlap, with at least the given
// numbers. The hardware divides in steps, of 8 on sm_90. The context's other streams still use the whole device.
// It needs a CUDA 12.5 driver.
func (c *Context) Split(multiprocessors ...int) (parts []*Partition, err error) {
	err = c.call("split the device", func(in cu.In) error {
		groups, err := c.smallestGroups()
		if err != nil {
			return err
		}
		step, total := int(groups[0].Sm().SmCount), len(groups)
		for _, want := range multiprocessors {
			if want < 1 || want > step*len(groups) {
				return Refusal(ErrInvalidValue, "%v multiprocessors do not fit in %d groups of %d", multiprocessors, total, step)
			}
			n := (want + step - 1) / step
			var description cu.DevResourceDesc
			var raw cu.GreenCtx
			if err := in.DevResourceGenerateDesc(&description, &groups[0], uint32(n)); err != nil {
				return err
			}
			if err := in.GreenCtxCreate(&raw, description, c.device.raw, uint32(cu.GreenCtxDefaultStream)); err != nil {
				return err
			}
			p := &Partition{context: c, multiprocessors: n * step}
			p.object.Init(c.core, nil)
			p.own(raw, &c.ref)
			parts, groups = append(parts, p), groups[n:]
		}
		return nil
	})
	if err != nil {
		for _, p := range parts {
			err = errors.Join(err, p.Close())
		}
		return nil, err
	}
	return parts, nil
}

func (c *Context) smallestGroups() ([]cu.DevResource, error) {
	if c.release == nil {
		return nil, Refusal(ErrNotSupported, "only a context from Open can be split")
	}
	var all cu.DevResource
	if err := c.In().DeviceGetDevResource(c.device.raw, &all, cu.DevResourceTypeSm); err != nil {
		return nil, err
	}
	n := max(all.Sm().SmCount, 1)
	groups := make([]cu.DevResource, n)
	if err := c.In().DevSmResourceSplitByCount(&groups[0], &n, &all, nil, 0, 1); err != nil {
		return nil, err
	}
	if n == 0 {
		return nil, Refusal(ErrNotSupported, "%v cannot be split", c.device)
	}
	return groups[:n], nil
}

func (p *Partition) free() error {
	destroy := func() error { return p.destroy(p.context.In()) }
	return Wrap("close the partition", p.object.Free(func() error { return p.context.core.Park(core.Parked{Free: destroy}) }))
}

// Multiprocessors returns the size of the share.
func (p *Partition) Multiprocessors() int {
	if p == nil {
		return 0
	}
	return p.multiprocessors
}

// NewStream creates a stream whose kernels run in the partition. It keeps the partition alive.
func (p *Partition) NewStream() (*Stream, error) { return p.NewPriorityStream(0) }

// NewPriorityStream is NewStream with a priority, as for [Context.NewPriorityStream].
func (p *Partition) NewPriorityStream(priority int) (*Stream, error) {
	const op = "create a stream in the partition"
	if err := p.hold(); err != nil {
		return nil, Wrap(op, err)
	}
	defer p.ref.Release()
	defer core.Enter().Leave()
	p.mu.Lock()
	defer p.mu.Unlock()
	c := p.context
	var raw cu.Stream
	if err := c.In().GreenCtxStreamCreate(&raw, p.raw, uint32(cu.StreamNonBlocking), clampPriority(priority)); err != nil {
		return nil, Wrap(op, err)
	}
	s := c.blankStream(raw)
	s.partition = &p.object
	s.own(raw, &p.ref)
	return s, nil
}
