package cudatest_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cudatest"
)

func TestASeedShufflesOnlyWhatIsUnordered(t *testing.T) {
	needFake(t)
	const seeds = 20
	orders := map[string]bool{}
	for seed := range uint64(seeds) {
		t.Run(fmt.Sprint(seed+1), func(t *testing.T) {
			f := cudatest.NewFake(t, cudatest.FakeOptions{Seed: seed + 1})
			enter(t, 0)
			streams, e := []cu.Stream{newStream(t, 0), newStream(t, 0), newStream(t, 0)}, newEvent(t, 0)
			log := make(chan rune, 32)
			write := func(s cu.Stream, text string) {
				for _, letter := range text {
					hostFunc(t, s, func() { log <- letter })
				}
			}
			resume := pause(t, f)
			write(streams[0], "abcd")
			ok(t, cu.EventRecord(e, streams[0]))
			write(streams[1], "1234")
			write(streams[2], "WX")
			ok(t, cu.StreamWaitEvent(streams[2], e, 0))
			write(streams[2], "YZ")
			write(0, ".")
			write(streams[1], "5")
			resume()
			ok(t, cu.CtxSynchronize())
			close(log)

			var order []rune
			for letter := range log {
				order = append(order, letter)
			}
			orders[string(order)] = true
			for _, chain := range []string{"abcdYZ.5", "1234.5", "WXYZ.5"} {
				others := func(letter rune) bool { return !strings.ContainsRune(chain, letter) }
				equal(t, string(slices.DeleteFunc(slices.Clone(order), others)), chain)
			}
		})
	}
	if len(orders) < seeds/2 {
		t.Errorf("%d seeds gave only the orders %v", seeds, orders)
	}
}

// The worker keeps the lock until nothing can run, so only a hold lets anyone see half of the work done.
func TestASeedHoldsWorkBack(t *testing.T) {
	f := cudatest.NewFake(t, cudatest.FakeOptions{Seed: 1})
	enter(t, 0)
	s, first, p := newStream(t, nonBlocking), newEvent(t, 0), alloc(t, 1)
	for range 100 {
		resume := pause(t, f)
		ok(t, cu.EventRecord(first, s))
		for range 200 {
			ok(t, cu.MemsetD8Async(p, 0, 1, s))
		}
		resume()
		ok(t, cu.EventSynchronize(first))
		unfinished := cu.StreamQuery(s) != nil
		ok(t, cu.StreamSynchronize(s))
		if unfinished {
			return
		}
	}
	t.Error("the stream was never held back")
}

// relay passes a byte through n streams, events and buffers that are all alive and busy at once.
func relay(t testing.TB, f *cudatest.Fake, n int) {
	streams, events, buffers := make([]cu.Stream, n), make([]cu.Event, n), make([]cu.Deviceptr, n)
	resume := f.Pause()
	defer resume()
	for i := range n {
		ok(t, cu.StreamCreate(&streams[i], uint32(i%2)))
		ok(t, cu.EventCreate(&events[i], 0))
		ok(t, cu.MemAlloc(&buffers[i], 1))
		if i == 0 {
			ok(t, cu.MemsetD8Async(buffers[0], 'x', 1, streams[0]))
		} else {
			ok(t, cu.StreamWaitEvent(streams[i], events[i-1], 0))
			ok(t, cu.MemcpyAsync(buffers[i], buffers[i-1], 1, streams[i]))
		}
		ok(t, cu.EventRecord(events[i], streams[i]))
		is(t, cu.StreamQuery(streams[i]), cu.ErrNotReady)
	}
	resume()
	ok(t, cu.CtxSynchronize())
	for _, i := range rand.New(rand.NewPCG(1, 2)).Perm(n) {
		equal(t, download(t, buffers[i], 1), "x")
		ok(t, cu.MemFree(buffers[i]))
		ok(t, cu.EventDestroy(events[i]))
		ok(t, cu.StreamDestroy(streams[i]))
	}
}

func TestManyBusyStreams(t *testing.T) {
	for seed, n := range []int{10000, 500} {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			f := cudatest.NewFake(t, cudatest.FakeOptions{Seed: uint64(seed)})
			enter(t, 0)
			relay(t, f, n)
		})
	}
}

func BenchmarkBusyStreams(b *testing.B) {
	for _, n := range []int{2000, 20000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			f := start(b)
			for b.Loop() {
				relay(b, f, n)
			}
		})
	}
}
