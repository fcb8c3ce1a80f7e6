package core

import (
	"cmp"
	"slices"

	"github.com/cudagen/cudagen/bindings/cu"
)

// An unsentFree is a free of pool memory that has its place at the end of a stream, but that the driver has not been told
// of. It is sent before the stream's next work or mark. Until then the stream's next allocation may take it back.
type unsentFree struct {
	address cu.Deviceptr
	size    int
	behind  uint64 // the position that it follows
	stash   *Stash // of its pool, or nil
}

const (
	maxStashed     = 8       // blocks on one stream
	maxStashedSize = 1 << 20 // above it, the driver's calls cost little beside the work on the block
)

// A Stash lets one pool's freed blocks be handed out again with no driver call. It is emptied before the pool is asked for
// memory or for its counts, so those are what they would have been.
type Stash struct{ closed bool }

// stashing is the timelines that may have unsent frees.
var stashing []*Timeline

// FreeAsync queues the free of pool memory without waiting. stash may be nil; with keep, the block may stay in it.
// The caller holds the stream.
func (t *Timeline) FreeAsync(address cu.Deviceptr, size int, stash *Stash, keep bool) error {
	mu.Lock()
	defer mu.Unlock()
	keep = keep && !stash.closed && size <= maxStashedSize && len(t.unsent) < maxStashed
	keep = keep && t.context != nil && !t.exposed.Load()
	t.unsent = append(t.unsent, unsentFree{address, size, t.queued, stash})
	if !t.stashes {
		t.stashes = true
		stashing = append(stashing, t)
	}
	if keep {
		return nil
	}
	return t.sendSoon()
}

// Take returns a block of that size that was just freed on the stream.
func (s *Stash) Take(t *Timeline, size int) (cu.Deviceptr, bool) {
	mu.Lock()
	defer mu.Unlock()
	for i, f := range slices.Backward(t.unsent) {
		if f.stash == s && f.size == size {
			t.unsent = slices.Delete(t.unsent, i, i+1)
			return f.address, true
		}
	}
	return 0, false
}

// send tells the driver of the unsent frees, but for those behind work that it has yet to get.
// The caller has the turn, and a way into the driver.
func (t *Timeline) send() (err error) {
	in := t.domain.OnStream(t.raw)
	for len(t.unsent) > 0 && (t.flying == 0 || t.unsent[0].behind < t.flying) {
		address := t.unsent[0].address
		t.unsent = slices.Delete(t.unsent, 0, 1)
		t.sending = true
		err = cmp.Or(err, unlocked(func() error { return in.MemFreeAsync(address, t.raw) }))
		t.sending = false
		t.changed.raise()
	}
	return err
}

// sendSoon sends now if that cannot be held up, and otherwise in the background. A stream that retires sends too.
func (t *Timeline) sendSoon() error {
	if t.turn.inside == 0 && !t.exposed.Load() && hurry() {
		defer calm()
		t.turn.try()
		defer t.leaveTurn()
		return t.send()
	}
	if !t.sender {
		t.sender = true
		go func() {
			mu.Lock()
			defer mu.Unlock()
			_ = t.turn.enter(forever)
			t.sender = false
			t.domain.report(briefly(t.send))
			t.leaveTurn()
		}()
	}
	return nil
}

// sendWhere has the driver told of the unsent frees that pick says yes to. With wait it returns once that is so.
func sendWhere(pick func(t *Timeline, f unsentFree) bool, wait bool) (err error) {
	stashing = slices.DeleteFunc(stashing, func(t *Timeline) bool {
		t.stashes = len(t.unsent) > 0 || t.sending
		return !t.stashes
	})
	for _, t := range slices.Clone(stashing) {
		picked := func() bool { return slices.ContainsFunc(t.unsent, func(f unsentFree) bool { return pick(t, f) }) }
		if picked() {
			err = cmp.Or(err, t.sendSoon())
		}
		// A stream whose queue is full, or that waits for one that is, holds up nobody else.
		for wait && (picked() || t.sending) && !t.stuck {
			_ = t.changed.wait(forever)
		}
	}
	return err
}

// Empty tells the driver of the pool's frees.
func (s *Stash) Empty() error {
	mu.Lock()
	defer mu.Unlock()
	return sendWhere(func(_ *Timeline, f unsentFree) bool { return f.stash == s }, true)
}

// Close is Empty without a wait, and keeps the stash empty from then on.
func (s *Stash) Close() error {
	mu.Lock()
	defer mu.Unlock()
	s.closed = true
	return sendWhere(func(_ *Timeline, f unsentFree) bool { return f.stash == s }, false)
}

// SendFrees tells the driver of all the frees on the domain's streams.
func (d *Domain) SendFrees() error {
	mu.Lock()
	defer mu.Unlock()
	return sendWhere(func(t *Timeline, _ unsentFree) bool { return t.domain == d }, true)
}
