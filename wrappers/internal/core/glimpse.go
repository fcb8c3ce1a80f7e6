package core

import (
	"cmp"
	"context"
	"time"

	"github.com/cudagen/cudagen/bindings/cu"
)

// Glimpse is [Timeline.Wait] up to p, for work whose last act is to write a result to pinned memory, which arrived looks for.
// That is there a few microseconds before the driver knows that the work has finished. With a nil arrived it waits for p.
//
// A result proves that all earlier work on the stream is over, but p itself still counts as unfinished.
// So where a wait has more to do at the end of the work, such as asking alarms, this one takes no short cut.
func (t *Timeline) Glimpse(ctx context.Context, p Point, arrived func() bool) error {
	mu.Lock()
	defer mu.Unlock()
	var err error
	switch plain := arrived != nil && len(t.listeners) == 0 && !t.domain.prints.Load() && !t.exposed.Load(); {
	case plain && hurryToSpin():
		var seen bool
		seen, err = p.watchFor(ctx, arrived)
		calm()
		if err == nil && !seen && !p.reached() {
			err = p.park(ctx)
		}
	default:
		err = p.wait(ctx)
	}
	if err := t.domain.confirm(ctx, cmp.Or(err, t.domain.fault)); err != nil {
		return err
	}
	return t.takeFailure()
}

func (p Point) watchFor(ctx context.Context, arrived func() bool) (seen bool, err error) {
	t := p.timeline
	// While the launch is on its way there is time to leave a mark, and to learn of the one that the last glimpse left.
	if _, err := p.mark(); err != nil {
		return false, err
	}
	if len(t.marks) > 0 && t.marks[0].position < p.position {
		if err := t.ask(t.marks[0], cu.In.EventQuery); err != nil {
			return false, err
		}
	}
	limit := beginSpin()
	defer endSpin(limit)
	mu.Unlock()
	defer mu.Lock()
	for i, start := 1, time.Now(); !arrived(); i++ {
		if i%256 == 0 && (stalls.Load() > 0 || ctx.Err() != nil || time.Since(start) > limit) {
			return false, nil
		}
	}
	return true, nil
}
