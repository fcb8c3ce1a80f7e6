package fft

import (
	"fmt"

	"github.com/cudagen/cudagen/bindings/cufft"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/core"
	"github.com/cudagen/cudagen/wrappers/internal/libwork"
	"github.com/cudagen/cudagen/wrappers/internal/memop"
)

// A transform is one call on its way to a stream. It is one piece of work, however many launches and copies it takes.
type transform struct {
	shape
	dst, src  *core.View
	direction int32
	scale     Scaling
	scaler    libwork.Kernel

	// A side goes through the workspace if cuFFT cannot take its address, or would destroy it.
	copyIn, copyOut bool

	plan      *plan
	workspace *workspace // nil if it needs none
}

// A graph that another library owns does not tell when it ends, so nothing could keep its plan and its workspace.
var errForeignCapture = libwork.Uncapturable(
	"the stream's owner is capturing it, and that graph could outlive the cached plan; capture with graph.Capture")

func (t *transform) run(s *cuda.Stream, opts *Options) error {
	w := core.Work{Timeline: core.Reveal(s)}
	stream, err := w.Timeline.Hold()
	if err != nil {
		return err
	}
	defer stream.Release()
	if err := t.check(&w, opts); err != nil {
		return err
	}
	if t.batch == 0 {
		return cufft.Load()
	}
	c, err := caches.Get(s.Context())
	if err != nil {
		return err
	}
	defer t.release()
	if err := c.equip(t, w.Timeline); err != nil {
		return err
	}
	return t.queue(&w)
}

// check names the buffers in w, and decides how the data gets to cuFFT and back.
func (t *transform) check(w *core.Work, opts *Options) error {
	if err := w.Use(t.dst, core.Write); err != nil {
		return fmt.Errorf("the destination: %w", err)
	}
	overwrite := t.kind.toReal() && opts.Overwrite
	mode := core.Read
	if overwrite {
		mode = core.MayWrite
	}
	if err := w.Use(t.src, mode); err != nil {
		return fmt.Errorf("the source: %w", err)
	}
	dstLen, srcLen := t.kind.lengths(t.dst.Size(), t.src.Size())
	if err := t.describe(opts, dstLen, srcLen); err != nil {
		return err
	}
	if dst, src := &t.dst.Span, &t.src.Span; dst.Lo < src.Hi && src.Lo < dst.Hi {
		if t.kind.isReal() {
			return libwork.Invalid("the source and the destination overlap, and a real transform is never in place")
		}
		if dst.Lo != src.Lo {
			return libwork.Invalid("the source and the destination overlap without being the same")
		}
	}
	// cuFFT wants even the real side aligned as a complex number is in C.
	mask := uint64(2*t.kind.realSize() - 1)
	destroys := t.kind.toReal() && (!overwrite || t.src.ReadOnly)
	t.copyIn = t.src.Span.Lo&mask != 0 || destroys
	t.copyOut = t.dst.Span.Lo&mask != 0
	t.scale = opts.Scale
	return nil
}

// layout returns where the copies of the two sides are in the workspace, behind cuFFT's own part, and the whole size.
func (t *transform) layout() (in, out, size int) {
	const alignment = 256
	padded := func(n int) int { return (n + alignment - 1) &^ (alignment - 1) }
	in = padded(t.plan.workSize)
	out = in
	if t.copyIn {
		out += padded(t.src.Size())
	}
	size = out
	if t.copyOut {
		size += padded(t.dst.Size())
	}
	return in, out, size
}

// release lets go of what equip has found. Each is freed only after the work that names it.
func (t *transform) release() {
	if t.plan != nil {
		t.plan.ref.Release()
	}
	if t.workspace != nil {
		t.workspace.ref.Release()
	}
}

func (t *transform) queue(w *core.Work) error {
	if err := t.useEquipment(w); err != nil {
		return err
	}
	entries := t.plan.launches
	for _, step := range [...]bool{t.copyIn, t.copyOut, t.scale != Unscaled} {
		if step {
			entries++
		}
	}
	w.Extra = libwork.Extra(entries)
	// The first run in each direction may load its kernels.
	warm := &t.plan.warm[max(t.direction, 0)]
	w.MayStall = !warm.Load()
	if err := w.Start(); err != nil {
		return err
	}
	err := w.End(t.issue(w))
	if err == nil && w.MayStall && !w.Capturing() {
		warm.Store(true)
	}
	return err
}

func (t *transform) useEquipment(w *core.Work) error {
	if capture := w.Timeline.Capture(); capture != nil {
		t.leaseTo(capture)
		return nil
	}
	if err := w.Use(&t.plan.view, core.Unordered); err != nil || t.workspace == nil {
		return err
	}
	return w.Use(&t.workspace.view, core.Unordered) // only this stream has it
}

// issue runs between the work's Start and End.
func (t *transform) issue(w *core.Work) error {
	q := memop.QueueOf(w)
	if q.Capturing && w.Timeline.Capture() == nil {
		return errForeignCapture
	}
	var area memop.Side
	if t.workspace != nil {
		area = t.workspace.start
	}
	inAt, outAt, _ := t.layout()
	in, out := memop.SideOf(t.src), memop.SideOf(t.dst)
	if t.copyIn {
		in = area.At(inAt)
		if err := q.Copy(in, memop.SideOf(t.src), t.src.Size()); err != nil {
			return err
		}
	}
	if t.copyOut {
		out = area.At(outAt)
	}
	if err := t.plan.execute(w.Timeline, area.Address, out.Address, in.Address, t.direction); err != nil {
		return err
	}
	if t.scale != Unscaled {
		if err := t.queueScaling(q, out.Address); err != nil {
			return err
		}
	}
	if t.copyOut {
		return q.Copy(memop.SideOf(t.dst), out, t.dst.Size())
	}
	return nil
}
