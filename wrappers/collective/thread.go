package collective

import (
	"errors"
	"runtime"
	"sync"
	"time"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/collective/internal/engine"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/core"
)

// A backend is an [engine.Comm].
type backend interface {
	Queue(stream cu.Stream, calls []engine.Call) error
	Busy() (bool, error)
	Close() error
}

// library is NCCL. Tests without a GPU put another in its place.
var library = struct {
	load   func() error
	newKey func() (engine.Key, error)
	start  func(gpu *cuda.Context, key engine.Key, rank, size int) (backend, error)
}{
	engine.Load,
	engine.NewKey,
	func(gpu *cuda.Context, key engine.Key, rank, size int) (backend, error) {
		return engine.Start(gpu, key, rank, size)
	},
}

// A request asks the thread to put a group on a stream, which the sender holds.
type request struct {
	group
	stream   *core.Timeline
	captured bool
	queued   chan struct{} // closed when it is there, and never after a failure
}

// thread makes the communicator, serves it for its life, and aborts it.
func (c *Comm) thread() {
	defer close(c.aborted)
	var b backend
	err := core.Stall(func() (err error) {
		b, err = c.start()
		if err != nil {
			return err
		}
		c.abort = sync.OnceValue(func() error { return core.Stall(b.Close) })
		return c.settle(b)
	})
	if err == nil {
		close(c.ready)
		err = c.serve(b)
	}
	c.fail(err)
	if used, _ := c.history(); used && c.failure() != nil && c.Size() > 1 {
		time.Sleep(grace)
	}
	if c.abort != nil {
		c.abortErr = c.abort()
	}
}

// enterContext makes the context current for good. The thread stays locked, and so ends with its goroutine.
func (c *Comm) enterContext() error {
	runtime.LockOSThread()
	return cu.CtxSetCurrent(cu.Context(c.gpu.In()))
}

// start has NCCL listen only now that all the ranks are there: it cannot be told to stop, and a duplicate rank ends it.
func (c *Comm) start() (backend, error) {
	if err := c.enterContext(); err != nil {
		return nil, err
	}
	if c.Rank() == 0 {
		key, err := library.newKey()
		if err != nil {
			return nil, err
		}
		c.seat.send(message{Kind: kindKey, Key: key[:]})
	}
	select {
	case <-c.life.Done():
		return nil, c.life.Err()
	case key := <-c.key:
		if len(key) != len(engine.Key{}) {
			return nil, errors.New("rank 0 sent a malformed key")
		}
		return library.start(c.gpu, engine.Key(key), c.Rank(), c.Size())
	}
}

// serve returns an error that says why it has stopped.
func (c *Comm) serve(b backend) (err error) {
	look := time.NewTicker(watchPause)
	defer look.Stop()
	for err == nil {
		select {
		case <-c.life.Done():
			err = c.life.Err()
		case <-look.C:
			err = c.settle(b)
		case r := <-c.requests:
			err = c.issue(b, r)
		}
	}
	return err
}

// issue tells the host first, as NCCL may never return from a group on which the ranks disagree.
func (c *Comm) issue(b backend, r request) error {
	if err := c.noteWork(r); err != nil {
		return err
	}
	number := c.outbox.add(r.signatures, r.captured)
	if err := c.launch(b, r); err != nil {
		return err
	}
	if number != 0 {
		var end core.Point
		if r.hasResults && !r.captured {
			end = r.stream.Now()
		}
		c.guard.Claim(number, end)
	}
	close(r.queued)
	return nil
}

func (c *Comm) launch(b backend, r request) error {
	if len(r.calls) == 0 {
		return nil
	}
	if err := b.Queue(r.stream.Raw(), r.calls); err != nil {
		return c.awaitVerdict(err)
	}
	return c.settle(b)
}

// verdictPatience is a variable for the tests alone.
var verdictPatience = 100 * time.Millisecond

// awaitVerdict holds an error of NCCL's back for a moment. It may come from a mismatch, which the host explains better.
func (c *Comm) awaitVerdict(err error) error {
	if err != nil && !c.outbox.isEmpty() {
		sleep(c.life.Done(), verdictPatience)
	}
	return err
}

// settle waits until NCCL is not busy. It spins for the time of a launch, and sleeps while NCCL waits for a peer.
func (c *Comm) settle(b backend) error {
	const spinTime, pause = 500 * time.Microsecond, time.Millisecond
	start := time.Now()
	for c.life.Err() == nil {
		if busy, err := b.Busy(); !busy {
			return c.awaitVerdict(err)
		}
		if time.Since(start) > spinTime {
			time.Sleep(pause)
		}
	}
	return c.life.Err()
}
