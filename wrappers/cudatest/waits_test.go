package cudatest_test

import (
	"errors"
	"runtime"
	"testing"
	"unsafe"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cudatest"
)

// poll asks until the stream has finished, and never synchronizes.
func poll(s cu.Stream) error {
	for {
		if err := cu.StreamQuery(s); !errors.Is(err, cu.ErrNotReady) {
			return err
		}
		runtime.Gosched()
	}
}

// A history is a stream that has finished some work, with an event on either side of it.
type history struct {
	s, idle       cu.Stream
	before, after cu.Event
}

func record(t *testing.T, work func(cu.Stream)) history {
	t.Helper()
	h := history{newStream(t, nonBlocking), newStream(t, nonBlocking), newEvent(t, 0), newEvent(t, 0)}
	ok(t, cu.EventRecord(h.before, h.s))
	work(h.s)
	ok(t, cu.EventRecord(h.after, h.s))
	ok(t, poll(h.s))
	return h
}

var waysToWait = map[string]struct {
	wait            func(history) error
	covers, flushes bool
}{
	"stream":       {func(h history) error { return cu.StreamSynchronize(h.s) }, true, true},
	"later event":  {func(h history) error { return cu.EventSynchronize(h.after) }, true, true},
	"context":      {func(history) error { return cu.CtxSynchronize() }, true, true},
	"older event":  {func(h history) error { return cu.EventSynchronize(h.before) }, false, true},
	"idle stream":  {func(h history) error { return cu.StreamSynchronize(h.idle) }, false, true},
	"stream query": {func(h history) error { return cu.StreamQuery(h.s) }, false, false},
	"event query":  {func(h history) error { return cu.EventQuery(h.after) }, false, false},
}

func available(t *testing.T) (free uint64) {
	t.Helper()
	ok(t, cu.MemGetInfo(&free, new(uint64)))
	return free
}

func TestPlainMemoryFreedInOrderNeedsASynchronize(t *testing.T) {
	for name, tt := range waysToWait {
		t.Run(name, func(t *testing.T) {
			cudatest.NewFake(t, cudatest.FakeOptions{Memory: 1000})
			enter(t, 0)
			var p cu.Deviceptr
			ok(t, cu.MemAlloc(&p, 600))
			h := record(t, func(s cu.Stream) { ok(t, cu.MemFreeAsync(p, s)) })
			equal(t, available(t), 400)
			ok(t, tt.wait(h))
			if !tt.covers {
				is(t, cu.MemAlloc(&p, 600), cu.ErrOutOfMemory)
				ok(t, cu.CtxSynchronize())
			}
			ok(t, tt.wait(h))
			equal(t, available(t), 1000)
			alloc(t, 1000)
		})
	}
}

func TestEndingAContextGivesItsFreedMemoryBack(t *testing.T) {
	cudatest.NewFake(t, cudatest.FakeOptions{Memory: 1000})
	enter(t, 0)
	var context cu.Context
	var p cu.Deviceptr
	ok(t, cu.CtxCreate(&context, 0, 0))
	ok(t, cu.MemAlloc(&p, 600))
	ok(t, cu.MemFreeAsync(p, 0))
	ok(t, cu.CtxDestroy(context))
	equal(t, available(t), 1000)
}

func TestWhatAFreeInOrderTakes(t *testing.T) {
	f := start(t)
	is(t, cu.MemFreeAsync(managed(t), 0), cu.ErrNotSupported)
	is(t, cu.MemFreeAsync(address(pinned(t, "x")), 0), cu.ErrInvalidValue)
	violated(t, f, "not of a kind that this call frees")

	var p cu.Deviceptr
	ok(t, cu.MemAlloc(&p, 1))
	pause(t, f)
	ok(t, cu.MemFreeAsync(p, 0))
	which, kind := cu.PointerAttributeMemoryType, uint32(99)
	ok(t, cu.PointerGetAttributes(1, &which, pointers(t, unsafe.Pointer(&kind)), p))
	equal(t, kind, 0)
}

func TestOnlyASynchronizeFlushesPrintf(t *testing.T) {
	for name, tt := range waysToWait {
		t.Run(name, func(t *testing.T) {
			f := cudatest.NewFake(t, cudatest.FakeOptions{})
			elsewhere := cu.In(enter(t, 1))
			enter(t, 0)
			empty := function(t, load(t, "kernels.ptx"), "empty")
			h := record(t, func(s cu.Stream) {
				ok(t, launchOne(t, empty, s))
				f.SetPrints("empty")
				ok(t, launchOne(t, empty, s))
				ok(t, launchOne(t, empty, s))
			})
			ok(t, elsewhere.CtxSynchronize())
			equal(t, f.Printed(), 0)
			ok(t, tt.wait(h))
			equal(t, f.Printed(), map[bool]int{true: 2}[tt.flushes])
		})
	}
}

func TestAFaultWithAChosenStatus(t *testing.T) {
	for _, status := range []cu.Result{cu.ErrEccUncorrectable, cu.ErrNvlinkUncorrectable} {
		t.Run(status.Error(), func(t *testing.T) {
			f := start(t)
			var m cu.Module
			ok(t, cu.ModuleLoadData(&m, image(t, "kernels.ptx")))
			f.SetFaultStatus("empty", status)
			ok(t, launchOne(t, function(t, m, "empty"), 0))
			is(t, cu.StreamSynchronize(0), status)
			is(t, cu.MemAlloc(new(cu.Deviceptr), 1), status)
		})
	}
}
