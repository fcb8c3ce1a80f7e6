package cuda

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// spinTime covers a short kernel, for which parking would cost several times the work itself.
	spinTime = 100 * time.Microsecond
	// The poller's pause is a fraction of the time since it last had news, so it adds little to any wait.
	minPause, maxPause = 10 * time.Microsecond, 500 * time.Microsecond
)

var spinners atomic.Int32

// spin asks done for a short while. It gives up at once if as many goroutines are spinning as can run.
func spin(ctx context.Context, done func() (bool, error)) (bool, error) {
	n := spinners.Add(1)
	defer spinners.Add(-1)
	if n > 1 && int(n) > runtime.GOMAXPROCS(0) {
		return false, nil
	}
	var start time.Time
	for i := 0; ; i++ {
		if ok, err := done(); ok || err != nil {
			return ok, err
		}
		switch {
		case i == 0:
			start = time.Now()
			if err := ctx.Err(); err != nil {
				return false, err
			}
		case i%8 == 0 && time.Since(start) > spinTime:
			return false, nil
		}
	}
}

// A source is something that can be waited for.
type source interface {
	// poll may repeat an answer within one round of the poller. Round 0 always asks the driver.
	poll(round uint64) (bool, error)
}

// A batch is the waiters that came between two polls. A poll answers only those that came before it.
type batch struct {
	done chan struct{}
	err  error
}

type watch struct {
	source  source
	waiters int      // guarded by the poller's mutex, as is next
	next    *batch   // not yet polled for
	armed   []*batch // the poller's alone
	polling sync.Mutex
	ended   bool // guarded by polling
}

// The poller is one goroutine for the process, and exists only while someone waits.
var poller struct {
	sync.Mutex
	watches map[source]*watch
	running bool
	round   uint64
}

// await spins, and then parks.
func await(ctx context.Context, src source) error {
	if done, err := spin(ctx, func() (bool, error) { return src.poll(0) }); done || err != nil {
		return err
	}
	return park(ctx, src)
}

// park waits for src, which is not polled again once its last waiter has returned.
func park(ctx context.Context, src source) error {
	poller.Lock()
	w := poller.watches[src]
	if w == nil {
		if w = (&watch{source: src}); poller.watches == nil {
			poller.watches = map[source]*watch{}
		}
		poller.watches[src] = w
	}
	if w.waiters++; w.next == nil {
		w.next = &batch{done: make(chan struct{})}
	}
	b := w.next
	if !poller.running {
		poller.running = true
		go poll()
	}
	poller.Unlock()
	defer w.leave()
	select {
	case <-b.done:
		return b.err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (w *watch) leave() {
	poller.Lock()
	w.waiters--
	last := w.waiters == 0
	if last {
		delete(poller.watches, w.source)
	}
	poller.Unlock()
	// A mark looks after its own life; an event is kept alive only by its waiters.
	if _, isMark := w.source.(*mark); last && !isMark {
		w.polling.Lock()
		w.ended = true
		w.polling.Unlock()
	}
}

func poll() {
	var watches []*watch
	for news := time.Now(); ; {
		poller.Lock()
		clear(watches)
		watches = watches[:0]
		for _, w := range poller.watches {
			if w.next != nil {
				w.armed, w.next, news = append(w.armed, w.next), nil, time.Now()
			}
			if len(w.armed) > 0 {
				watches = append(watches, w)
			}
		}
		poller.round++
		round := poller.round
		poller.running = len(watches) > 0
		poller.Unlock()
		if len(watches) == 0 {
			return
		}
		for _, w := range watches {
			if w.answer(round) {
				news = time.Now()
				runtime.Gosched() // those it woke are queued behind it
			}
		}
		pause(min(max(time.Since(news)/16, minPause), maxPause))
	}
}

func (w *watch) answer(round uint64) bool {
	w.polling.Lock()
	defer w.polling.Unlock()
	if w.ended {
		return false
	}
	done, err := w.source.poll(round)
	if !done && err == nil {
		return false
	}
	for _, b := range w.armed {
		b.err = err
		close(b.done)
	}
	w.armed = nil
	return true
}
