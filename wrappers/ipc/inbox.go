package ipc

import (
	"context"
	"errors"
	"os"
	"slices"
	"sync"
)

// maxUnreceived is how many messages wait in the inbox before more are left in the socket, where they hold up the sender.
const maxUnreceived = 1024

// An arrival is a message and its descriptor, or the reason why one was refused.
type arrival struct {
	message
	file *os.File
	err  error
	// opening is closed when an attempt to open it that was abandoned has been undone. It is nil if there was none.
	opening chan struct{}
}

// An inbox keeps arrivals in order until they are received. One goroutine puts, and any number take.
//
// Whenever there is an arrival or an end to report, a token is in ready or with a taker, who passes it on. The inbox
// does not enforce its bound: whoever puts asks whileFull first.
type inbox struct {
	ready chan struct{} // room for one token

	mu       sync.Mutex
	arrivals []arrival
	end      error              // what follows the last arrival; once set, no more are taken in
	hasRoom  context.CancelFunc // of the latest whileFull
}

// put reports whether the arrival was taken in.
func (b *inbox) put(a arrival) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.end != nil {
		return false
	}
	b.arrivals = append(b.arrivals, a)
	b.changed()
	return true
}

// putBack makes an arrival the next again, unless the inbox has been closed.
func (b *inbox) putBack(a arrival) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if errors.Is(b.end, errConnClosed) {
		return false
	}
	b.arrivals = slices.Insert(b.arrivals, 0, a)
	b.changed()
	return true
}

// finish sets what follows the last arrival, unless that is known already.
func (b *inbox) finish(end error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.end == nil {
		b.end = end
	}
	b.changed()
}

// close ends the inbox at once, and returns what was never received.
func (b *inbox) close() []arrival {
	b.mu.Lock()
	defer b.mu.Unlock()
	unreceived := b.arrivals
	b.arrivals, b.end = nil, errConnClosed
	b.changed()
	return unreceived
}

func (b *inbox) take(ctx context.Context) (arrival, error) {
	for {
		select {
		case <-b.ready:
		case <-ctx.Done():
			return arrival{}, ctx.Err()
		}
		if a, ok := b.pop(); ok {
			return a, a.err
		}
	}
}

// pop may find nothing, since a put adds a token even while a taker has one.
func (b *inbox) pop() (arrival, bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	defer b.changed()
	if len(b.arrivals) == 0 {
		return arrival{err: b.end}, b.end != nil
	}
	a := b.arrivals[0]
	b.arrivals[0] = arrival{}
	b.arrivals = b.arrivals[1:]
	return a, true
}

// whileFull returns a context that ends when there is room, or nil if there is room now.
func (b *inbox) whileFull() context.Context {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !b.full() {
		return nil
	}
	ctx, cancel := context.WithCancel(context.Background())
	b.hasRoom = cancel
	return ctx
}

func (b *inbox) full() bool { return len(b.arrivals) >= maxUnreceived && b.end == nil }

func (b *inbox) changed() {
	if b.hasRoom != nil && !b.full() {
		b.hasRoom()
		b.hasRoom = nil
	}
	if len(b.arrivals) > 0 || b.end != nil {
		select {
		case b.ready <- struct{}{}:
		default:
		}
	}
}
