package core

import "slices"

// An alarm is an object through which kernels tell of a mistake that only they can see, such as a bad index.
//
//  1. Each piece of work that uses an alarm leaves a listener on its stream, which asks the alarm when the work is known
//     to have finished. So the answer is there before any wait for that work returns.
//  2. Launches of one graph share an alarm, which cannot say whose mistake it was. So that none is missed, a mistake
//     counts for every launch that had been queued when it was seen.
//  3. The answer goes into the work's notice, which says who is told.
type alarm struct {
	ask     func() error
	uses    uint64
	err     error
	errUpTo uint64 // the last use that err counts for
}

type listener struct {
	alarm   *alarm
	use     uint64
	notice  *notice
	written []*Object
}

// MakeAlarm has ask called after each piece of work that uses o from now on, unless the context has faulted.
// ask runs with the package's mutex, so it must be brief and call nothing here.
func (o *Object) MakeAlarm(ask func() error) {
	mu.Lock()
	defer mu.Unlock()
	o.alarm = &alarm{ask: ask}
}

// watchAlarms is for work that has just been given its position, and that uses an alarm or an object with notices.
func (w *Work) watchAlarms() {
	t, uses := w.Timeline, w.uses()
	for _, u := range uses {
		if u.Mode == Write && w.Label == nil && w.open == nil { // a kernel may build on what was there
			u.View.Object.dropNotices(func(s spoil) bool { return u.View.Span.Lo <= s.span.Lo && s.span.Hi <= u.View.Span.Hi })
		}
	}
	for _, u := range uses {
		if a := u.View.Object.alarm; a != nil {
			t.listen(a, uses)
		}
	}
}

func (t *Timeline) listen(a *alarm, uses []Use) {
	a.uses++
	l := listener{alarm: a, use: a.uses, notice: &notice{at: Point{t, t.queued}}}
	for _, u := range uses {
		if o := u.View.Object; u.Mode == Write {
			o.spoils = append(o.spoils, spoil{u.View.Span, l.notice})
			l.written = append(l.written, o)
		}
	}
	t.listeners = append(t.listeners, l)
}

func (t *Timeline) hearAlarms() {
	n := 0
	for ; n < len(t.listeners) && t.listeners[n].notice.at.reached(); n++ {
		l := &t.listeners[n]
		if err := l.alarm.ask(); err != nil {
			l.alarm.err, l.alarm.errUpTo = err, l.alarm.uses
		}
		if l.use <= l.alarm.errUpTo {
			l.notice.err = l.alarm.err
			t.keepNotice(l.notice)
			continue
		}
		for _, o := range l.written {
			o.dropNotices(func(s spoil) bool { return s.notice == l.notice })
		}
	}
	t.listeners = slices.Delete(t.listeners, 0, n)
}
