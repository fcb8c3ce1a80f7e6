package mem

import (
	"errors"
	"time"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cuda"
)

const (
	slotSize = 2 << 20
	// A slot is free within spinLimit, unless another goroutine has put a kernel between the chunks.
	spinLimit = 2 * time.Millisecond
)

// A lane moves chunks through two pinned slots: the CPU works on one while the GPU works on the other.
type lane struct {
	memory Block
	events [2]cu.Event // behind the last copy that uses each slot
	turn   int
}

func (l *lane) prepare(q cuda.Queue) (err error) {
	for i := range l.events {
		if l.events[i] == 0 && err == nil {
			err = q.In().EventCreate(&l.events[i], uint32(cu.EventDisableTiming))
		}
	}
	if l.memory.Size == 0 && err == nil {
		l.memory, err = Pinned{}.Allocate(q, 2*slotSize)
	}
	return err
}

func (l *lane) free(q cuda.Queue) (err error) {
	for _, e := range l.events {
		if e != 0 {
			err = errors.Join(err, q.In().EventDestroy(e))
		}
	}
	if l.memory.Size > 0 {
		err = errors.Join(err, Pinned{}.Free(q, l.memory))
	}
	return err
}

// await waits until the GPU is done with a slot. Parking for each chunk would halve the speed.
func (l *lane) await(j *job, slot int) error {
	for start := time.Now(); ; {
		if err := j.ctx.Err(); err != nil {
			return err
		}
		if err := j.queue.In().EventQuery(l.events[slot]); !errors.Is(err, cuda.ErrNotReady) {
			return err
		}
		if time.Since(start) > spinLimit {
			time.Sleep(spinLimit / 4)
		}
	}
}

// next returns the first n bytes of the lane's other slot, once that is free.
func (l *lane) next(j *job, n int) (Block, error) {
	l.turn ^= 1
	return l.memory.slice(l.turn*slotSize, l.turn*slotSize+n), l.await(j, l.turn)
}

// queue copies on the job's stream, and marks the end of the current slot's use.
func (l *lane) queue(j *job, to, from Address, n int) error {
	q := j.queue
	if err := q.In().MemcpyAsync(to, from, uint64(n), q.Stream); err != nil {
		return err
	}
	err := q.In().EventRecord(l.events[l.turn], q.Stream)
	if err != nil {
		_ = j.finish() // without the event, this is what frees the slot
	}
	return err
}

func (l *lane) upload(j *job) error {
	for lo, hi, ok := j.next(); ok; lo, hi, ok = j.next() {
		slot, err := l.next(j, hi-lo)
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
	var from, to []byte // the chunk that is on its way
	for {
		arriving := l.turn
		lo, hi, ok := j.next()
		var slot Block
		var err error
		if ok {
			if slot, err = l.next(j, hi-lo); err == nil {
				err = l.queue(j, slot.Address, j.block.Address+Address(lo), hi-lo)
			}
		}
		if to != nil && err == nil {
			err = l.await(j, arriving)
		}
		if err != nil {
			return err
		}
		if copy(to, from); !ok {
			return nil
		}
		from, to = slot.Host, j.data[lo:hi]
	}
}
