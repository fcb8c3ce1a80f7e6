package core_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/graph"
	"github.com/cudagen/cudagen/wrappers/mem"
)

// A span is a view with its part of the model.
type span struct {
	*mem.Buffer[int32]
	model []int32
}

func (a *actor) spanOf(c *cell, n int) span {
	lo := a.IntN(len(c.model) - n + 1)
	v, err := c.buffer.View(lo, lo+n)
	if err != nil {
		a.T.Error(err)
	}
	return span{v, c.model[lo : lo+n]}
}

func (v span) set(value int32) {
	for i := range v.model {
		v.model[i] = value
	}
}

// ifQueued changes the model if the call succeeded.
func ifQueued(err error, change func()) error {
	if err == nil {
		change()
	}
	return err
}

// A turn is what a move on the cells works with. from is as long as to, and of another buffer.
type turn struct {
	*actor
	s        *cuda.Stream
	cell     *cell
	to, from span
	value    int32
}

var background = context.Background()

var cellMoves = []struct {
	name   string
	weight int
	move   func(m turn) error
}{
	{"fill", 12, func(m turn) error { return ifQueued(m.to.FillAsync(m.s, m.value), func() { m.to.set(m.value) }) }},
	{"copy", 12, func(m turn) error {
		return ifQueued(m.to.CopyAsync(m.s, m.from.Buffer), func() { copy(m.to.model, m.from.model) })
	}},
	{"kernel", 12, func(m turn) error {
		return ifQueued(m.mix.Cover(m.to.Len()).Launch(m.s, m.to.Buffer, m.from.Buffer, int32(m.to.Len())), func() {
			for i := 0; i < len(m.to.model) && m.Fake == nil; i++ { // the fake runs none
				m.to.model[i] = m.to.model[i]*3 + m.from.model[i]
			}
		})
	}},
	{"Do", 2, func(m turn) error {
		return ifQueued(m.s.Do(func(raw cu.Stream) error {
			return cu.MemsetD32Async(mem.Address(m.to.Ptr()), uint32(m.value), uint64(m.to.Len()), raw)
		}, m.to.Buffer), func() { m.to.set(m.value) })
	}},
	{"graph", 1, func(m turn) error {
		g, err := graph.Capture(m.GPU, func(s *cuda.Stream) error { return m.to.FillAsync(s, m.value) })
		if err != nil {
			return err
		}
		exec, err := g.Instantiate(graph.ExecOptions{})
		if err == nil {
			err = ifQueued(exec.Launch(m.s), func() { m.to.set(m.value) })
		}
		return errors.Join(err, exec.Close(), g.Close())
	}},
	{"write", 6, func(m turn) error {
		return ifQueued(m.to.Write(background, m.s, m.from.model), func() { copy(m.to.model, m.from.model) })
	}},
	{"read", 5, func(m turn) error {
		got, err := m.to.Download(background, m.s)
		if err != nil {
			return err
		}
		return compare(got, m.to.model)
	}},
	{"host", 4, func(m turn) error {
		err := m.to.Host(background, func(data []int32) error { return compare(data, m.to.model) })
		if errors.Is(err, cuda.ErrInvalidValue) { // device memory
			return nil
		}
		return err
	}},
	{"cancelled read", 3, func(m turn) error {
		ctx, cancel := m.impatient()
		defer cancel()
		got, err := m.to.Download(ctx, m.s)
		if err != nil {
			return unlessLate(err)
		}
		return compare(got, m.to.model)
	}},
	{"cancelled write", 3, func(m turn) error {
		ctx, cancel := m.impatient()
		defer cancel()
		err := m.to.Write(ctx, m.s, m.from.model)
		if m.value%2 == 0 {
			err = errors.Join(unlessLate(err), m.to.Copy(ctx, m.from.Buffer))
		}
		// Whatever became of that, the next call comes after it.
		m.to.set(m.value)
		return errors.Join(m.to.FillAsync(m.Stream, m.value), unlessLate(err))
	}},
	{"request", 4, turn.request},
	{"renew", 6, func(m turn) error { return m.renew(m.cell, m.s) }},
}

// request has a stream of its own. It closes a buffer between two pieces of work, and the stream with both unfinished.
func (m turn) request() error {
	s, err := m.GPU.NewStream()
	if err != nil {
		return err
	}
	scratch, err := mem.AllocFrom[int32](s, m.resources[m.IntN(len(m.resources))], 16)
	slow := func() error { return m.stall.Launch(s, int64(30*time.Microsecond)) }
	err = errors.Join(err, slow(), scratch.ZeroAsync(s), scratch.Close(), slow(), slow(), m.to.FillAsync(s, m.value))
	m.to.set(m.value)
	return errors.Join(err, s.Close())
}

func unlessLate(err error) error {
	if errors.Is(err, context.DeadlineExceeded) {
		return nil
	}
	return err
}

var freeMoves = []struct {
	name   string
	weight int
	move   func(a *actor, s *cuda.Stream) error
}{
	{"stall", 8, func(a *actor, s *cuda.Stream) error { return a.stall.Launch(s, int64(30*time.Microsecond)) }},
	{"callback", 1, func(_ *actor, s *cuda.Stream) error { return s.Callback(func() {}) }},
	{"count", 3, func(a *actor, s *cuda.Stream) error {
		return ifQueued(a.count.Launch(s, a.counter), func() { a.counted.Add(1) })
	}},
	{"new stream", 6, func(a *actor, _ *cuda.Stream) error {
		s, err := a.GPU.NewStream()
		if err != nil {
			return err
		}
		return a.streams[a.IntN(len(a.streams))].Swap(s).Close()
	}},
	{"cancelled wait", 3, func(a *actor, s *cuda.Stream) error {
		ctx, cancel := a.impatient()
		defer cancel()
		return unlessLate(s.Wait(ctx))
	}},
	{"follow", 1, func(a *actor, s *cuda.Stream) error { return s.AfterStream(a.pick()) }},
	{"borrow", 4, func(a *actor, s *cuda.Stream) error { // its Close waits, while the stream goes on
		b, err := mem.Borrow[int32](a.GPU, mem.Address(a.counter.Ptr()), 1)
		if err != nil {
			return err
		}
		return errors.Join(s.Enqueue("use", func(cuda.Queue) error { return nil }, b), b.Close())
	}},
	{"unlocked write", 2, func(a *actor, s *cuda.Stream) error {
		if value := a.Int32(); value%2 == 0 {
			return a.uniform.FillAsync(s, value)
		}
		return a.uniform.Write(background, s, slices.Repeat([]int32{a.Int32()}, a.uniform.Len()))
	}},
	{"unlocked read", 2, func(a *actor, s *cuda.Stream) error {
		got, err := a.uniform.Download(background, s)
		if err != nil {
			return err
		}
		return compare(got, slices.Repeat(got[:1], len(got)))
	}},
}

// move makes one. A call on a stream that was closed under it must have done nothing.
func (a *actor) move() (name string, err error) {
	name, err = a.anyMove(a.pick())
	if errors.Is(err, cuda.ErrClosed) && containsOnly(err, "the stream is closed") {
		return name, nil
	}
	return name, err
}

func containsOnly(err error, text string) bool {
	for line := range strings.SplitSeq(err.Error(), "\n") {
		if !strings.HasSuffix(line, text) {
			return false
		}
	}
	return true
}

func (a *actor) anyMove(s *cuda.Stream) (string, error) {
	choice := a.IntN(100) // the sum of the weights
	for _, m := range freeMoves {
		choice -= m.weight
		if choice < 0 {
			return m.name, m.move(a, s)
		}
	}
	i := a.IntN(len(a.cells))
	j := (i + 1 + a.IntN(len(a.cells)-1)) % len(a.cells)
	for _, k := range []int{min(i, j), max(i, j)} {
		a.cells[k].Lock()
		defer a.cells[k].Unlock()
	}
	to, from := &a.cells[i], &a.cells[j]
	n := min(len(to.model), len(from.model))
	if a.IntN(3) > 0 {
		n = 1 + a.IntN(n)
	}
	for _, m := range cellMoves {
		choice -= m.weight
		if choice < 0 {
			return m.name, m.move(turn{a, s, to, a.spanOf(to, n), a.spanOf(from, n), a.Int32()})
		}
	}
	return "choose", errors.New("the weights add up to less than 100")
}
