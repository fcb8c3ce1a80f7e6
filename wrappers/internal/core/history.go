package core

import (
	"maps"
	"math"
)

// A Mode is how work uses an object.
type Mode uint8

// The modes.
const (
	Read      Mode = iota
	Write          // refused for a read-only view
	MayWrite       // Write, or Read for a read-only view; it is never recorded
	Unordered      // it only keeps the object alive
	Execute        // a kernel runs in its module, and may read or write the variables there
	birth          // a stream-ordered allocation
)

// conflicts has, for each mode, the set of the earlier modes that it must come after.
var conflicts = [...]uint8{
	Read:      1<<birth | 1<<Write | 1<<Execute,
	Write:     1<<birth | 1<<Write | 1<<Execute | 1<<Read,
	Unordered: 1 << birth,
	Execute:   1<<birth | 1<<Write | 1<<Read,
	birth:     0,
}

func (m Mode) follows(earlier Mode) bool { return conflicts[m]&(1<<earlier) != 0 }

// A Span is a range of addresses. With a Pitch, it has only the first Width bytes of every Pitch.
type Span struct {
	Lo, Hi       uint64
	Pitch, Width uint32
}

// Everything is the span of an object that has no parts.
var Everything = Span{Hi: math.MaxUint64}

func (s *Span) overlaps(other *Span) bool {
	if s.Lo >= other.Hi || other.Lo >= s.Hi {
		return false
	}
	if s.Pitch == 0 || s.Pitch != other.Pitch {
		return true
	}
	pitch := uint64(s.Pitch)
	column := (other.Lo%pitch + pitch - s.Lo%pitch) % pitch
	return column < uint64(s.Width) || column+uint64(other.Width) > pitch
}

func (s *Span) covers(other *Span) bool { return s.Pitch == 0 && s.Lo <= other.Lo && other.Hi <= s.Hi }

// A record is the last use of one span in one mode, on each timeline. Most have only one.
type record struct {
	span    Span
	mode    Mode
	sweepAt uint32 // the size of others at which its finished uses go
	first   Point
	others  map[*Timeline]uint64 // never has first's timeline
}

// unfinished adds the record's points to list, but for that on except, and forgets those that have been reached.
func (r *record) unfinished(list []Point, except *Timeline) []Point {
	if r.first.timeline != except && !r.first.reached() {
		list = append(list, r.first)
	}
	if r.others == nil {
		return list
	}
	r.sweep()
	for t, position := range r.others {
		if t != except {
			list = append(list, Point{t, position})
		}
	}
	return list
}

func (r *record) sweep() {
	maps.DeleteFunc(r.others, func(t *Timeline, position uint64) bool { return position <= t.finished })
	r.sweepAt = uint32(2*len(r.others) + 32)
	if len(r.others) == 0 {
		r.others = nil
	}
}

// take removes the use on t, and returns its position or 0.
func (r *record) take(t *Timeline) (position uint64) {
	if r.first.timeline == t {
		position, r.first = r.first.position, Point{}
	} else if r.others != nil {
		position = r.others[t]
		delete(r.others, t)
	}
	return position
}

// put adds a use on a timeline that has none here.
func (r *record) put(p Point) {
	if r.first.reached() {
		r.first = p
		return
	}
	if len(r.others) > int(r.sweepAt) {
		r.sweep()
	}
	if r.others == nil {
		r.others = map[*Timeline]uint64{}
	}
	r.others[p.timeline] = p.position
}

// A history is an object's uses that may be unfinished. A use leaves it early only for a later one that comes after it,
// and that everything which conflicts with the first conflicts with too.
type history []record

// An entry is a piece of work on its way into histories.
type entry struct {
	at Point
	// ordered says that the work will wait for after, and so stands for the uses that it covers on other timelines.
	ordered bool
	after   []Point
	added   int // uses at the new point
	retaken int // loose uses of its own timeline that it has replaced
}

func (h *history) add(e *entry, span *Span, mode Mode) {
	t, found := e.at.timeline, false
	for i := len(*h) - 1; i >= 0; i-- {
		r := &(*h)[i]
		same := r.mode == mode && r.span == *span
		if same && !mode.follows(mode) && r.others[t] != 0 { // one of many streams that read it
			e.replace(r.others[t])
			r.others[t], found = e.at.position, true
			continue
		}
		if same || r.span.overlaps(span) {
			follows := e.ordered && mode.follows(r.mode)
			if follows {
				e.after = r.unfinished(e.after, t)
			}
			if same || mode == Write && r.mode != birth && span.covers(&r.span) {
				e.replace(r.take(t))
				if follows {
					r.first, r.others = Point{}, nil
				}
			}
		}
		if same {
			r.put(e.at)
			found = true
		} else if r.first.reached() && len(r.others) == 0 {
			last := len(*h) - 1
			*r, (*h)[last] = (*h)[last], record{}
			*h = (*h)[:last]
		}
	}
	if !found {
		*h = append(*h, record{span: *span, mode: mode, first: e.at})
		if n := len(*h); n >= maxRecords && n&(n-1) == 0 {
			h.fold()
		}
	}
	e.added++
}

// Each use is compared with every record, so beyond maxRecords a history trades exactness for time.
const maxRecords = 2048

// fold makes the uses of each timeline in each mode one that spans them.
func (h *history) fold() {
	type key struct {
		timeline *Timeline
		mode     Mode
	}
	places, folded := map[key]int{}, history{}
	for _, r := range *h {
		k := key{r.first.timeline, r.mode}
		i, seen := places[k]
		switch {
		case r.others != nil:
			folded = append(folded, r)
		case !seen:
			places[k] = len(folded)
			folded = append(folded, r)
		default:
			into := &folded[i]
			into.span = Span{Lo: min(into.span.Lo, r.span.Lo), Hi: max(into.span.Hi, r.span.Hi)}
			into.first.position = max(into.first.position, r.first.position)
		}
	}
	*h = folded
}

func (e *entry) replace(position uint64) {
	switch {
	case position == e.at.position:
		e.added--
	case position > e.at.timeline.marked:
		e.retaken++
	}
}

// points returns the unfinished uses that keep says yes to.
func (h history) points(list []Point, keep func(r *record) bool) []Point {
	for i := range h {
		if keep(&h[i]) {
			list = h[i].unfinished(list, nil)
		}
	}
	return list
}

func (h history) all(list []Point) []Point { return h.points(list, func(*record) bool { return true }) }
