package core

import (
	"context"
	"maps"
	"slices"
)

// An OrderedFree queues the free of stream-ordered memory.
type OrderedFree interface {
	// FreeOn is given a stream on which nothing but the memory's own work comes first, if it can be helped.
	FreeOn(t *Timeline) error
}

// FreeInOrder frees a closed object at once if its work has finished, or is the last on one stream. Otherwise that
// happens when the work has finished, or, if only one stream has any, before that stream's next allocation.
func (o *Object) FreeInOrder(f OrderedFree) error {
	mu.Lock()
	o.withdraw()
	t, last := o.lastStream()
	if !last && hurry() {
		o.isIdle()
		calm()
		t, last = o.lastStream()
	}
	if last && t.ref.Hold() == nil {
		mu.Unlock()
		defer t.ref.Release()
		return f.FreeOn(t)
	}
	defer mu.Unlock()
	r := o.retire()
	r.ordered = f
	var abandoned context.Context
	abandoned, r.stop = context.WithCancel(forever)
	if t != nil {
		if t.retirer == nil {
			t.retirer = map[*retirement]struct{}{}
		}
		t.retirer[r] = struct{}{}
	}
	points := o.history.all(nil)
	for _, p := range points {
		p.want()
	}
	o.context.chore(func() error {
		_ = waitAll(abandoned, points) // drain tells
		if t != nil {
			delete(t.retirer, r)
		}
		if r.taken {
			return nil
		}
		if err := o.drain(); err != nil {
			r.finish()
			return err
		}
		r.take()
		defer r.finish()
		// In a section, a user's resource may even close the context's last child.
		return unlocked(func() error { return Call(func() error { return r.freeOn(o.context.idle) }) })
	})
	return nil
}

// lastStream returns the one stream that a free must come after, or nil if there is no such stream of the object's domain.
// last says that it has no later work, and can be given the free now.
func (o *Object) lastStream() (t *Timeline, last bool) {
	if len(o.opens)+o.children > 0 {
		return nil, false
	}
	var buffer [4]Point
	var position uint64
	for _, p := range o.history.all(buffer[:0]) {
		if t != nil && t != p.timeline {
			return nil, false
		}
		t, position = p.timeline, max(position, p.position)
	}
	usable := func(t *Timeline) bool {
		return t.lasting <= max(position, t.finished) && !t.exposed.Load() && t.ref.IsOpen()
	}
	switch {
	case t != nil && t.domain != o.context.Domain:
		return nil, false
	case t != nil:
		return t, usable(t)
	case o.home != nil && usable(o.home): // its next allocation may well want the same again
		return o.home, true
	}
	return o.context.idle, true
}

// freeOn is called without mu.
func (r *retirement) freeOn(t *Timeline) error {
	return r.run(func() error { return r.ordered.FreeOn(t) })
}

func (r *retirement) take() {
	r.taken = true
	r.stop()
}

// BeforeAllocation queues the frees that wait for this stream alone, so that it can have their memory again.
// The caller holds the stream.
func (t *Timeline) BeforeAllocation() {
	mu.Lock()
	defer mu.Unlock()
	if len(t.retirer) == 0 {
		return
	}
	waiting := slices.Collect(maps.Keys(t.retirer))
	t.retirer = nil
	for _, r := range waiting {
		r.take()
		r.object.context.chores++ // it may be of another opening, which the stream does not keep
	}
	for _, r := range waiting {
		c := r.object.context
		c.tell(unlocked(func() error { return r.freeOn(t) }))
		r.finish()
		c.chores--
		choreDone.raise()
	}
}
