package algo

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/core"
	"github.com/cudagen/cudagen/wrappers/internal/libwork"
	"github.com/cudagen/cudagen/wrappers/mem"
)

// queue ends a call: it queues the steps, and waits for the answer if there is one. c must not be used after it.
func (c *call) queue() error {
	if c.checking() && len(c.steps) > 0 {
		c.err = c.perform()
	}
	for _, p := range c.programs {
		p.ref.ReleaseLater()
	}
	if c.held != nil {
		c.held.ReleaseLater()
	}
	if c.err != nil { // its work may still be on its way
		return cuda.Wrap(c.name, c.err)
	}
	*c = call{}
	spareCalls.Put(c)
	return nil
}

// An attempt is one try at queueing a call. Another follows only if it ran out of memory.
type attempt struct {
	*call
	work   core.Work
	bases  [3]uint64
	pooled bool // the scratch memory is allocated and freed in the work itself
}

func (c *call) perform() error {
	t := c.work.Timeline
	if err := c.describeWork(); err != nil {
		return err
	}
	switch {
	case c.scratch == 0:
		return c.try(0, false)
	case c.engine.pool != nil && t.Capture() == nil:
		need := core.Need{Device: c.engine.context.Device(), Bytes: c.scratch}
		return c.engine.pool.withRoom(c.ctx, need, func() error { return c.try(0, true) })
	}
	// A graph with allocation nodes could not be cloned or nested, so it keeps a buffer instead.
	scratch, err := allocate[byte](c.ctx, c.stream, c.scratch)
	if err != nil {
		return fmt.Errorf("temporary memory: %w", err)
	}
	v := core.ViewOf(scratch)
	if err = c.work.Use(v, core.Write); err == nil {
		err = c.try(v.Span.Lo, false)
	}
	return errors.Join(err, scratch.Close())
}

// allocate gives up at the deadline, and closes a buffer that comes after it.
func allocate[T any](ctx context.Context, s *cuda.Stream, n int) (*mem.Buffer[T], error) {
	alloc := func() (*mem.Buffer[T], error) { return mem.AllocFrom[T](s, mem.Device{}, n) }
	return core.Await(ctx, alloc, func(late *mem.Buffer[T]) { _ = late.Close() })
}

func (c *call) describeWork() error {
	w := &c.work
	w.Extra = libwork.Extra(len(c.steps))
	for _, s := range slices.Backward(c.steps) {
		if s.kernel != nil {
			w.Label = s.kernel.label
			w.MayStall = w.MayStall || s.kernel.cold.Load()
		}
	}
	for _, p := range c.programs {
		if capture := w.Timeline.Capture(); capture != nil {
			p.ref.Retain()
			capture.KeepUntilDone(core.Unordered, p.ref.Drop)
		} else if err := w.Use(&p.view, core.Execute); err != nil {
			return err
		}
	}
	return nil
}

func (c *call) try(scratch uint64, pooled bool) error {
	a := &c.attempt
	*a = attempt{call: c, work: c.work, pooled: pooled}
	a.bases[inScratch] = scratch
	if c.result == nil && c.alarm == nil {
		return a.run()
	}
	s, err := c.engine.slots.take(c.ctx, c.engine)
	if err != nil {
		return err
	}
	a.bases[inSlot] = s.address()
	if c.result != nil {
		return a.runForResult(s)
	}
	return a.runWithAlarm(s)
}

func (a *attempt) runForResult(s *slot) error {
	slots := &a.engine.slots
	vigil, notices := a.work.Timeline.Domain().Vigil(), a.work.Notices()
	run := a.runPlain
	if a.tagged {
		run = a.runTagged
	}
	if err := run(s); err != nil {
		slots.abandon(s, a.work.Point())
		return err
	}
	slots.give(s)
	if err := notices.Await(a.ctx); err != nil {
		return err
	}
	return vigil.Missed()
}

func (a *attempt) runPlain(s *slot) error {
	if err := a.run(); err != nil {
		return err
	}
	err := a.work.Timeline.Glimpse(a.ctx, a.work.Point(), nil)
	if err == nil || a.work.Point().Reached() { // the error may be an earlier call's
		copy(a.result, s.memory[:])
	}
	return err
}

func (a *attempt) runTagged(s *slot) error {
	words := s.tagged(len(a.result))
	clear(words)
	if err := a.run(); err != nil {
		return err
	}
	arrived := func() bool {
		for i := range words {
			if words[i].Load() == 0 {
				return false
			}
		}
		return true
	}
	if err := a.work.Timeline.Glimpse(a.ctx, a.work.Point(), arrived); err != nil {
		return err
	}
	for i := range words {
		piece := uint32(words[i].Load())
		copy(a.result[4*i:], bytesOf(&piece))
	}
	return nil
}

// runWithAlarm gives the slot back when the alarm has been asked, or in a capture when the graph ends.
func (a *attempt) runWithAlarm(s *slot) error {
	slots, explain := &a.engine.slots, a.alarm
	if capture := a.work.Timeline.Capture(); capture != nil {
		lease := capture.KeepUntilDone(core.Unordered, func() error {
			slots.give(s)
			return nil
		})
		lease.MakeAlarm(func() error { return explain(s.takeAlarm()) })
		return a.run()
	}
	s.object.MakeAlarm(func() error {
		defer slots.give(s)
		return explain(s.takeAlarm())
	})
	err := a.work.Use(&s.view, core.Unordered)
	if err == nil {
		err = a.run()
	}
	if a.work.Point() == (core.Point{}) { // it was refused, so nothing will ask
		slots.give(s)
	}
	return err
}

func (a *attempt) run() error {
	if a.ctx.Done() != nil {
		return a.work.Run(a.ctx, a.issue)
	}
	if err := a.work.Start(); err != nil {
		return err
	}
	return a.work.End(a.issue())
}

// issue runs between the work's Start and End.
func (a *attempt) issue() error {
	t := a.work.Timeline
	if a.work.Capturing() && t.Capture() == nil {
		return errForeignCapture
	}
	if !a.pooled {
		return a.issueSteps()
	}
	var scratch cu.Deviceptr
	in := t.Domain().OnStream(t.Raw())
	if err := in.MemAllocFromPoolAsync(&scratch, uint64(a.scratch), a.engine.pool.raw, t.Raw()); err != nil {
		return fmt.Errorf("%d bytes of temporary memory: %w", a.scratch, err)
	}
	a.bases[inScratch] = uint64(scratch)
	err := a.issueSteps()
	a.engine.pool.note(&a.work, a.scratch)
	return errors.Join(err, in.MemFreeAsync(scratch, t.Raw()))
}

func (a *attempt) issueSteps() error {
	// The last word stands for the end of the last Args.
	values := a.room.values[:0]
	for _, w := range a.words {
		values = append(values, a.bases[w.base]+w.value)
	}
	values = append(values, 0)
	for i := range a.steps {
		if err := a.issueStep(&a.steps[i], values); err != nil {
			return err
		}
	}
	return nil
}

var startsEarly = func() *cu.LaunchAttribute {
	a := &cu.LaunchAttribute{Id: cu.LaunchAttributeProgrammaticStreamSerialization}
	*a.Value.ProgrammaticStreamSerializationAllowed() = 1
	return a
}()

// issueStep passes each parameter as the start of its word, whatever its size, as every host is little-endian.
func (a *attempt) issueStep(s *step, values []uint64) error {
	t := a.work.Timeline
	params := values[s.params.lo:s.params.hi]
	if s.kernel == nil {
		return t.Domain().In().MemsetD8Async(cu.Deviceptr(params[0]), 0, params[1], t.Raw())
	}
	var pointers [1 + maxParams]unsafe.Pointer
	pointers[0] = unsafe.Pointer(&values[s.args.lo])
	for i := range params {
		pointers[1+i] = unsafe.Pointer(&params[i])
	}
	config := cu.LaunchConfig{
		GridDimX: uint32(s.blocks), GridDimY: 1, GridDimZ: 1,
		BlockDimX: uint32(s.threads), BlockDimY: 1, BlockDimZ: 1,
		SharedMemBytes: uint32(s.sharedBytes), HStream: t.Raw(),
	}
	if s.early && a.engine.device.major >= 9 && !a.work.Capturing() {
		config.Attrs, config.NumAttrs = startsEarly, 1
	}
	err := t.Domain().OnStream(t.Raw()).LaunchKernelEx(&config, s.kernel.raw, &pointers[0], nil)
	if err == nil && a.work.MayStall && !a.work.Capturing() {
		s.kernel.cold.Store(false)
	}
	return err
}
