package core

import (
	"context"
	"slices"
)

// An alarm is an object through which kernels tell of a mistake that only they can see, such as a bad index.
//
//  1. Each piece of work that uses an alarm leaves a listener on its stream, which asks the alarm when the work is known
//     to have finished. So the answer is there before any wait for that work returns.
//  2. Launches of one graph share an alarm, which cannot say whose mistake it was. So that none is missed, a mistake
//     counts for every launch that had been queued when it was seen.
//  3. A mistake becomes one notice for the stream and for the objects that the work wrote. The first wait on any of them
//     returns it, and no other does.
type alarm struct {
	ask     func() error
	uses    uint64
	err     error
	errUpTo uint64 // the last use that err counts for
}

type listener struct {
	alarm    *alarm
	use      uint64
	position uint64
	written  []*Object
}

type notice struct {
	error
	told bool
}

func (n *notice) Unwrap() error { return n.error }

// MakeAlarm has ask called after each piece of work that uses o from now on, unless the context has faulted.
// ask runs with the package's mutex, so it must be brief and call nothing here.
func (o *Object) MakeAlarm(ask func() error) {
	mu.Lock()
	defer mu.Unlock()
	o.alarm = &alarm{ask: ask}
}

// listen is for the work that has just been given its position.
func (t *Timeline) listen(a *alarm, uses []Use) {
	a.uses++
	l := listener{alarm: a, use: a.uses, position: t.queued}
	for _, u := range uses {
		if u.Mode == Write {
			l.written = append(l.written, u.View.Object)
		}
	}
	t.listeners = append(t.listeners, l)
}

func (t *Timeline) hearAlarms() {
	n := 0
	for ; n < len(t.listeners) && t.listeners[n].position <= t.finished; n++ {
		l := &t.listeners[n]
		if err := l.alarm.ask(); err != nil {
			l.alarm.err, l.alarm.errUpTo = err, l.alarm.uses
		}
		if l.use > l.alarm.errUpTo {
			continue
		}
		heard := &notice{error: l.alarm.err}
		t.fail(heard)
		for _, o := range l.written {
			if o.spoiled == nil || o.spoiled.told {
				o.spoiled = heard
			}
		}
	}
	t.listeners = slices.Delete(t.listeners, 0, n)
}

// untold returns err, unless it is a notice that a wait has returned.
func untold(err error) error {
	if n, ok := err.(*notice); ok && n.told { //nolint:errorlint // it is stored as it is
		return nil
	}
	return err
}

// tellOnce is untold for an error that is about to be returned.
func tellOnce(err error) error {
	n, ok := err.(*notice) //nolint:errorlint // it is stored as it is
	if !ok {
		return err
	}
	if n.told {
		return nil
	}
	n.told = true
	return n.error
}

func (o *Object) takeNotice() error {
	n := o.spoiled
	if n == nil {
		return nil
	}
	o.spoiled = nil
	return tellOnce(n)
}

// AwaitNotice is for a reader that has seen the result of the work on v, but has waited only on a stream of its own.
// It returns what an alarm said of that work. before is the result of [View.Writers] from before the read.
func (v *View) AwaitNotice(ctx context.Context, before []Point) error {
	if v.Object == nil {
		return nil
	}
	mu.Lock()
	defer mu.Unlock()
	if err := waitAll(ctx, before); err != nil {
		return err
	}
	return v.Object.takeNotice()
}

// Writers returns the unfinished work that writes v, on the streams that have alarms to ask.
func (v *View) Writers() []Point {
	if v == nil || v.Object == nil || v.Unordered {
		return nil
	}
	mu.Lock()
	defer mu.Unlock()
	points := v.Object.history.points(nil, func(r *record) bool { return r.mode == Write && r.span.overlaps(&v.Span) })
	return slices.DeleteFunc(points, func(p Point) bool { return len(p.timeline.listeners) == 0 })
}
