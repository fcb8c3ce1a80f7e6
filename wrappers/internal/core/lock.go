package core

import (
	"context"
	"sync"
	"time"
)

var mu sync.Mutex

// forever is the context of a call that has no deadline.
var forever = context.Background()

// unlocked runs f without mu.
func unlocked(f func() error) error {
	mu.Unlock()
	defer mu.Lock()
	return f()
}

func sleep(d time.Duration) {
	mu.Unlock()
	defer mu.Lock()
	time.Sleep(d)
}

// receive waits, without mu, until ready is closed or ctx ends.
func receive(ctx context.Context, ready <-chan struct{}) error {
	mu.Unlock()
	select {
	case <-ready:
	case <-ctx.Done():
	}
	mu.Lock()
	select {
	case <-ready:
		return nil
	default:
		return ctx.Err()
	}
}

// A signal is a condition variable for mu whose wait can be cancelled.
type signal struct{ next chan struct{} }

// channel returns what the next raise closes.
func (s *signal) channel() <-chan struct{} {
	if s.next == nil {
		s.next = make(chan struct{})
	}
	return s.next
}

func (s *signal) wait(ctx context.Context) error { return receive(ctx, s.channel()) }

// until waits, with no deadline, for something that the signal announces.
func (s *signal) until(done func() bool) {
	for !done() {
		_ = s.wait(forever) // it cannot end
	}
}

func (s *signal) raise() {
	if s.next != nil {
		close(s.next)
		s.next = nil
	}
}
