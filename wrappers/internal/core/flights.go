package core

import "slices"

// The driver does not say which kernel has faulted, so each timeline remembers those that could have.
//
//  1. A kernel that the driver has accepted and that is not known to have finished is in recent, or is being issued,
//     or is at or before forgotten.
//  2. All work up to over has finished. That is known from a mark, from a user's event, or from the end of another
//     stream's work that came after it. Knowledge may be dropped, but is never guessed.
//  3. Only the error of a fault reads this. Order and lifetime rest on finished alone.
//
// A launch has mu anyway, and all of it has a fixed size. So it costs no lock and no allocation.

const (
	maxFlights = 16
	maxLeads   = 8
)

// A Label names the kernels that one piece of work runs. It never changes.
// It refers to nothing else, as a timeline may keep it long after the module or the graph has gone.
type Label struct {
	Kernels []string // empty if they are not known
}

// A flight is the last launch with a label.
type flight struct {
	label    *Label
	position uint64
}

// A lead says that the work at a position starts only once another stream has reached a point.
type lead struct {
	position uint64
	after    Point
}

type flights struct {
	issuing   *Label             // of the flying work
	recent    [maxFlights]flight // each label once, the latest first
	forgotten uint64             // the position of the last that fell off recent
	over      uint64
	leading   int
	leads     [maxLeads]lead // the oldest first
}

// add notes a launch that the driver has accepted.
func (f *flights) add(label *Label, position uint64) {
	if f.recent[0].label != label {
		f.bringForward(label)
	}
	f.recent[0].position = position
}

func (f *flights) bringForward(label *Label) {
	moved := flight{label: label}
	for i := range f.recent {
		f.recent[i], moved = moved, f.recent[i]
		if moved.label == label || moved.label == nil {
			return
		}
	}
	f.forgotten = moved.position
}

// follow notes that the stream has been made to wait for a point, ahead of the work at position.
func (f *flights) follow(position uint64, after Point) {
	if f.leading == maxLeads {
		f.takeLead()
	}
	f.leads[f.leading] = lead{position, after}
	f.leading++
}

func (f *flights) takeLead() lead {
	oldest := f.leads[0]
	f.leading = len(slices.Delete(f.leads[:f.leading], 0, 1))
	return oldest
}

// land notes that the work up to a position has finished, and so has all that it came after.
func (f *flights) land(position uint64) {
	f.over = max(f.over, position)
	for f.leading > 0 && f.leads[0].position <= position {
		p := f.takeLead().after
		p.timeline.flights.land(p.position)
	}
}

// suspects are the kernels that were not known to have finished at a fault.
type suspects struct {
	kernels []string
	others  bool // there may be more, whose names are not known
}

func (s *suspects) addLabel(label *Label) {
	s.kernels = append(s.kernels, label.Kernels...)
	s.others = s.others || len(label.Kernels) == 0
}

func (s *suspects) addStream(t *Timeline) {
	f := &t.flights
	for _, launch := range f.recent {
		if launch.position > f.over {
			s.addLabel(launch.label)
		}
	}
	if f.issuing != nil { // it may be running before its call has returned
		s.addLabel(f.issuing)
	}
	s.others = s.others || max(f.forgotten, t.uncounted) > f.over || t.isShared()
}
