package core

import (
	"cmp"
	"slices"

	"github.com/cudagen/cudagen/bindings/cu"
)

// A mark is an event behind a position of a timeline. Its event is recorded again only when the mark has been reached
// and nobody has it pinned.
type mark struct {
	event    cu.Event
	position uint64
	load     uint64
	pins     int
	reached  bool
}

// A Point is a position on a timeline. The zero Point has been reached.
type Point struct {
	timeline *Timeline
	position uint64
}

func (p Point) reached() bool { return p.timeline == nil || p.position <= p.timeline.finished }

// want has the next holder of the turn record a mark before its own work.
func (p Point) want() {
	if t := p.timeline; t != nil {
		t.wanted = max(t.wanted, p.position)
	}
}

// seal records a mark behind all that the driver has been given. The caller has the turn, and a way into the driver.
func (t *Timeline) seal() error {
	position, load := t.queued, t.load
	if t.flying != 0 {
		position = t.flying - 1
	}
	if position <= t.marked {
		return nil
	}
	// A synchronize after the mark must cover the frees before it.
	t.domain.report(t.send())
	m := t.takeMark()
	fresh := m.event == 0
	err := unlocked(func() error { return t.record(m) })
	if fresh && m.event != 0 {
		t.keepMark(m)
	}
	if err != nil {
		err = t.domain.note(err)
		t.spareMark(m)
		t.wanted = t.marked
		return err
	}
	m.position, m.load, m.reached = position, load, false
	t.marks, t.marked = append(t.marks, m), position
	if position == t.queued {
		t.loose = 0
	}
	t.changed.raise()
	return nil
}

// record is called without mu.
func (t *Timeline) record(m *mark) error {
	in := t.domain.in
	if t.capture == nil && t.exposed.Load() {
		// The event would become part of its owner's graph.
		if capturing, err := t.askCapturing(); capturing || err != nil {
			return cmp.Or(err, ErrCapturing)
		}
	}
	if m.event == 0 {
		if err := in.EventCreate(&m.event, uint32(cu.EventDisableTiming)); err != nil {
			return err
		}
	}
	return in.EventRecord(m.event, t.raw)
}

// An event that was recorded in a capture is of no use outside it, so a capture has its own.
func (t *Timeline) takeMark() *mark {
	d := t.domain
	if t.capture != nil {
		return new(mark)
	}
	if len(d.spare) == 0 {
		batch := new([32]mark) // so that a launch hardly ever allocates, even while its stream's queue grows
		for i := range batch {
			d.spare = append(d.spare, &batch[i])
		}
	}
	n := len(d.spare)
	m := d.spare[n-1]
	d.spare = d.spare[:n-1]
	return m
}

func (t *Timeline) keepMark(m *mark) {
	if t.capture != nil {
		t.capture.events = append(t.capture.events, m.event)
	} else {
		t.domain.marks = append(t.domain.marks, m)
	}
}

func (t *Timeline) spareMark(m *mark) {
	if t.capture == nil {
		t.domain.spare = append(t.domain.spare, m)
	}
}

// firstMark returns the oldest unreached mark at or after a position, or nil.
func (t *Timeline) firstMark(position uint64) *mark {
	i, _ := slices.BinarySearchFunc(t.marks, position, func(m *mark, at uint64) int { return cmp.Compare(m.position, at) })
	if i == len(t.marks) {
		return nil
	}
	return t.marks[i]
}

// mark returns the mark that stands for p, and records it if it can. It never waits for the turn: it returns nil if
// another goroutine has that, or if p has been reached. The caller has a way into the driver.
func (p Point) mark() (*mark, error) {
	if p.timeline == nil {
		return nil, nil
	}
	t := p.timeline
	if t.domain.fault != nil || p.reached() {
		return nil, t.domain.fault
	}
	if p.position > t.marked {
		p.want()
		if !t.turn.try() {
			return nil, nil
		}
		err := errUnmarked
		if !t.retired {
			err = t.seal()
		}
		t.leaveTurn()
		if err != nil || p.reached() {
			return nil, err
		}
	}
	return t.firstMark(p.position), nil
}

// withEvent runs f on a mark's event, without mu.
func (t *Timeline) withEvent(m *mark, f func(event cu.Event) error) error {
	d := t.domain
	m.pins++
	d.pinned++
	err := unlocked(func() error { return f(m.event) })
	m.pins--
	if m.pins == 0 && m.reached {
		t.spareMark(m)
	}
	d.pinned--
	d.unpinned.raise()
	return err
}

// ask learns through query whether a mark has been reached.
func (t *Timeline) ask(m *mark, query func(in cu.In, event cu.Event) error) error {
	d, position, load := t.domain, m.position, m.load
	synchronize := t.synchronize || d.prints.Load() || t.exposed.Load()
	done, err := ready(t.withEvent(m, func(event cu.Event) error {
		err := query(d.in, event)
		if err == nil && synchronize {
			err = d.in.EventSynchronize(event) // it returns at once
		}
		return err
	}))
	err = d.note(err)
	if done && position > t.finished {
		t.finish(position, load)
		t.synchronize = t.synchronize && (!synchronize || position < t.queued)
	}
	return err
}

func (t *Timeline) finish(position, load uint64) {
	t.finished, t.doneLoad = position, load
	t.flights.land(position)
	if position == t.queued {
		t.untidy = 0
	}
	n := 0
	for ; n < len(t.marks) && t.marks[n].position <= position; n++ {
		m := t.marks[n]
		m.reached = true
		if m.pins == 0 {
			t.spareMark(m)
		}
	}
	t.marks = slices.Delete(t.marks, 0, n)
	if len(t.listeners) > 0 {
		t.hearAlarms()
	}
	t.wake(nil)
}

// look asks the driver once whether p has been reached. The caller has a way into the driver.
func (p Point) look() error {
	m, err := p.mark()
	if m == nil {
		return err
	}
	return p.timeline.ask(m, cu.In.EventQuery)
}
