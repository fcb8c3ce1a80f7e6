package core

import (
	"context"
	"slices"

	"github.com/cudagen/cudagen/bindings/cu"
)

const (
	// The driver blocks a thread once a stream holds 1,021 tasks. Goroutines wait in Go just short of that.
	maxLoad = 1016
	// MaxExtra is the limit of [Work.Extra].
	MaxExtra = maxLoad / 2
	// A stream that is known to hold fewer than lightLoad has room, even if each was several driver calls.
	lightLoad = 16
	// Work of more driver calls than this takes too long for a caller with a deadline to make them.
	maxHurriedExtra = 128
	// A stream that nobody waits for is asked after every tidyEvery pieces of work, so that its marks and histories stay short.
	tidyEvery = 256
)

var errIsolated = Refusal(cu.ErrStreamCaptureIsolation,
	"a stream that is being captured can follow only the streams of its own capture; use an event")

// claim takes the turn and commits the work. It makes no driver call, and if it fails nothing has happened.
func (w *Work) claim(ctx context.Context) error {
	t := w.Timeline
	for {
		if err := t.turn.enter(ctx); err != nil {
			return err
		}
		if err := w.check(); err != nil {
			t.leaveTurn()
			return err
		}
		quiet, open := w.obstacles()
		if !quiet && open == nil {
			w.commit()
			return nil
		}
		t.leaveTurn()
		var err error
		switch {
		case quiet:
			err = t.domain.resumed.wait(ctx)
		case w.Impatient:
			err = ErrBusy
		default:
			err = open.await(ctx)
		}
		if err != nil {
			return err
		}
	}
}

// check stands in for a hold. A free takes mu after its Close, so it sees all work that was committed while this passed.
func (w *Work) check() error {
	if t := w.Timeline; !w.held {
		if err := t.ref.Err(); err != nil {
			return err
		}
	}
	if other := w.follow; other != nil && other.capture != w.Timeline.capture {
		if w.Timeline.capture == nil {
			return ErrCapturing
		}
		return errIsolated
	}
	if w.Retained {
		return nil
	}
	for _, u := range w.uses() {
		if err := u.View.Ref.Err(); err != nil {
			return err
		}
	}
	return nil
}

// obstacles returns what the work must wait for before it can be committed: frees that need the domain idle, or an open work.
func (w *Work) obstacles() (quiet bool, open *Open) {
	t := w.Timeline
	if t.capture != nil {
		return false, nil
	}
	return t.domain.quiet && w.Kind != Instant, openObstacle(w.uses())
}

func (w *Work) commit() {
	t := w.Timeline
	e := entry{ordered: true, after: t.after[:0]}
	if w.follow != nil && w.follow != t {
		e.after = append(e.after, w.follow.now())
	}
	if w.shadow.timeline != nil && w.shadow.timeline != t {
		e.after = append(e.after, w.shadow)
	}
	t.queued++
	t.untidy += 1 + int(w.Extra)
	e.at = Point{t, t.queued}
	t.last.remember(w, t.queued)
	alarmed := false
	for _, u := range w.uses() {
		o := u.View.Object
		h := &o.history
		if t.capture != nil {
			h = t.capture.history(o)
		} else if len(o.opens) > 0 {
			e.after = o.openPoints(e.after, u, t)
			t.last.position = 0
		}
		h.add(&e, &u.View.Span, u.Mode)
		alarmed = alarmed || o.alarm != nil || len(o.spoils) > 0
	}
	if alarmed && t.capture == nil {
		w.watchAlarms()
	}
	for _, p := range e.after {
		p.want()
	}
	w.at, t.after, t.flying, t.latest = e.at, e.after, t.queued, t.queued

	t.loose -= e.retaken
	w.seal = t.wanted > t.marked || t.loose > 0 && w.Kind != Instant && w.Kind != Early
	if w.seal {
		t.loose = 0
	}
	t.loose += e.added
	if w.Kind != Instant {
		t.lasting = t.queued
	}
	if w.open != nil {
		w.open.attach(w.uses())
	}
}

// cannotBlock reports whether the committed work has nothing to wait for on its way to the driver, or in it.
func (t *Timeline) cannotBlock() bool {
	light := t.load-t.doneLoad < lightLoad || t == t.domain.transfer // that one has a few chunks for each lane at most
	return len(t.after) == 0 && light && !t.isShared() && t.finished >= t.uncounted
}

// lacksRoom reports whether the driver's queue may be too full for the work.
func (w *Work) lacksRoom() bool {
	return w.Timeline.load-w.Timeline.doneLoad+uint64(w.Extra) >= maxLoad
}

// prepare enters the driver and makes the calls that come before the work's own. If it fails, it ends the work.
func (w *Work) prepare() error {
	t := w.Timeline
	if !w.hurried {
		_ = brief.enter(forever)
	}
	if w.seal || len(t.after)+len(t.unsent) > 0 || t.untidy >= tidyEvery || w.lacksRoom() {
		if err := w.prepareSlowly(); err != nil {
			w.restore()
			_ = w.end(nil) // the error may be another domain's
			return err
		}
	}
	if w.Kind <= Early && t.capture == nil {
		t.load += 1 + uint64(w.Extra)
	}
	if w.MayStall {
		w.stalling = true
		beginStall()
	}
	return nil
}

func (w *Work) prepareSlowly() error {
	t := w.Timeline
	t.domain.report(t.send())
	tidy := t.untidy >= tidyEvery && t.capture == nil
	full := w.lacksRoom() && w.Kind <= Early
	// Others may ask for the old end of the stream at any time, so work that is going to wait leaves a mark there.
	if w.seal || tidy || full || len(t.after) > 0 {
		if err := t.seal(); err != nil {
			return err
		}
	}
	if tidy {
		m := t.firstMark(t.tidied)
		t.untidy, t.tidied = 0, t.marked
		if m != nil {
			_ = t.ask(m, cu.In.EventQuery) // the work itself meets a fault, and nothing else matters
		}
	}
	for full && w.lacksRoom() {
		oldest := Point{t, t.finished + 1}
		if err := t.outside(func() error { return oldest.wait(forever) }); err != nil {
			return err
		}
	}
	for _, p := range latestOfEach(t.after) {
		if err := t.follow(p); err != nil {
			return err
		}
	}
	return nil
}

// outside gives up the way into the driver for a wait. Hurried work never gets here.
func (t *Timeline) outside(wait func() error) error {
	brief.leave()
	t.stuck = true
	t.changed.raise()
	err := wait()
	t.stuck = false
	_ = brief.enter(forever)
	return err
}

// latestOfEach returns the last of the points on each timeline.
func latestOfEach(points []Point) []Point {
	if len(points) < 2 {
		return points
	}
	if len(points) <= 8 { // spare a launch the map
		n := 0
		for _, p := range points {
			i := slices.IndexFunc(points[:n], func(q Point) bool { return q.timeline == p.timeline })
			if i < 0 {
				points[n] = p
				n++
			} else {
				points[i].position = max(points[i].position, p.position)
			}
		}
		return points[:n]
	}
	latest := make(map[*Timeline]uint64, len(points))
	for _, p := range points {
		latest[p.timeline] = max(latest[p.timeline], p.position)
	}
	each := make([]Point, 0, len(latest))
	for t, position := range latest {
		each = append(each, Point{t, position})
	}
	return each
}

// follow makes the stream wait for a point of another.
func (t *Timeline) follow(p Point) error {
	other := p.timeline
	m, err := p.mark()
	for m == nil && err == nil && !p.reached() {
		_ = t.outside(func() error { return other.changed.wait(forever) })
		m, err = p.mark()
	}
	if m != nil && t.capture == nil {
		// Once the point is known to be reached, later work need not look at it again.
		if err = other.ask(m, cu.In.EventQuery); err == nil {
			m, err = p.mark()
		}
	}
	if m == nil || err != nil {
		return err
	}
	err = other.withEvent(m, func(event cu.Event) error { return t.domain.in.StreamWaitEvent(t.raw, event, 0) })
	if err == nil && t.capture == nil {
		t.flights.follow(t.flying, p)
	}
	return t.domain.note(err)
}

// restore puts back the uses that the work was to stand for, as it may not have been queued behind them.
func (w *Work) restore() {
	t := w.Timeline
	t.last.position = 0
	for _, u := range w.uses() {
		if u.Mode != Write || t.capture != nil {
			continue
		}
		for _, p := range t.after {
			h := &u.View.Object.history
			*h = append(*h, record{span: u.View.Span, mode: Write, first: p})
		}
	}
}

// end returns err, with what is known of a fault.
func (w *Work) end(err error) error {
	t := w.Timeline
	if label := t.flights.issuing; label != nil {
		t.flights.issuing = nil
		if err == nil || ranAndFaulted(err) {
			t.flights.add(label, t.flying)
		}
	}
	t.flying = 0
	if w.stalling {
		endStall()
	}
	if len(t.after) > 0 {
		clear(t.after)
		t.after = t.after[:0]
	}
	if err != nil {
		err = t.domain.note(err)
	}
	// Work that we do not see may come next. Without the mark, the first who needs it tries again.
	if t.exposed.Load() && t.capture == nil {
		_ = t.seal()
	}
	if w.hurried {
		calm()
	} else {
		brief.leave()
	}
	t.leaveTurn()
	return err
}

// note gives uses a position behind all that the driver has been given, and orders them after nothing.
func (t *Timeline) note(uses ...Use) Point {
	t.queued++
	t.latest = t.queued
	e := entry{at: Point{t, t.queued}}
	for _, u := range uses {
		h := &u.View.Object.history
		if t.capture != nil {
			h = t.capture.history(u.View.Object)
		}
		h.add(&e, &u.View.Span, u.Mode)
	}
	t.loose += e.added
	return e.at
}

// markNow waits for the turn and records the mark of p, for an exposed stream.
func (p Point) markNow() {
	t := p.timeline
	if !t.exposed.Load() || t.capture != nil {
		return
	}
	p.want()
	_ = t.turn.enter(forever)
	_ = briefly(t.seal) // as in Work.end
	t.leaveTurn()
}

// Born says that the memory of v exists from this place of the stream on. The caller holds the stream.
func (t *Timeline) Born(v *View) {
	mu.Lock()
	defer mu.Unlock()
	if t.capture != nil {
		return
	}
	v.Object.home = t
	t.note(Use{v, birth}).markNow()
}
