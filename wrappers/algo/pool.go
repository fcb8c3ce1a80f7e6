package algo

import (
	"context"
	"errors"
	"maps"
	"math"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/internal/core"
)

const (
	// trimEvery is how long the pool keeps memory that no call has needed.
	trimEvery = 2 * time.Second
	// keptBytes is what it keeps for good. The driver takes memory in steps of this size.
	keptBytes = 32 << 20
	// largeScratch is the least that is worth waiting for when memory runs out.
	largeScratch = 4 << 20
)

// A pool has a context's temporary memory. A call allocates and frees in its stream's order, so calls on one stream use
// the same memory, and no stream waits for another's.
//
// Mapping memory afresh would cost a large sort more than its kernels. So the pool keeps what it has, until that has
// gone unused for a while, or an allocation fails.
//
// raw is used by calls, which keep the context alive, and otherwise only with life held and closed unset.
type pool struct {
	raw cu.MemoryPool

	// Large calls queue for turn while one of them lacks memory, so that no later one takes what it waits for.
	turn    chan struct{}
	lacking atomic.Int32

	life   sync.RWMutex
	closed bool

	mu    sync.Mutex
	timer *time.Timer                   // nil while there is nothing to trim
	used  bool                          // since the last trim
	large map[*core.Timeline]core.Point // the last such work on each stream
}

func newPool(c *core.Context) (*pool, error) {
	p := &pool{turn: make(chan struct{}, 1), large: map[*core.Timeline]core.Point{}}
	props := cu.MemPoolProps{AllocType: cu.MemAllocationTypePinned}
	props.Location = cu.MemLocation{Type: cu.MemLocationTypeDevice, Id: int32(c.Device())}
	err := core.Call(func() error {
		if err := cu.MemPoolCreate(&p.raw, &props); err != nil {
			return err
		}
		threshold, never := uint64(math.MaxUint64), int32(0)
		err := errors.Join(
			cu.MemPoolSetAttribute(p.raw, cu.MempoolAttrReleaseThreshold, unsafe.Pointer(&threshold)),
			cu.MemPoolSetAttribute(p.raw, cu.MempoolAttrReuseAllowInternalDependencies, unsafe.Pointer(&never)))
		if err != nil {
			return errors.Join(err, cu.MemPoolDestroy(p.raw))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	c.AddReserve(p)
	return p, nil
}

// withRoom calls try, which allocates, and makes room for it if there is none.
func (p *pool) withRoom(ctx context.Context, need core.Need, try func() error) error {
	if p.lacking.Load() == 0 || need.Bytes < largeScratch {
		if err := try(); !errors.Is(err, cu.ErrOutOfMemory) {
			return err
		}
	}
	p.lacking.Add(1)
	defer p.lacking.Add(-1)
	select {
	case p.turn <- struct{}{}:
		defer func() { <-p.turn }()
		return core.Allocate(ctx, need, try)
	case <-ctx.Done():
		return ctx.Err()
	}
}

// note is told of work that has allocated and freed size bytes, before its End.
func (p *pool) note(w *core.Work, size int) {
	if size >= largeScratch {
		w.Frees()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if size >= largeScratch {
		p.large[w.Timeline] = w.Point()
	}
	p.used = true
	if p.timer == nil {
		p.timer = time.AfterFunc(trimEvery, p.trimUnused)
	}
}

func (p *pool) unfinished() map[*core.Timeline]core.Point {
	p.mu.Lock()
	defer p.mu.Unlock()
	return maps.Clone(p.large)
}

func (p *pool) forget(t *core.Timeline, at core.Point) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.large[t] == at {
		delete(p.large, t)
	}
}

// trimUnused keeps as much as was in use at once since it last ran. If it fails, so will the context's next call.
func (p *pool) trimUnused() {
	p.mu.Lock()
	used := p.used
	p.used = false
	p.mu.Unlock()
	for t, at := range p.unfinished() {
		if at.Look() {
			p.forget(t, at)
		}
	}
	err := p.call(func() error {
		peak, err := p.count(cu.MempoolAttrUsedMemHigh)
		if err != nil {
			return err
		}
		if !used {
			peak = 0
		}
		reset := cu.MemPoolSetAttribute(p.raw, cu.MempoolAttrUsedMemHigh, unsafe.Pointer(new(uint64)))
		return errors.Join(reset, cu.MemPoolTrimTo(p.raw, max(peak, keptBytes)))
	})
	p.mu.Lock()
	defer p.mu.Unlock()
	if err != nil || !used && !p.used && len(p.large) == 0 {
		p.timer = nil
		return
	}
	p.timer.Reset(trimEvery)
}

// GiveUp implements core.Reserve.
func (p *pool) GiveUp(ctx context.Context) (freed bool, err error) {
	for t, at := range p.unfinished() {
		if err := at.Wait(ctx); err != nil {
			return false, err
		}
		p.forget(t, at)
		freed = true // for the pool's own next allocation, even if it cannot shrink
	}
	shrunk, err := core.Await(ctx, p.empty, nil)
	if errors.Is(err, errPoolClosed) {
		return true, nil
	}
	return freed || shrunk, err
}

func (p *pool) empty() (shrunk bool, err error) {
	err = p.call(func() error {
		before, err := p.count(cu.MempoolAttrReservedMemCurrent)
		if err != nil {
			return err
		}
		if err := cu.MemPoolTrimTo(p.raw, 0); err != nil {
			return err
		}
		after, err := p.count(cu.MempoolAttrReservedMemCurrent)
		shrunk = after < before
		return err
	})
	return shrunk, err
}

func (p *pool) count(attribute cu.MemPoolAttribute) (bytes uint64, err error) {
	err = cu.MemPoolGetAttribute(p.raw, attribute, unsafe.Pointer(&bytes))
	return bytes, err
}

var errPoolClosed = errors.New("the pool is closed")

// call takes the way into the driver first, so that nobody waits for that with life held.
func (p *pool) call(f func() error) error {
	return core.Brief(func() error {
		p.life.RLock()
		defer p.life.RUnlock()
		if p.closed {
			return errPoolClosed
		}
		return f()
	})
}

func (p *pool) close() error {
	if p == nil {
		return nil
	}
	p.life.Lock()
	p.closed = true
	p.life.Unlock()
	p.mu.Lock()
	if p.timer != nil {
		p.timer.Stop()
	}
	p.mu.Unlock()
	return core.Call(func() error { return cu.MemPoolDestroy(p.raw) })
}
