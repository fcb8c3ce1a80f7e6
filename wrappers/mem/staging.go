package mem

import (
	"errors"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/cudagen/cudagen/wrappers/cuda"
)

// One CPU cannot feed the bus, so a large slice moves in chunks through several lanes at once. A lane has two pinned
// slots: the CPU works on one while the GPU works on the other. That is at most 32 MiB a context, made as needed.
const (
	maxLanes = 8
	slotSize = 2 << 20
	minChunk = 256 << 10
)

type lane struct {
	memory Block
	fences [2]cuda.Fence // behind the last copy that uses each slot
	turn   int
}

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
			if memory := a.lanes[i].memory; memory.Size > 0 {
				err = errors.Join(err, Pinned{}.Free(cuda.Queue{Context: c}, memory))
			}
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
	lanes := max(min(maxLanes, runtime.GOMAXPROCS(0), len(t.data)/minChunk), 1)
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

func (l *lane) prepare(q cuda.Queue) (err error) {
	if l.memory.Size == 0 {
		l.memory, err = Pinned{}.Allocate(q, 2*slotSize)
	}
	return err
}

// slot waits until the GPU is done with the lane's next slot, and returns its first n bytes.
func (l *lane) slot(j *job, n int) (Block, error) {
	l.turn ^= 1
	if err := j.ctx.Err(); err != nil {
		return Block{}, err
	}
	return l.memory.slice(l.turn*slotSize, l.turn*slotSize+n), l.fences[l.turn].Wait(j.ctx)
}

// queue copies on the job's stream, and fences the current slot.
func (l *lane) queue(j *job, to, from Address, n int) error {
	err := j.stream.Enqueue("stage", func(q cuda.Queue) error { return q.In().MemcpyAsync(to, from, uint64(n), q.Stream) }, j.buffer)
	if err != nil {
		return err
	}
	if l.fences[l.turn], err = j.stream.Fence(); err != nil {
		_ = j.finish() // without a fence, this is what frees the slot
	}
	return err
}

func (l *lane) upload(j *job) error {
	for lo, hi, ok := j.next(); ok; lo, hi, ok = j.next() {
		slot, err := l.slot(j, hi-lo)
		if err != nil {
			return err
		}
		copy(slot.Host, j.data[lo:hi])
		if err := l.queue(j, j.block.Address+Address(lo), slot.Address, hi-lo); err != nil {
			return err
		}
	}
	return nil
}

func (l *lane) download(j *job) error {
	var arriving struct {
		from, to []byte
		fence    cuda.Fence
	}
	for {
		lo, hi, ok := j.next()
		previous := arriving
		if ok {
			slot, err := l.slot(j, hi-lo)
			if err == nil {
				err = l.queue(j, slot.Address, j.block.Address+Address(lo), hi-lo)
			}
			if err != nil {
				return err
			}
			arriving.from, arriving.to, arriving.fence = slot.Host, j.data[lo:hi], l.fences[l.turn]
		}
		if err := previous.fence.Wait(j.ctx); err != nil {
			return err
		}
		if copy(previous.to, previous.from); !ok {
			return nil
		}
	}
}
