package cuda

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/cudagen/cudagen/wrappers/owner"
)

// Usage notes the streams whose work uses an object, so that the object is freed only after that work.
// A wrapper keeps one beside the object's owner.Ref, and hands out [Binding] values that lead to it.
type Usage struct {
	ref     *owner.Ref
	context *Context
	shared  bool
	backing *Usage       // of the memory that the object reads or writes, or nil
	absent  *atomic.Bool // for what a graph makes: whether it exists only inside that graph
	first   atomic.Pointer[Stream]
	rest    atomic.Pointer[[]*Stream] // replaced, never changed
}

// Init ties u to an object of context c, which ref keeps alive. A shared object may be used by work in any context.
func (u *Usage) Init(c *Context, ref *owner.Ref, shared bool) {
	u.context, u.ref, u.shared = c, ref, shared
}

// InitOver is Init for an object through which work reaches another, as a texture does its array. Work that uses the
// object counts as using backing too. It returns backing's reference, to be the parent of ref.
func (u *Usage) InitOver(backing *Usage, ref *owner.Ref) *owner.Ref {
	u.context, u.ref, u.backing = backing.context, ref, backing
	return backing.ref
}

// Context returns the object's context.
func (u *Usage) Context() *Context { return u.context }

func (u *Usage) note(s *Stream) {
	if u.backing != nil {
		u.backing.note(s)
	}
	if first := u.first.Load(); first == s || first == nil && u.first.CompareAndSwap(nil, s) {
		return
	}
	for {
		old := u.rest.Load()
		var list []*Stream
		if old != nil {
			if list = *old; slices.Contains(list, s) {
				return
			}
		}
		// A long-lived object meets many short-lived streams.
		next := append(slices.DeleteFunc(slices.Clone(list), func(s *Stream) bool { return s.drained.Load() }), s)
		if u.rest.CompareAndSwap(old, &next) {
			return
		}
	}
}

func (u *Usage) streams() (list []*Stream) {
	if first := u.first.Load(); first != nil {
		list = append(list, first)
	}
	if rest := u.rest.Load(); rest != nil {
		list = append(list, *rest...)
	}
	return list
}

// Wait waits for the work queued so far on the streams that have used the object.
func (u *Usage) Wait(ctx context.Context) error { return waitAll(ctx, u.streams()) }

// Run is [Context.Run] in the object's context, which may be closed while the caller holds the object.
func (u *Usage) Run(ctx context.Context, f func(s *Stream) error) error { return u.context.run(ctx, f) }

// Free waits as Wait does, and then calls free. It does so after a fault too, when no work is left to wait for.
func (u *Usage) Free(free func() error) error {
	var errs []error
	for _, s := range u.streams() {
		errs = append(errs, s.drain())
	}
	return firstError(append(errs, free()))
}

// FreeAsync does not wait. It calls free with a queue that is ordered after all the work that uses the object.
// free must only queue work.
func (u *Usage) FreeAsync(free func(q Queue) error) error {
	if s := u.first.Load(); s != nil && u.rest.Load() == nil && s.context.raw == u.context.raw && s.ref.Hold() == nil {
		defer s.ref.Release()
		defer s.queued.Add(1)
		return free(Queue{u.context, s.raw, s})
	}
	reaper, err := u.context.reaperStream()
	if err != nil {
		// The default stream will do, once there is nothing left to come after.
		return u.Free(func() error { return free(Queue{Context: u.context}) })
	}
	defer reaper.queued.Add(1)
	q := reaper.queue()
	for _, s := range u.streams() {
		if s.precede(q) != nil {
			return u.Free(func() error { return free(q) })
		}
	}
	return free(q)
}

func (c *Context) reaperStream() (*Stream, error) {
	c.reaping.Lock()
	defer c.reaping.Unlock()
	var err error
	if c.reaper == nil {
		c.reaper, err = c.newStream(0, nil, nil)
	}
	return c.reaper, err
}

// Operand is something that queued work can use: a buffer, a view of one, a texture. A type becomes one by embedding [Binding].
type Operand interface{ binding() *Binding }

// Binding leads from a handle or a view to the [Usage] of its object. The zero Binding is closed.
type Binding struct {
	usage    *Usage
	value    uint64
	bytes    *[]byte // in place of value, for a kernel
	detached atomic.Bool
}

func (b *Binding) binding() *Binding { return b }

// Bind ties o to an object. value is what a kernel receives for it, such as an address. With a nil u it is only that value.
func Bind(o Operand, u *Usage, value uint64) {
	if u == nil {
		u = &constant
	}
	b := o.binding()
	b.usage, b.value = u, value
}

// BindBytes is Bind for an operand that a kernel receives as a run of bytes, which must not change afterwards.
func BindBytes(o Operand, u *Usage, value []byte) {
	Bind(o, u, 0)
	o.binding().bytes = &value
}

// BoundBytes returns what [BindBytes] gave o, or nil.
func BoundBytes(o Operand) []byte {
	if bytes := o.binding().bytes; bytes != nil {
		return *bytes
	}
	return nil
}

// constant is the Usage of operands that have no object.
var constant Usage

// Detach closes o, and leaves its object and any other views of it as they are.
func Detach(o Operand) { o.binding().detached.Store(true) }

// Hold keeps the object of o alive until [Usage.Release]. It fails with [ErrClosed].
func Hold(o Operand) (*Usage, error) {
	if isNil(o) {
		return nil, owner.Nil("buffer")
	}
	switch b := o.binding(); {
	case b.usage == nil || b.detached.Load():
		return nil, errDetached
	case b.usage.ref == nil:
		return b.usage, nil
	default:
		return b.usage, b.usage.ref.Hold()
	}
}

// Release ends a [Hold].
func (u *Usage) Release() {
	if u.ref != nil {
		u.ref.Release()
	}
}
