package cuda

import (
	"context"

	"github.com/cudagen/cudagen/wrappers/internal/core"
	"github.com/cudagen/cudagen/wrappers/owner"
)

// Operand is something that queued work can use: a buffer, a view of one, a texture.
// A type of yours becomes one by embedding [Binding].
type Operand = core.Operand

// Binding leads from a handle to the [Usage] of its object; see [Bind]. The zero Binding is closed.
type Binding = core.Binding

// Usage remembers the unfinished work on an object, which orders later work and the object's free.
// A wrapper of yours keeps one beside the object's owner.Ref.
type Usage struct {
	object core.Object
	ref    *owner.Ref
	reach  core.Reach
}

// Init ties u to an object of context c, which ref keeps alive. A shared object may be used by work in any context.
func (u *Usage) Init(c *Context, ref *owner.Ref, shared bool) {
	u.object.Init(c.core, nil)
	u.ref = ref
	if shared {
		u.reach = core.ReachAnywhere
	}
}

// Bind ties o to an object. value is what a kernel receives for it, such as an address. With a nil u it is only that value.
func Bind(o Operand, u *Usage, value uint64) {
	v := core.ViewOf(o)
	if u == nil {
		v.Bind(nil, nil, value)
		return
	}
	v.Bind(&u.object, u.ref, value)
	v.Reach = u.reach
}

// Context returns the object's context.
func (u *Usage) Context() *Context {
	if c := u.object.Context(); c != nil {
		return c.Wrapper.(*Context)
	}
	return nil
}

// Wait waits for the work that has been queued on the object.
func (u *Usage) Wait(ctx context.Context) error {
	return Wrap("wait for the object", u.object.Wait(ctx))
}

// Free waits, parked, for the work on a closed object, and then calls free.
// It does so after a fault too, when no work is left to wait for.
func (u *Usage) Free(free func() error) error {
	if free == nil {
		return owner.ErrNoFunction
	}
	return u.object.Return(func() error {
		defer core.Enter().Leave()
		return free()
	})
}

// FreeAsync does not wait. It calls free, now or later, with a queue that is ordered after all the work on a closed
// object. free must only queue work.
func (u *Usage) FreeAsync(free func(q Queue) error) error {
	if free == nil {
		return owner.ErrNoFunction
	}
	return u.object.FreeInOrder(orderedFree{u.Context(), free})
}

type orderedFree struct {
	context *Context
	free    func(q Queue) error
}

func (f orderedFree) FreeOn(t *core.Timeline) error {
	defer core.Enter().Leave()
	return f.free(Queue(core.NewQueue(context.Background(), f.context, t)))
}
