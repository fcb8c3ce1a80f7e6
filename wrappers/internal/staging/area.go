package staging

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/internal/core"
	"github.com/cudagen/cudagen/wrappers/internal/memop"
)

// A slot is pinned memory for one copy. Whoever has taken it may change busy, and touch host once busy is reached.
type slot struct {
	side memop.Side
	host []byte
	busy core.Point // behind the last copy that uses it
	size *size      // nil for a lane's
}

func (s *slot) queue(ctx context.Context, w *core.Work, copyPart func(memop.Queue, memop.Side, int, int) error, lo, hi int) error {
	q, side := memop.QueueOf(w), s.side
	err := w.Run(ctx, func() error { return copyPart(q, side, lo, hi) })
	s.busy = w.Point()
	return err
}

// A size is the slots for small transfers of up to that many bytes.
type size struct {
	bytes, perBlock int

	made    int
	idle    []*slot
	busy    []*slot       // given back before their copy had finished; oldest first
	growing chan struct{} // closed when more have been made
}

// The slots of each size take at most maxSlotBytes. With the lanes, that is 96 MiB for a context.
const maxSlotBytes = 8 << 20

// An area is a context's pinned memory. It is made as it is needed.
type area struct {
	context *core.Context
	permits chan struct{} // one for each lane that is taken

	mu     sync.Mutex
	sizes  [4]size
	lanes  []*lane // the idle ones; the last is the most recently used, so that few are ever made
	blocks []memop.HostBlock
	slots  []*slot
}

type areaKey struct{}

func areaOf(c *core.Context) *area {
	if a, ok := c.Locals.Load(areaKey{}); ok {
		return a.(*area)
	}
	a := &area{context: c, permits: make(chan struct{}, maxLanes)}
	a.sizes = [4]size{
		{bytes: 256, perBlock: 256}, {bytes: 4 << 10, perBlock: 64}, {bytes: 64 << 10, perBlock: 16}, {bytes: 256 << 10, perBlock: 4},
	}
	for range maxLanes {
		a.lanes = append(a.lanes, new(lane))
	}
	kept, lost := c.Locals.LoadOrStore(areaKey{}, a)
	if !lost {
		c.AtEnd(a.free)
	}
	return kept.(*area)
}

// free runs when no transfer is left, though the copies of abandoned ones may be.
func (a *area) free() (err error) {
	for _, s := range a.slots {
		if failed := s.busy.Wait(context.Background()); failed != nil && !core.IsFault(failed) {
			return failed
		}
	}
	for _, b := range a.blocks {
		err = cmp.Or(err, memop.FreePinned(a.context.Domain, b, 0))
	}
	return err
}

// newSlots makes n slots in one block. The caller keeps the context alive.
func (a *area) newSlots(ctx context.Context, n, bytes int) ([]*slot, error) {
	d, life := a.context.Domain, a.context.Wrapper.Ref()
	life.Retain()
	block, err := core.Await(ctx, func() (memop.HostBlock, error) {
		b, err := memop.AllocPinned(ctx, d, n*bytes, 0)
		if err != nil {
			life.ReleaseLater()
		}
		return b, err
	}, func(b memop.HostBlock) {
		_ = memop.FreePinned(d, b, 0) // the next transfer may well have it again
		life.Release()
	})
	if err != nil {
		return nil, err
	}
	life.Release()
	slots := make([]*slot, n)
	for i := range slots {
		side := memop.Side{Address: block.Address + cu.Deviceptr(i*bytes), Place: core.Pinned, Home: d}
		slots[i] = &slot{side: side, host: block.Host[i*bytes : (i+1)*bytes]}
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.blocks, a.slots = append(a.blocks, block), append(a.slots, slots...)
	return slots, nil
}

// takeSlot returns a free slot for n bytes, or nil if that is too many or all such slots are taken.
func (a *area) takeSlot(ctx context.Context, n int) (*slot, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	i := slices.IndexFunc(a.sizes[:], func(z size) bool { return n <= z.bytes })
	if i < 0 {
		return nil, nil
	}
	for z := &a.sizes[i]; ; {
		if s := z.take(); s != nil || z.made*z.bytes >= maxSlotBytes {
			return s, nil
		}
		if err := a.grow(ctx, z); err != nil {
			return nil, err
		}
	}
}

func (z *size) take() *slot {
	if len(z.busy) > 0 && z.busy[0].busy.Reached() { // it is likely to be in the CPU's cache
		s := z.busy[0]
		z.busy = slices.Delete(z.busy, 0, 1)
		return s
	}
	if len(z.idle) == 0 {
		z.busy = slices.DeleteFunc(z.busy, func(s *slot) bool {
			free := s.busy.Look()
			if free {
				z.idle = append(z.idle, s)
			}
			return free
		})
	}
	n := len(z.idle)
	if n == 0 {
		return nil
	}
	s := z.idle[n-1]
	z.idle = z.idle[:n-1]
	return s
}

// grow makes more slots, or waits for the goroutine that does. It lets go of a.mu meanwhile.
func (a *area) grow(ctx context.Context, z *size) error {
	if growing := z.growing; growing != nil {
		a.mu.Unlock()
		defer a.mu.Lock()
		select {
		case <-growing:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	z.growing = make(chan struct{})
	a.mu.Unlock()
	slots, err := a.newSlots(ctx, z.perBlock, z.bytes)
	a.mu.Lock()
	for _, s := range slots {
		s.size = z
	}
	z.idle, z.made = append(z.idle, slots...), z.made+len(slots)
	close(z.growing)
	z.growing = nil
	return err
}

func (a *area) giveSlot(s *slot) {
	free := s.busy.Reached()
	a.mu.Lock()
	defer a.mu.Unlock()
	if z := s.size; free {
		z.idle = append(z.idle, s)
	} else {
		z.busy = append(z.busy, s)
	}
}

// takeLane follows a permit.
func (a *area) takeLane() *lane {
	a.mu.Lock()
	defer a.mu.Unlock()
	l := a.lanes[len(a.lanes)-1]
	a.lanes = a.lanes[:len(a.lanes)-1]
	return l
}

func (a *area) giveLane(l *lane) {
	a.mu.Lock()
	a.lanes = append(a.lanes, l)
	a.mu.Unlock()
	<-a.permits
}
