package core

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/owner"
)

// A Wrapper is a *cuda.Context, which this package cannot name.
type Wrapper interface {
	In() cu.In
	Ref() *owner.Ref
}

// A Context is one opening of a [Domain]. It ends after the work of its own streams, and the frees of its own objects.
type Context struct {
	*Domain
	Wrapper Wrapper
	Locals  sync.Map // what other packages keep for each context

	streams map[*Timeline]struct{} // the open ones, and closed ones whose work may go on
	chores  int                    // goroutines that still need the context
	unheard error                  // what a chore or a closed stream's callback could tell nobody
	atEnd   []func() error
	backlog backlog
}

// choreDone is raised when any context's chore ends.
var choreDone signal

// NewContext opens the domain of a raw context.
func NewContext(wrapper Wrapper, raw cu.Context, device cu.Device) (*Context, error) {
	defer Enter().Leave()
	d, err := joinDomain(cu.In(raw), device)
	if err != nil {
		return nil, err
	}
	return &Context{Domain: d, Wrapper: wrapper, streams: map[*Timeline]struct{}{}}, nil
}

// AtEnd has f run after the context's work, and before any function that was given earlier.
func (c *Context) AtEnd(f func() error) {
	mu.Lock()
	defer mu.Unlock()
	c.atEnd = append(c.atEnd, f)
}

// chore runs f, with mu, on a goroutine that the context's end waits for.
func (c *Context) chore(f func() error) {
	c.chores++
	go func() {
		mu.Lock()
		defer mu.Unlock()
		c.tell(f())
		c.chores--
		choreDone.raise()
	}()
}

// tell keeps an error for the context's next wait, or its end.
func (c *Context) tell(err error) {
	err = c.note(err)
	if unheardOf(c.unheard) == nil {
		c.unheard = err
	}
}

func (c *Context) takeUnheard() error {
	err := errors.Join(unheardOf(c.unheard), c.failure)
	c.unheard, c.failure = nil, nil
	return err
}

// Soon makes brief driver calls now if they cannot be held up, and otherwise in the background.
func (c *Context) Soon(f func() error) error {
	mu.Lock()
	defer mu.Unlock()
	if hurry() {
		defer calm()
		return unlocked(f)
	}
	c.chore(func() error { return unlocked(func() error { return Brief(f) }) })
	return nil
}

// Wait waits for the work and the frees so far, and lets the pools know of them.
func (c *Context) Wait(ctx context.Context) error {
	mu.Lock()
	defer mu.Unlock()
	vigil := c.Vigil()
	var frees []*retirement
	for r := range retirements {
		if r.object.context == c {
			frees = append(frees, r)
		}
	}
	streams := make([]*Timeline, 0, len(c.streams))
	for t := range c.streams {
		streams = append(streams, t)
	}
	if err := settle(ctx, streams...); err != nil {
		return err
	}
	for _, r := range frees {
		if err := r.wait(ctx); err != nil {
			return err
		}
	}
	if err := vigil.confirm(ctx, cmp.Or(settle(ctx, c.idle), c.fault)); err != nil {
		return err
	}
	if err := c.sweepWithin(ctx); err != nil {
		return err
	}
	errs := []error{c.takeUnheard()}
	for _, t := range streams {
		errs = append(errs, t.tellContext())
	}
	return errors.Join(errs...)
}

// settle waits for streams by way of a synchronize: a pool gives up freed memory after that, never after a query.
func settle(ctx context.Context, streams ...*Timeline) error {
	ends := make([]Point, len(streams))
	for i, t := range streams {
		if !t.retired {
			t.synchronize = true
			t.queued++
		}
		ends[i] = t.end()
		if !t.retired {
			ends[i].position = t.queued
		}
		ends[i].want()
	}
	for _, p := range ends {
		err := p.wait(ctx)
		if errors.Is(err, ErrCapturing) { // its owner's graph is no work of ours
			err = Point{p.timeline, p.timeline.latest}.wait(ctx)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// End waits for the context's work and frees, and then calls release. The context's streams are all closed.
// A section may be a chore of this very context, so from there it goes on in the background.
func (c *Context) End(release func() error) error {
	mu.Lock()
	defer mu.Unlock()
	if inSection() {
		go c.End(release) //nolint:errcheck // nobody is left to tell
		return nil
	}
	idle := func() bool { return c.chores == 0 }
	choreDone.until(idle)
	var err error
	for _, f := range slices.Backward(c.atEnd) {
		err = cmp.Or(err, unlocked(f))
	}
	choreDone.until(idle)
	return cmp.Or(err, unheardOf(c.unheard), c.leave(), unlocked(func() error { return Call(release) }))
}
