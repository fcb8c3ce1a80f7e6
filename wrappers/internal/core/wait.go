package core

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"time"

	"github.com/cudagen/cudagen/bindings/cu"
)

const (
	// spinTime covers a short kernel, for which parking would cost several times the work itself.
	spinTime = 100 * time.Microsecond
	// One goroutine at a time spins for longer. Waking from a park takes some 50 µs, a twentieth of this.
	loneSpinTime = time.Millisecond
	// copySpinTime covers the chunks that are ahead of a transfer's own. Parking for each would halve its speed.
	copySpinTime = 2 * time.Millisecond
	// maxSpinning leaves room in the driver for those who have work to queue.
	maxSpinning = 12
)

// Wait waits until p is reached, or its domain faults.
func (p Point) Wait(ctx context.Context) error {
	mu.Lock()
	defer mu.Unlock()
	return p.wait(ctx)
}

// Want says that somebody is going to wait for p, and not for what the stream is given next.
func (p Point) Want() {
	mu.Lock()
	defer mu.Unlock()
	p.want()
}

// Reached reports whether p is known to have been reached. It does not ask the driver.
func (p Point) Reached() bool {
	mu.Lock()
	defer mu.Unlock()
	return p.reached()
}

// Look is Reached, after asking the driver if that cannot be held up.
func (p Point) Look() bool {
	mu.Lock()
	defer mu.Unlock()
	if !p.reached() && hurry() {
		defer calm()
		_ = p.look() // a wait would report it
	}
	return p.reached()
}

func (p Point) wait(ctx context.Context) error {
	if p.timeline == nil {
		return nil
	}
	t := p.timeline
	if t.domain.fault != nil || p.reached() {
		return t.domain.fault
	}
	p.want()
	if hurryToSpin() {
		err := p.spin(ctx)
		calm()
		if err != nil || p.reached() {
			return cmp.Or(err, t.domain.fault)
		}
	}
	return cmp.Or(p.park(ctx), t.domain.fault)
}

func (p Point) spin(ctx context.Context) error {
	t := p.timeline
	limit := copySpinTime
	if t != t.domain.transfer {
		limit = beginSpin()
		defer endSpin(limit)
	}
	m, err := p.mark()
	// Whoever has the turn is most likely making one brief call.
	if m == nil && err == nil && !p.reached() && t.turn.spin(time.Now()) {
		t.leaveTurn()
		m, err = p.mark()
	}
	if m == nil {
		return err
	}
	return t.ask(m, func(in cu.In, event cu.Event) error { return spin(ctx, in, event, limit) })
}

var loneSpinner bool

// beginSpin returns how long the caller may spin, for endSpin. With one processor, that would keep all others waiting.
func beginSpin() time.Duration {
	if loneSpinner || hurried > 1 || runtime.GOMAXPROCS(0) == 1 {
		return spinTime
	}
	loneSpinner = true
	return loneSpinTime
}

func endSpin(limit time.Duration) { loneSpinner = loneSpinner && limit != loneSpinTime }

// hurryToSpin is hurry, unless as many goroutines are spinning as can run.
func hurryToSpin() bool {
	return (hurried == 0 || hurried < min(maxSpinning, runtime.GOMAXPROCS(0))) && hurry()
}

// spin queries an event for a short while, or until a section wants to open. It is called without mu.
func spin(ctx context.Context, in cu.In, event cu.Event, limit time.Duration) error {
	var start time.Time
	for i := 0; ; i++ {
		err := in.EventQuery(event)
		if done, failed := ready(err); done || failed != nil || stalls.Load() > 0 {
			return err
		}
		switch {
		case i%8 == 0 && ctx.Err() != nil:
			return ctx.Err()
		case i == 0:
			start = time.Now()
		case i%8 == 0 && time.Since(start) > limit:
			return err
		}
	}
}

// A waiter is all the goroutines that are parked for one position.
type waiter struct {
	position uint64
	parked   int
	woken    chan struct{}
	err      error
}

func (t *Timeline) findWaiter(position uint64) (int, bool) {
	return slices.BinarySearchFunc(t.waiters, position, func(w *waiter, at uint64) int { return cmp.Compare(w.position, at) })
}

// park leaves the asking to the poller.
func (p Point) park(ctx context.Context) error {
	t := p.timeline
	if t.domain.fault != nil {
		return t.domain.fault
	}
	i, found := t.findWaiter(p.position)
	if !found {
		t.waiters = slices.Insert(t.waiters, i, &waiter{position: p.position, woken: make(chan struct{})})
	}
	w := t.waiters[i]
	w.parked++
	t.domain.watch(t)
	if err := receive(ctx, w.woken); err != nil {
		w.parked--
		if w.parked == 0 {
			i, _ = t.findWaiter(p.position)
			t.waiters = slices.Delete(t.waiters, i, i+1)
		}
		return err
	}
	return w.err
}

// wake ends the waits that are over, and with an error all of them.
func (t *Timeline) wake(err error) {
	n := 0
	for ; n < len(t.waiters) && (err != nil || t.waiters[n].position <= t.finished); n++ {
		t.waiters[n].err = err
		close(t.waiters[n].woken)
	}
	clear(t.waiters[:n])
	t.waiters = t.waiters[n:]
}

// persist is wait for something that must not be freed early. It returns nil after a fault too, when no work is left.
func (p Point) persist() error {
	const tries = 3
	for failures := 0; ; {
		err := p.wait(forever)
		switch {
		case err == nil || IsFault(err):
			return nil
		case errors.Is(err, ErrCapturing): // until its owner ends the capture
			sleep(time.Millisecond)
		case failures == tries:
			return err
		default:
			failures++
		}
	}
}

// waitAll asks for every mark first, so that none lands behind work that is queued during the wait.
func waitAll(ctx context.Context, points []Point) error {
	for _, p := range points {
		p.want()
	}
	for _, p := range points {
		if err := p.wait(ctx); err != nil {
			return err
		}
	}
	return nil
}
