package cuda

import (
	"sync/atomic"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/owner"
)

// partitionHandle owns or borrows a CUgreenCtx. Partition embeds it, and has a method free,
// which runs once it is closed and no longer held, and calls destroy.
type partitionHandle struct {
	ref      owner.Ref
	raw      cu.GreenCtx
	borrowed bool
	exposed  atomic.Bool // code outside the wrappers has seen raw
}

// own takes raw over, and a reference on its CUcontext, which must be alive.
func (x *Partition) own(raw cu.GreenCtx, parent *owner.Ref) {
	x.raw = raw
	x.ref.Open("partition", parent, x.free)
}

// borrow is own for a handle that someone else destroys.
func (x *Partition) borrow(raw cu.GreenCtx, parent *owner.Ref) {
	x.borrowed = true
	x.exposed.Store(true)
	x.own(raw, parent)
}

// destroy calls cuGreenCtxDestroy, unless the handle is borrowed.
func (x *Partition) destroy(in cu.In) error {
	if x.borrowed {
		return nil
	}
	return in.GreenCtxDestroy(x.raw)
}

// hold keeps the handle alive until x.ref.Release.
func (x *Partition) hold() error {
	if x == nil {
		return owner.Nil("partition")
	}
	return x.ref.Hold()
}

// Close ends the use of the partition, and frees it as soon as nothing else needs it.
// A borrowed one is only detached. Close may be called more than once.
func (x *Partition) Close() error {
	if x == nil {
		return nil
	}
	return x.ref.Close()
}

// Raw runs f with the CUgreenCtx, which stays alive until f returns.
func (x *Partition) Raw(f func(raw cu.GreenCtx) error) error {
	if err := x.hold(); err != nil {
		return err
	}
	defer x.ref.Release()
	x.exposed.Store(true)
	return f(x.raw)
}
