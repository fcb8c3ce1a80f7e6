package core

import (
	"cmp"
	"sync/atomic"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/owner"
)

// A Capture collects what the work of one graph uses. That work is ordered like any other, but only against the rest of
// the capture: its marks become the graph's edges, and are never reached.
type Capture struct {
	context   *Context
	uses      []Use // each with a reference
	kept      map[Use]struct{}
	kernels   map[*Label]*View
	histories map[*Object]*history
	events    []cu.Event
	shadows   map[*Event]Point // where in the capture each event was last recorded
}

// NewCapture starts a capture. The caller keeps c alive until End.
func NewCapture(c *Context) *Capture {
	return &Capture{
		context: c, kept: map[Use]struct{}{}, kernels: map[*Label]*View{},
		histories: map[*Object]*history{}, shadows: map[*Event]Point{},
	}
}

// NewTimeline starts the timeline of a stream of the capture.
func (c *Capture) NewTimeline(raw cu.Stream, ref *owner.Ref) *Timeline {
	t := newTimeline(c.context.Domain, raw, ref, new(atomic.Bool))
	t.context, t.capture = c.context, c
	return t
}

// history returns an object's uses within the capture.
func (c *Capture) history(o *Object) *history {
	if c.histories[o] == nil {
		c.histories[o] = new(history)
	}
	return c.histories[o]
}

// Keep takes a reference on each of the uses of w. It is called without mu.
func (c *Capture) Keep(w *Work) error {
	if t := w.Timeline; t != nil && !w.held {
		// The capture does not end while one of its streams is held.
		if _, err := t.Hold(); err != nil {
			return err
		}
		defer t.ref.Release()
	}
	uses := w.uses()
	if err := hold(uses, w.Retained); err != nil {
		return err
	}
	defer release(uses)
	mu.Lock()
	defer mu.Unlock()
	for _, u := range uses {
		if u.Mode == Execute && w.Label != nil {
			u.View = c.kernelView(u.View, w.Label)
		}
		if _, ok := c.kept[u]; !ok {
			u.View.Ref.Retain()
			c.kept[u] = struct{}{}
			c.uses = append(c.uses, u)
		}
	}
	return nil
}

// kernelView returns a view of a module's code that names one kernel. So the name goes wherever the graph's uses do.
func (c *Capture) kernelView(code *View, kernel *Label) *View {
	if c.kernels[kernel] == nil {
		v := &View{Kernel: kernel}
		v.Bind(code.Object, code.Ref, code.Value)
		v.Whole = code.Whole
		c.kernels[kernel] = v
	}
	return c.kernels[kernel]
}

// KeepEvent keeps an event that is held for as long as the graph needs it.
func (c *Capture) KeepEvent(e *Event) {
	mu.Lock()
	e.place.inGraph = true
	mu.Unlock()
	e.Ref.Retain()
	c.KeepUntilDone(Unordered, e.Ref.Drop)
}

// KeepUntilDone calls release once no graph has the result, and the launches that did have finished.
// With the mode Write those launches take turns. The caller holds one of the capture's streams.
func (c *Capture) KeepUntilDone(mode Mode, release func() error) *Object {
	var part struct {
		Object
		ref  owner.Ref
		view View
	}
	part.Init(c.context, nil)
	part.ref.Open("part of a graph", c.context.Wrapper.Ref(), func() error { return part.Free(release) })
	part.view.Bind(&part.Object, &part.ref, 0)
	var w Work
	w.add(Use{&part.view, mode})
	_ = c.Keep(&w)       // it is open
	_ = part.ref.Close() // the graph has it
	return &part.Object
}

// Recorded notes the place of an event in the capture.
func (c *Capture) Recorded(e *Event, at Point) {
	mu.Lock()
	defer mu.Unlock()
	c.shadows[e] = at
	at.want()
}

// FollowEvent makes w come after the event's place in the capture, if it has one.
func (c *Capture) FollowEvent(w *Work, e *Event) bool {
	mu.Lock()
	defer mu.Unlock()
	w.shadow = c.shadows[e]
	return w.shadow.timeline != nil
}

// Quiesce waits for the last work on a stream of the capture that has been closed.
func (t *Timeline) Quiesce() {
	mu.Lock()
	defer mu.Unlock()
	_ = t.turn.enter(forever)
	t.leaveTurn()
}

// Join makes t come after another stream of its capture, though both may be closed.
func (t *Timeline) Join(other *Timeline) error {
	w := Work{Timeline: t, Kind: Pause, held: true, follow: other}
	return w.Do(func() error { return nil })
}

// End returns the references that were taken, once the driver's capture has ended.
func (c *Capture) End() (uses []Use, err error) {
	for _, e := range c.events {
		err = cmp.Or(err, Brief(func() error { return c.context.in.EventDestroy(e) }))
	}
	return c.uses, err
}
