package core

import (
	"context"
	"slices"
	"time"
)

// A retirement is the free of a closed object that has yet to happen. It is done by whoever first takes it.
type retirement struct {
	object *Object
	serial uint64
	done   chan struct{}
	taken  bool

	ordered OrderedFree        // for stream-ordered memory
	stop    context.CancelFunc // ends the goroutine that waits to do it

	answer   chan error // to the Close, if that is still there
	answered bool
	freeing  bool // it has a section
}

var (
	retirements    = map[*retirement]struct{}{}
	lastRetirement uint64
	finishedFrees  uint64
)

func (o *Object) retire() *retirement {
	lastRetirement++
	r := &retirement{object: o, serial: lastRetirement, done: make(chan struct{})}
	retirements[r] = struct{}{}
	o.parent.addChild()
	return r
}

func (r *retirement) finish() {
	delete(retirements, r)
	r.object.parent.dropChild()
	finishedFrees++
	close(r.done)
	freed.raise()
}

// freed is raised when a retirement or a child has ended.
var freed signal

func (o *Object) addChild() {
	if o != nil {
		o.children++
	}
}

func (o *Object) dropChild() {
	if o != nil {
		o.children--
		freed.raise()
	}
}

// drain waits until nothing uses a closed object.
func (o *Object) drain() error {
	for len(o.opens) > 0 {
		_ = o.opens[0].ended.wait(forever)
	}
	points := o.history.all(nil)
	for _, p := range points {
		p.want()
	}
	for _, p := range points {
		if err := p.persist(); err != nil {
			return err
		}
	}
	freed.until(func() bool { return o.children == 0 })
	return nil
}

// isIdle asks the driver whether drain would return at once. The caller has a way into the driver.
func (o *Object) isIdle() bool {
	for _, p := range o.history.all(nil) {
		if err := p.look(); !p.reached() && !IsFault(err) {
			return false
		}
	}
	return len(o.opens)+o.children == 0
}

// closePatience is how long a Close waits for a free that other goroutines may be holding up.
const closePatience = 2 * time.Millisecond

// Free calls free, in a section, once the work on a closed object has finished. It does not wait for that work, nor for
// a driver that others have stalled; the context then hears of a failure.
func (o *Object) Free(free func() error) error {
	mu.Lock()
	o.withdraw(true)
	r := o.retire()
	r.answer = make(chan error, 1)
	for _, p := range o.history.all(nil) {
		p.want()
	}
	o.context.chore(func() error { return r.run(free) })
	mu.Unlock()

	return r.await()
}

// Detach is Free for what has no context and no work. A failure that comes too late for the caller is lost.
func Detach(free func() error) error {
	mu.Lock()
	nested := inSection()
	mu.Unlock()
	if nested {
		return free()
	}
	r := &retirement{answer: make(chan error, 1), freeing: true}
	go func() {
		err := Call(free)
		mu.Lock()
		defer mu.Unlock()
		_ = r.tell(err)
	}()
	return r.await()
}

// await is called without mu.
func (r *retirement) await() error {
	patience := time.NewTicker(closePatience)
	defer patience.Stop()
	for {
		select {
		case err := <-r.answer:
			return err
		case <-patience.C:
			mu.Lock()
			if sections.inside > 1 || sections.inside == 1 && !r.freeing {
				_ = r.tell(nil)
			}
			mu.Unlock()
		}
	}
}

// tell gives err to the Close. If that has gone, it returns err.
func (r *retirement) tell(err error) error {
	if r.answered {
		return err
	}
	r.answered = true
	r.answer <- err
	return nil
}

func (r *retirement) run(free func() error) error {
	o, idle := r.object, false
	_ = briefly(func() error {
		idle = o.isIdle()
		return nil
	})
	var err error
	if !idle {
		_ = r.tell(nil)
		err = o.drain()
	}
	if err == nil {
		r.freeing = true
		err = unlocked(func() error { return Call(free) })
	}
	r.finish()
	o.context.note(err)
	return r.tell(err)
}

// Return waits for the work on a closed object, and calls release, for memory that goes back to somebody else.
func (o *Object) Return(release func() error) error {
	mu.Lock()
	defer mu.Unlock()
	o.withdraw(false)
	if err := o.drain(); err != nil {
		return err
	}
	return unlocked(release)
}

// After is Free for a handle through which work reaches o, such as a texture.
func (o *Object) After(free func() error) error {
	handle := new(Object)
	handle.Init(o.context, o)
	mu.Lock()
	for _, p := range o.history.all(nil) {
		handle.history = append(handle.history, record{first: p})
	}
	mu.Unlock()
	return handle.Free(free)
}

// An OrderedFree queues the free of stream-ordered memory.
type OrderedFree interface {
	// FreeOn is given a stream on which nothing but the memory's own work comes first, if it can be helped.
	FreeOn(t *Timeline) error
}

// FreeInOrder frees a closed object at once if its work has finished, or is the last on one stream. Otherwise that
// happens when the work has finished, or, if only one stream has any, before that stream's next allocation.
func (o *Object) FreeInOrder(f OrderedFree) error {
	mu.Lock()
	o.withdraw(true)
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
		t.retirer = append(t.retirer, r)
	}
	points := o.history.all(nil)
	for _, p := range points {
		p.want()
	}
	o.context.chore(func() error {
		_ = waitAll(abandoned, points) // drain tells
		if t != nil {
			t.retirer = slices.DeleteFunc(t.retirer, func(other *retirement) bool { return other == r })
		}
		if r.taken {
			return nil
		}
		if err := o.drain(); err != nil {
			r.finish()
			return err
		}
		return r.freeOn(o.context.idle)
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

func (r *retirement) freeOn(t *Timeline) error {
	r.taken = true
	r.stop()
	defer r.finish()
	return unlocked(func() error { return r.ordered.FreeOn(t) })
}

// BeforeAllocation queues the frees that wait for this stream alone, so that it can have their memory again.
// The caller holds the stream.
func (t *Timeline) BeforeAllocation() {
	mu.Lock()
	defer mu.Unlock()
	for len(t.retirer) > 0 {
		r := t.retirer[0]
		t.retirer = t.retirer[1:]
		c := r.object.context
		c.chores++ // it may be of another opening, which the stream does not keep
		c.tell(r.freeOn(t))
		c.chores--
		choreDone.raise()
	}
}
