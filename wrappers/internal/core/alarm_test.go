package core_test

import (
	"errors"
	"sync/atomic"
	"testing"

	. "github.com/cudagen/cudagen/internal/testing/gputest"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/cudatest"
	"github.com/cudagen/cudagen/wrappers/internal/core"
	"github.com/cudagen/cudagen/wrappers/mem"
	"github.com/cudagen/cudagen/wrappers/owner"
)

var errRaised = errors.New("the alarm was raised")

// A bell is an alarm that a test raises in a kernel's place.
type bell struct {
	ref    owner.Ref
	object core.Object
	view   core.View
	raised atomic.Bool
}

func newBell(e *Env) *bell {
	b := new(bell)
	b.ref.Open("bell", nil, nil)
	b.ref.Untrack()
	b.object.Init(core.Reveal(e.GPU).Core, nil)
	b.view.Bind(&b.object, &b.ref, 0)
	b.object.MakeAlarm(func() error {
		if b.raised.Swap(false) {
			return errRaised
		}
		return nil
	})
	return b
}

// queue has work on s use the alarm and write out.
func (b *bell) queue(t *testing.T, s *cuda.Stream, out *mem.Buffer[int32]) {
	t.Helper()
	w := core.Work{Timeline: core.Reveal(s)}
	OK(t, errors.Join(w.Use(core.ViewOf(out), core.Write), w.Use(&b.view, core.Unordered)))
	OK(t, w.Do(func() error { return nil }))
}

func TestAnAlarmAlwaysReachesItsStreamOnce(t *testing.T) {
	type waiter struct {
		ofTheStream bool
		wait        func(e *Env, out *mem.Buffer[int32]) error
	}
	waiters := map[string]waiter{
		"the stream":  {true, func(e *Env, _ *mem.Buffer[int32]) error { return e.Stream.Wait(e.T.Context()) }},
		"the context": {false, func(e *Env, _ *mem.Buffer[int32]) error { return e.GPU.Wait(e.T.Context()) }},
		"the buffer":  {false, func(e *Env, out *mem.Buffer[int32]) error { return out.Wait(e.T.Context()) }},
		"a download":  {true, func(e *Env, out *mem.Buffer[int32]) error { return Err(out.Download(e.T.Context(), e.Stream)) }},
		"a download on another stream": {false, func(e *Env, out *mem.Buffer[int32]) error {
			return Err(out.Download(e.T.Context(), newStream(e)))
		}},
	}
	for name, first := range waiters {
		t.Run(name, func(t *testing.T) {
			e := Fake(t, cudatest.FakeOptions{})
			b, out := newBell(e), Keep(mem.Alloc[int32](e.GPU, 4))(t)
			b.queue(t, e.Stream, out)
			OK(t, first.wait(e, out))

			b.raised.Store(true)
			b.queue(t, e.Stream, out)
			Fails(t, first.wait(e, out), errRaised)
			OK(t, first.wait(e, out))
			if !first.ofTheStream {
				Fails(t, e.Stream.Wait(t.Context()), errRaised)
			}
			for _, later := range waiters {
				OK(t, later.wait(e, out))
			}
		})
	}
}

func TestAnAlarmLeavesOtherRangesAndNewContentsAlone(t *testing.T) {
	e := Fake(t, cudatest.FakeOptions{})
	b, arena, other := newBell(e), Keep(mem.Alloc[int32](e.GPU, 8))(t), newStream(e)
	spoilt, beside := Must(arena.View(0, 4))(t), Must(arena.View(4, 8))(t)
	b.raised.Store(true)
	b.queue(t, e.Stream, spoilt)
	Eventually(t, "the work finished", func() bool { return Must(e.Stream.Done())(t) })
	Must(beside.Download(t.Context(), other))(t)
	OK(t, spoilt.ZeroAsync(other))
	Must(arena.Download(t.Context(), other))(t)
	Fails(t, e.Stream.Wait(t.Context()), errRaised)
}

func TestAnAlarmOnAClosedStreamReachesTheContext(t *testing.T) {
	e := Fake(t, cudatest.FakeOptions{})
	b, out, s := newBell(e), Keep(mem.Alloc[int32](e.GPU, 4))(t), Must(e.GPU.NewStream())(t)
	b.raised.Store(true)
	resume := e.Fake.Pause()
	b.queue(t, s, out)
	OK(t, s.Close())
	resume()
	Fails(t, e.GPU.Wait(t.Context()), errRaised)
	OK(t, e.GPU.Wait(t.Context()))
}

func TestASharedAlarmCountsForAllTheWorkQueuedBeforeItWasHeard(t *testing.T) {
	e := Fake(t, cudatest.FakeOptions{})
	b, other := newBell(e), newStream(e)
	x, y := Keep(mem.Alloc[int32](e.GPU, 4))(t), Keep(mem.Alloc[int32](e.GPU, 4))(t)
	b.queue(t, e.Stream, x)
	b.queue(t, other, y)
	b.raised.Store(true)
	Fails(t, e.Stream.Wait(t.Context()), errRaised)
	Fails(t, other.Wait(t.Context()), errRaised)

	b.queue(t, other, y)
	OK(t, other.Wait(t.Context()))
}

func TestEachMistakeReachesTheContextAndOneWaitClearsTheStream(t *testing.T) {
	e := Fake(t, cudatest.FakeOptions{})
	b, x, y := newBell(e), Keep(mem.Alloc[int32](e.GPU, 4))(t), Keep(mem.Alloc[int32](e.GPU, 4))(t)
	for _, out := range []*mem.Buffer[int32]{x, y, x} {
		b.raised.Store(true)
		b.queue(t, e.Stream, out)
		Fails(t, e.GPU.Wait(t.Context()), errRaised)
	}
	OK(t, e.Stream.Callback(func() { panic("late") }))
	Fails(t, e.GPU.Wait(t.Context()), cuda.ErrCallbackFailed)
	Fails(t, e.Stream.Wait(t.Context()), errRaised)
	Must(y.Download(t.Context(), e.Stream))(t)
}

func TestAKernelKeepsANoticeAndAFillReplacesIt(t *testing.T) {
	e := Fake(t, cudatest.FakeOptions{})
	b, x, touch := newBell(e), Keep(mem.Alloc[int32](e.GPU, 4))(t), kernels(e, "touch")["touch"]
	b.raised.Store(true)
	b.queue(t, e.Stream, x)
	OK(t, touch.Grid(1).Block(1).Launch(newStream(e), x))
	Fails(t, Err(x.Get(t.Context(), 0)), errRaised)

	b.raised.Store(true)
	b.queue(t, e.Stream, x)
	OK(t, x.Fill(t.Context(), 5))
	Equal(t, Must(x.Get(t.Context(), 0))(t), 5)
	Fails(t, e.Stream.Wait(t.Context()), errRaised)
}
