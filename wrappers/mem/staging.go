package mem

import (
	"errors"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/cudagen/cudagen/wrappers/cuda"
)

// One CPU cannot feed the bus, so a large slice moves in chunks through several lanes at once.
// They take at most 64 MiB a context, and are made as needed.
const (
	maxLanes = 16
	minChunk = 512 << 10
)

// A stagingArea lends out a context's lanes.
type stagingArea struct {
	lanes   [maxLanes]lane
	permits chan struct{}
	mu      sync.Mutex
	idle    []*lane // the last is the most recently used, so that lanes are made only when needed
}

var staging = cuda.Local[*stagingArea]{
	New: func(*cuda.Context) (*stagingArea, error) {
		a := &stagingArea{permits: make(chan struct{}, maxLanes)}
		for i := range a.lanes {
			a.idle = append(a.idle, &a.lanes[i])
		}
		return a, nil
	},
	Free: func(c *cuda.Context, a *stagingArea) (err error) {
		for i := range a.lanes {
			err = errors.Join(err, a.lanes[i].free(cuda.Queue{Context: c}))
		}
		return err
	},
}

// take follows a permit.
func (a *stagingArea) take() *lane {
	a.mu.Lock()
	defer a.mu.Unlock()
	l := a.idle[len(a.idle)-1]
	a.idle = a.idle[:len(a.idle)-1]
	return l
}

func (a *stagingArea) give(l *lane) {
	a.mu.Lock()
	a.idle = append(a.idle, l)
	a.mu.Unlock()
	<-a.permits
}

// A job is a staged transfer. Its lanes take chunks until none is left or one of them fails.
type job struct {
	transfer
	chunk int
	taken atomic.Int64
	err   atomic.Pointer[error]
}

func (j *job) next() (lo, hi int, ok bool) {
	lo = int(j.taken.Add(1)-1) * j.chunk
	return lo, min(lo+j.chunk, len(j.data)), lo < len(j.data) && j.err.Load() == nil
}

// staged runs the transfer on one lane that it waits for, and on as many more as are free and useful.
func (t transfer) staged(move func(*lane, *job) error) error {
	area, err := staging.Get(t.queue.Context)
	if err != nil {
		return err
	}
	lanes := max(min(maxLanes, runtime.GOMAXPROCS(0), len(t.data)/(4*minChunk)), 1)
	j := &job{transfer: t, chunk: min(max(len(t.data)/(4*lanes)&^4095, minChunk), slotSize)}
	run := func() {
		l := area.take()
		defer area.give(l)
		err := l.prepare(t.queue)
		if err == nil {
			err = move(l, j)
		}
		if err != nil {
			j.err.CompareAndSwap(nil, &err)
		}
	}
	select {
	case area.permits <- struct{}{}:
	case <-t.ctx.Done():
		return t.ctx.Err()
	}
	var wg sync.WaitGroup
	for range lanes - 1 {
		select {
		case area.permits <- struct{}{}:
			wg.Go(run)
		default:
		}
	}
	run()
	wg.Wait()
	if err := j.err.Load(); err != nil {
		return *err
	}
	return nil
}
