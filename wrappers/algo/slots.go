package algo

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/internal/core"
)

const (
	slotSize = 2 * maxOperandSize // with its tags
	slabSize = 128 << 10
)

// A slot is pinned memory that a kernel writes a result or an alarm to, which spares a copy.
type slot struct {
	memory *[slotSize]byte
	object core.Object
	view   core.View
	busy   core.Point // of a call that gave up waiting
}

func (s *slot) address() uint64 { return uint64(uintptr(unsafe.Pointer(s.memory))) }

// takeAlarm returns the first word and clears it, in one step, as a graph's next launch may be writing it.
func (s *slot) takeAlarm() uint64 { return atomic.SwapUint64((*uint64)(unsafe.Pointer(s.memory)), 0) }

// tagged returns the words that a result of so many bytes arrives in: four bytes each, below a tag that is not 0.
func (s *slot) tagged(bytes int) []atomic.Uint64 {
	return unsafe.Slice((*atomic.Uint64)(unsafe.Pointer(s.memory)), divideUp(bytes, 4))
}

// slots are a context's. No work is left that could write a free one.
// The core's alarms give slots back, so whoever has mu must not call the core.
type slots struct {
	growing sync.Mutex // taken before mu

	mu        sync.Mutex
	free      []*slot
	abandoned []*slot
	slabs     []unsafe.Pointer
}

// take returns a slot whose first word is 0.
func (all *slots) take(ctx context.Context, e *engine) (*slot, error) {
	for {
		if s := all.pop(); s != nil {
			s.takeAlarm()
			return s, nil
		}
		if all.reclaim() {
			continue
		}
		grow := func() (struct{}, error) { return struct{}{}, e.whileAlive(func() error { return all.grow(e) }) }
		if _, err := core.Await(ctx, grow, nil); err != nil {
			return nil, err
		}
	}
}

func (all *slots) pop() *slot {
	all.mu.Lock()
	defer all.mu.Unlock()
	last := len(all.free) - 1
	if last < 0 {
		return nil
	}
	s := all.free[last]
	all.free = all.free[:last]
	return s
}

func (all *slots) give(s *slot) {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.free = append(all.free, s)
}

// abandon gives a slot back that the work up to busy may still write.
func (all *slots) abandon(s *slot, busy core.Point) {
	all.mu.Lock()
	defer all.mu.Unlock()
	s.busy = busy
	all.abandoned = append(all.abandoned, s)
}

// reclaim reports whether the work of any abandoned slot had finished.
func (all *slots) reclaim() bool {
	all.mu.Lock()
	abandoned := all.abandoned
	all.abandoned = nil
	all.mu.Unlock()
	left := slices.DeleteFunc(abandoned, func(s *slot) bool {
		finished := s.busy.Look()
		if finished {
			all.give(s)
		}
		return finished
	})
	all.mu.Lock()
	defer all.mu.Unlock()
	all.abandoned = append(all.abandoned, left...)
	return len(all.free) > 0
}

// grow adds a slab, unless another goroutine has just done so.
func (all *slots) grow(e *engine) error {
	all.growing.Lock()
	defer all.growing.Unlock()
	if s := all.pop(); s != nil {
		all.give(s)
		return nil
	}
	var slab unsafe.Pointer
	allocate := func() error { return e.context.In().MemHostAlloc(&slab, slabSize, cu.MemhostallocDevicemap) }
	if err := core.Call(allocate); err != nil {
		return err
	}
	made := make([]slot, slabSize/slotSize)
	all.mu.Lock()
	defer all.mu.Unlock()
	all.slabs = append(all.slabs, slab)
	for i := range made {
		s := &made[i]
		s.memory = (*[slotSize]byte)(unsafe.Add(slab, i*slotSize))
		s.object.Init(e.context, nil)
		s.view.Bind(&s.object, &e.always, 0)
		all.free = append(all.free, s)
	}
	return nil
}

func (all *slots) close(e *engine) (err error) {
	for _, slab := range all.slabs {
		free := func() error { return e.context.In().MemFreeHost(slab) }
		err = errors.Join(err, e.context.Park(core.Parked{Free: free, Size: slabSize, HostOnly: true}))
	}
	return err
}
