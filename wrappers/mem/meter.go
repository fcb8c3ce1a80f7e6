package mem

import (
	"sync"

	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/core"
	"github.com/cudagen/cudagen/wrappers/owner"
)

// Meter is a Resource that counts, and may cap, what is taken from another. Meters nest: one for each tenant can sit on
// one for the whole service. It needs no Close.
//
// A closed buffer counts until its resource has it back. Rather than fail, an allocation waits for that.
type Meter struct {
	from  Resource
	limit int

	mu     sync.Mutex
	stats  MeterStats
	blocks map[Address]int // an address may be handed out again before its Free has returned
	asked  int             // bytes that the resource has yet to answer for
}

// MeterStats are a Meter's counts. A block counts until it is freed without an error.
type MeterStats struct {
	Used, PeakUsed int // bytes
	Blocks         int // in use now
	Allocations    int // ever made
	Refusals       int // for the limit
}

// NewMeter returns a meter on r. An allocation that would take it past limit bytes fails with [cuda.ErrOutOfMemory].
// With [math.MaxInt] it only counts.
func NewMeter(r Resource, limit int) *Meter {
	return &Meter{from: r, limit: limit, blocks: map[Address]int{}}
}

// Stats returns the counts at one instant.
func (m *Meter) Stats() MeterStats {
	if m == nil {
		return MeterStats{}
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.stats
}

// Allocate implements Resource.
func (m *Meter) Allocate(q cuda.Queue, size int) (Block, error) {
	if m == nil || m.from == nil {
		return Block{}, owner.Nil("meter's resource")
	}
	if err := core.Reclaim(deadlineOf(q), m.has(size), func() error { return m.ask(size) }); err != nil {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.stats.Refusals++
		return Block{}, err
	}
	b, err := m.from.Allocate(q, size)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.asked -= size
	if s := &m.stats; err == nil {
		s.Used += b.Size
		s.PeakUsed = max(s.PeakUsed, s.Used)
		m.blocks[b.Address]++
		s.Blocks++
		s.Allocations++
	}
	return b, err
}

// has returns the test for the blocks whose free could make room for size bytes.
func (m *Meter) has(size int) func(*core.Domain, Address) bool {
	return func(_ *core.Domain, address Address) bool {
		m.mu.Lock()
		defer m.mu.Unlock()
		return m.blocks[address] > 0 && size <= m.limit
	}
}

func (m *Meter) ask(size int) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if taken := m.stats.Used + m.asked; size > m.limit-taken {
		return cuda.Refusal(cuda.ErrOutOfMemory, "the meter's limit is %d bytes, and %d are in use", m.limit, taken)
	}
	m.asked += size
	return nil
}

// Free implements Resource.
func (m *Meter) Free(q cuda.Queue, b Block) error {
	if m == nil || m.from == nil {
		return owner.Nil("meter's resource")
	}
	if err := m.from.Free(q, b); err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.stats.Used -= b.Size
	m.stats.Blocks--
	m.blocks[b.Address]--
	if m.blocks[b.Address] == 0 {
		delete(m.blocks, b.Address)
	}
	return nil
}

// Traits implements Resource.
func (m *Meter) Traits() Traits {
	if m == nil || m.from == nil {
		return Traits{}
	}
	return m.from.Traits()
}
