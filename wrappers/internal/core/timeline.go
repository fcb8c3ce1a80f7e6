package core

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/owner"
)

// A Timeline numbers a stream's work from 1, and knows how far that has come. It outlives the raw stream.
// Always finished ≤ marked ≤ queued.
type Timeline struct {
	domain  *Domain
	context *Context // nil for the domain's own
	capture *Capture // nil unless the work goes into a graph
	raw     cu.Stream
	ref     *owner.Ref
	exposed *atomic.Bool // others have the raw stream, and may queue work on it or capture it

	queued   uint64 // the last position that was given out
	flying   uint64 // the one whose driver calls are under way, or 0
	latest   uint64 // the last that an object may refer to
	lasting  uint64 // the last that takes the GPU time
	marked   uint64
	wanted   uint64 // somebody needs a mark at or after it
	finished uint64
	loose    int // uses after the last mark

	load, doneLoad uint64 // entries of the driver's queue, all and finished
	uncounted      uint64 // the last position before which a user's code may have queued any amount
	lent           int    // users' functions that have the stream now
	sealer         bool   // a goroutine is on its way to record a mark
	untidy         int    // pieces of work since it last looked for finished ones
	tidied         uint64 // the mark that it left then
	last           lastWork

	turn    gate
	after   []Point // what the flying work depends on
	marks   []*mark // not yet reached, oldest first
	changed signal  // there is a new mark, or the turn has moved
	waiters []*waiter

	synchronize bool // the next mark that is reached must be synchronized with
	retired     bool
	abandoned   bool      // it is in its context's backlog
	failure     error     // of a callback
	notices     []*notice // that no wait on it has returned
	listeners   []listener

	unsent  []unsentFree
	sending bool                     // one of those is in the driver
	sender  bool                     // a goroutine is on its way to send them
	stashes bool                     // it is in stashing
	stuck   bool                     // the holder of the turn waits for the GPU or for another stream
	retirer map[*retirement]struct{} // frees that wait for this stream alone

	flights flights
	seen    sighting // by Done
}

func newTimeline(d *Domain, raw cu.Stream, ref *owner.Ref, exposed *atomic.Bool) *Timeline {
	return &Timeline{domain: d, raw: raw, ref: ref, exposed: exposed, turn: gate{width: 1}}
}

// NewTimeline starts the timeline of a stream, which takes work for as long as ref is open.
func (c *Context) NewTimeline(raw cu.Stream, ref *owner.Ref, exposed *atomic.Bool) *Timeline {
	t := newTimeline(c.Domain, raw, ref, exposed)
	t.context = c
	mu.Lock()
	defer mu.Unlock()
	c.streams[t] = struct{}{}
	c.timelines[t] = struct{}{}
	return t
}

// Check fails if the stream is nil or closed.
func (t *Timeline) Check() error {
	if t == nil {
		return owner.Nil("stream")
	}
	return t.ref.Err()
}

// Hold keeps the raw stream and its context until the result is released.
func (t *Timeline) Hold() (*owner.Ref, error) {
	if t == nil {
		return nil, owner.Nil("stream")
	}
	return t.ref, t.ref.Hold()
}

// Context returns the context that the stream was made in.
func (t *Timeline) Context() *Context { return t.context }

// Domain returns the stream's domain.
func (t *Timeline) Domain() *Domain { return t.domain }

// Raw returns the stream.
func (t *Timeline) Raw() cu.Stream { return t.raw }

// Capture returns the capture of ours that the stream belongs to, or nil.
func (t *Timeline) Capture() *Capture { return t.capture }

// Capturing reports whether the stream's work goes into a graph, ours or its owner's.
func (t *Timeline) Capturing(ctx context.Context) (capturing bool, err error) {
	if t.capture != nil || !t.exposed.Load() {
		return t.capture != nil, nil
	}
	if ctx.Done() != nil {
		return t.askCapturingWithin(ctx)
	}
	if !t.ref.RetainIfAlive() {
		return false, t.Check()
	}
	defer t.ref.Release()
	err = Brief(func() error {
		capturing, err = t.askCapturing()
		return err
	})
	return capturing, err
}

// askCapturingWithin takes mu. It keeps the stream by its turn, which the Close of a borrowed one waits for.
func (t *Timeline) askCapturingWithin(ctx context.Context) (bool, error) {
	mu.Lock()
	err := t.turn.enter(ctx)
	if err == nil && t.retired {
		t.leaveTurn()
		err = t.Check()
	}
	mu.Unlock()
	if err != nil {
		return false, err
	}
	return Ask(ctx, func() (bool, error) {
		capturing, err := t.askCapturing()
		mu.Lock()
		defer mu.Unlock()
		t.leaveTurn()
		return capturing, err
	})
}

// askCapturing is called without mu.
func (t *Timeline) askCapturing() (bool, error) {
	var status cu.StreamCaptureStatus
	err := t.domain.in.StreamIsCapturing(t.raw, &status)
	return status != cu.StreamCaptureStatusNone, err
}

func (t *Timeline) leaveTurn() {
	t.turn.leave()
	t.changed.raise()
}

// isShared reports whether others may be queueing work on the stream, unseen.
func (t *Timeline) isShared() bool { return t.lent > 0 || t.exposed.Load() }

// now returns the end of the work so far. On a stream that others can reach that is a new position, for the work that we did not see.
func (t *Timeline) now() Point {
	if t.capture != nil || t.isShared() && !t.retired {
		t.queued++
	}
	return Point{t, t.queued}
}

// end returns the end of the work that we know of.
func (t *Timeline) end() Point { return Point{t, max(t.latest, t.marked)} }

// Wait waits for the work so far, and then returns, once, the failure of a callback or what an alarm said.
func (t *Timeline) Wait(ctx context.Context) error {
	mu.Lock()
	defer mu.Unlock()
	if t.capture != nil {
		return ErrCapturing
	}
	vigil := t.domain.Vigil()
	if err := vigil.confirm(ctx, t.now().wait(ctx)); err != nil {
		return err
	}
	return t.takeFailure()
}

// Now returns the end of the work so far.
func (t *Timeline) Now() Point {
	mu.Lock()
	defer mu.Unlock()
	p := t.now()
	p.want()
	return p
}

// Settle is Wait up to a point, and lets the pools give back what they have beyond their thresholds.
func (t *Timeline) Settle(ctx context.Context, p Point) error {
	mu.Lock()
	defer mu.Unlock()
	t.synchronize = t.synchronize || !p.reached()
	if err := t.domain.confirm(ctx, p.wait(ctx)); err != nil {
		return err
	}
	return t.takeFailure()
}

// Done reports whether the work so far has finished.
func (t *Timeline) Done() (bool, error) {
	mu.Lock()
	defer mu.Unlock()
	if t.capture != nil {
		return false, ErrCapturing
	}
	p := t.now()
	err := briefly(p.look)
	if p.reached() {
		t.seen.note(p)
	}
	return t.domain.confirmLook(t.seen, p.reached(), err)
}

func (t *Timeline) takeFailure() error {
	err := t.failure
	t.failure = nil
	if len(t.notices) > 0 {
		return errors.Join(err, t.tellStream())
	}
	return err
}

func (t *Timeline) fail(err error) {
	if t.retired {
		t.context.tell(err)
	} else {
		t.failure = cmp.Or(t.failure, err)
	}
}

// Close ends a stream whose ref has run out, and does not wait for its work. destroy is nil for a borrowed stream, which
// may be gone once Close returns; so that waits for any call on it. The free of parent, unless that is nil, comes after the
// stream's work.
func (t *Timeline) Close(destroy func() error, parent *Object) error {
	mu.Lock()
	defer mu.Unlock()
	c := t.context
	parent.addChild()
	finish := func() error {
		err := t.retire()
		if destroy != nil {
			err = cmp.Or(err, unlocked(destroy))
		}
		c.chore(func() error {
			defer parent.dropChild()
			defer c.backlog.remove(t)
			defer delete(c.streams, t)
			defer delete(c.timelines, t)
			return t.end().persist()
		})
		return cmp.Or(err, t.takeFailure())
	}
	switch {
	case destroy == nil:
		return t.inTurn(finish)
	case t.turn.inside == 0 && hurry():
		defer calm()
		t.turn.try()
		return finish()
	}
	c.chore(func() error { return t.inTurn(finish) })
	return t.takeFailure()
}

// inTurn runs f with a way into the driver and the turn, which f gives up.
func (t *Timeline) inTurn(f func() error) error {
	_ = t.turn.enter(forever)
	return briefly(f)
}

// retire leaves a last mark, and gives up the turn. From then on, nobody calls the driver on the stream.
func (t *Timeline) retire() error {
	defer t.leaveTurn()
	// This is the pools' last chance to learn of the stream's frees.
	t.synchronize = true
	t.queued++
	err := t.send()
	// Without the mark its memory could never be freed, so a failure gets a second try.
	for failures := 0; t.marked < t.queued && failures < 2; {
		if failed := t.seal(); failed != nil {
			failures++
			if !errors.Is(failed, ErrCapturing) {
				err = cmp.Or(err, failed)
			}
		}
	}
	t.retired = true
	return err
}
