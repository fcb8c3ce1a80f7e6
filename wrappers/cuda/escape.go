package cuda

import (
	"cmp"
	"sync"
	"sync/atomic"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/internal/core"
	"github.com/cudagen/cudagen/wrappers/owner"
)

// Do runs f with the context current on a locked thread, for libraries that look for a current context.
// The thread's own context is back afterwards, also if f panics.
func (c *Context) Do(f func(raw cu.Context) error) error {
	return c.Raw(func(raw cu.Context) error {
		if f == nil {
			return owner.ErrNoFunction
		}
		return bound(raw, func() error { return f(raw) })
	})
}

// Do runs f as [Context.Do] does, with the raw stream. Name the buffers that f's work uses: they are checked, and that
// work is ordered as any other on them. It counts as writing them, unless they are read-only or unordered views.
// Until f returns, the calls of other goroutines that conflict with it wait.
func (s *Stream) Do(f func(raw cu.Stream) error, uses ...Operand) error {
	return s.Enqueue("queue work", func(q Queue) error {
		if f == nil {
			return owner.ErrNoFunction
		}
		s.exposed.Store(true)
		return bound(s.context.raw, func() error { return f(q.Stream) })
	}, uses...)
}

func bound(raw cu.Context, f func() error) (err error) {
	defer core.Lend().Leave() // it locks the thread
	if err := cu.CtxPushCurrent(raw); err != nil {
		return Wrap("make the context current", err)
	}
	defer func() {
		err = cmp.Or(err, Wrap("restore the thread's context", cu.CtxPopCurrent(new(cu.Context))))
	}()
	return f()
}

// Call holds the context while f makes driver calls through in, and names op in the error.
// It is lighter than Do, as it makes no context current.
func (c *Context) Call(op string, f func(in cu.In) error) error { return c.callIn(core.Lend, op, f) }

// call is Call for this package's own functions.
func (c *Context) call(op string, f func(in cu.In) error) error { return c.callIn(core.Enter, op, f) }

func (c *Context) callIn(enter func() core.Section, op string, f func(in cu.In) error) error {
	if err := c.hold(); err != nil {
		return Wrap(op, err)
	}
	defer c.ref.Release()
	if f == nil {
		return Wrap(op, owner.ErrNoFunction)
	}
	defer enter().Leave()
	return Wrap(op, f(c.In()))
}

// In makes driver calls in the context. The caller must keep it alive: inside Call, or by holding one of its children.
func (c *Context) In() cu.In { return cu.In(c.raw) }

// Ref is the parent for a handle that lives in the context; see package owner.
func (c *Context) Ref() *owner.Ref { return &c.ref }

// Local is a value that each context has one of, such as a library's handle. Declare it as a package variable.
// The value must not be a child of the context, which it would keep alive for ever.
// New and Free run with the context current, as in [Context.Do].
type Local[T any] struct {
	New  func(c *Context) (T, error)
	Free func(c *Context, value T) error // runs after the context's work, before it is freed; may be nil
}

type localValue[T any] struct {
	sync.Mutex
	made  atomic.Bool
	value T
}

// Get returns c's value, and makes it on first use. The caller must keep c alive, as for [Context.In].
func (l *Local[T]) Get(c *Context) (T, error) {
	entry, ok := c.core.Locals.Load(l)
	if !ok {
		entry, _ = c.core.Locals.LoadOrStore(l, new(localValue[T]))
	}
	v := entry.(*localValue[T])
	if v.made.Load() {
		return v.value, nil
	}
	if l.New == nil {
		return v.value, owner.ErrNoFunction
	}
	defer core.Lend().Leave() // first, or those who wait for the lock could keep its holder out
	v.Lock()
	defer v.Unlock()
	if v.made.Load() {
		return v.value, nil
	}
	var value T
	err := bound(c.raw, func() (err error) {
		value, err = l.New(c)
		return err
	})
	if err != nil {
		return value, err
	}
	v.value = value
	v.made.Store(true)
	if l.Free != nil {
		c.core.AtEnd(func() error { return bound(c.raw, func() error { return l.Free(c, value) }) })
	}
	return value, nil
}
