package core

import (
	"context"
	"runtime"
)

// A retirement is the free of a closed object that has yet to happen. It is done by whoever first takes it.
//
// One free may only close something else, as that of a user's resource does with the buffer that it was carved from.
// The retirements that begin inside it are its heirs, and whoever waits for it goes on to wait for them.
type retirement struct {
	object *Object
	done   chan struct{}
	taken  bool
	heirs  []*retirement // complete once done is closed

	ordered OrderedFree        // for stream-ordered memory
	stop    context.CancelFunc // ends the goroutine that waits to do it
}

var (
	retirements   = map[*retirement]struct{}{}
	finishedFrees uint64

	running = map[uint32]*retirement{} // whose free each locked thread is in
)

func (o *Object) retire() *retirement {
	r := &retirement{object: o, done: make(chan struct{})}
	retirements[r] = struct{}{}
	o.parent.addChild()
	if len(running) > 0 {
		if cause := running[ThreadID()]; cause != nil {
			cause.heirs = append(cause.heirs, r)
		}
	}
	return r
}

// run calls r's free, and collects its heirs. It is called without mu.
func (r *retirement) run(free func() error) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	thread := ThreadID()
	mu.Lock()
	defer mu.Unlock()
	outer := running[thread]
	running[thread] = r
	err := unlocked(free)
	running[thread] = outer
	if outer == nil {
		delete(running, thread)
	}
	return err
}

func (r *retirement) finish() {
	delete(retirements, r)
	r.object.parent.dropChild()
	finishedFrees++
	close(r.done)
	freed.raise()
}

// wait waits for r and its heirs.
func (r *retirement) wait(ctx context.Context) error {
	if err := receive(ctx, r.done); err != nil {
		return err
	}
	for _, heir := range r.heirs {
		if err := heir.wait(ctx); err != nil {
			return err
		}
	}
	return nil
}

// outstanding adds to list what is still to happen of r and its heirs.
func (r *retirement) outstanding(list []*retirement) []*retirement {
	if _, pending := retirements[r]; pending {
		return append(list, r)
	}
	for _, heir := range r.heirs {
		list = heir.outstanding(list)
	}
	return list
}
