package cuda

import (
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/owner"
)

// Do runs f with the context current on a locked thread, for libraries that look for a current context.
// The thread's own context is back afterwards, also if f panics.
func (c *Context) Do(f func(raw cu.Context) error) error {
	return c.Raw(func(raw cu.Context) error { return bound(raw, func() error { return f(raw) }) })
}

// Do runs f as [Context.Do] does, with the raw stream. Name the buffers that f's work uses:
// they are checked and held, and their Close will come after that work.
func (s *Stream) Do(f func(raw cu.Stream) error, uses ...Operand) error {
	return s.Enqueue("queue work", func(q Queue) error {
		s.exposed.Store(true)
		return bound(s.context.raw, func() error { return f(q.Stream) })
	}, uses...)
}

func bound(raw cu.Context, f func() error) (err error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := cu.CtxPushCurrent(raw); err != nil {
		return Wrap("make the context current", err)
	}
	defer func() {
		err = firstError([]error{err, Wrap("restore the thread's context", cu.CtxPopCurrent(new(cu.Context)))})
	}()
	return f()
}

// Call holds the context while f makes driver calls through in, and names op in the error.
// It is lighter than Do, as it locks no thread.
func (c *Context) Call(op string, f func(in cu.In) error) error {
	if err := c.hold(); err != nil {
		return Wrap(op, err)
	}
	defer c.ref.Release()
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
	entry, ok := c.locals.Load(l)
	if !ok {
		entry, _ = c.locals.LoadOrStore(l, new(localValue[T]))
	}
	v := entry.(*localValue[T])
	if v.made.Load() {
		return v.value, nil
	}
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
	if v.made.Store(true); l.Free != nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.cleanup = append(c.cleanup, func() error { return bound(c.raw, func() error { return l.Free(c, value) }) })
	}
	return value, nil
}
