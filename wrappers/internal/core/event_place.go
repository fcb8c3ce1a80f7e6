package core

// A place is where a user's event was last recorded, which tells what has finished once the event has been reached.
// at is the zero Point whenever the driver might have the event elsewhere.
type place struct {
	at        Point
	recording int  // calls that are under way
	contested bool // those have overlapped, so nobody knows which the driver took last
	inGraph   bool // a graph may record it at any time
}

func (e *Event) knownPlace() Point {
	if e.place.inGraph || e.Exposed.Load() {
		return Point{}
	}
	return e.place.at
}

// Record runs f, which records the event at a point. It is called between Start and End.
func (e *Event) Record(at Point, f func() error) error {
	mu.Lock()
	defer mu.Unlock()
	p := &e.place
	p.at, p.contested = Point{}, p.recording > 0
	p.recording++
	err := unlocked(f)
	p.recording--
	if err == nil && !p.contested {
		p.at = at
	}
	return err
}

// Lead runs f, which makes the work at a point wait for the event. It is called between Start and End.
func (e *Event) Lead(at Point, f func() error) error {
	mu.Lock()
	defer mu.Unlock()
	after, err := e.atPlace(f)
	if after.timeline != nil && at.timeline != nil {
		at.timeline.flights.follow(at.position, after)
	}
	return err
}

// atPlace runs f without mu. If f succeeds, it returns where the event was all the while, or else the zero Point.
func (e *Event) atPlace(f func() error) (Point, error) {
	before := e.knownPlace()
	err := unlocked(f)
	if err != nil || e.knownPlace() != before {
		return Point{}, err
	}
	return before, nil
}
