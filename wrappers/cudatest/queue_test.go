package cudatest_test

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cudatest"
)

func TestPauseHoldsWorkBack(t *testing.T) {
	f := start(t)
	s, e, p, host := newStream(t, 0), newEvent(t, 0), alloc(t, 2), pinned(t, "--")
	outer, inner := pause(t, f), pause(t, f)
	ok(t, cu.MemsetD8Async(p, 'x', 2, s))
	ok(t, cu.MemcpyDtoHAsync(pointer(host), p, 2, s))
	ok(t, cu.EventRecord(e, s))
	inner()
	inner()
	time.Sleep(10 * time.Millisecond)
	is(t, cu.StreamQuery(s), cu.ErrNotReady)
	is(t, cu.StreamQuery(0), cu.ErrNotReady)
	is(t, cu.EventQuery(e), cu.ErrNotReady)
	equal(t, string(host), "--")
	outer()
	ok(t, cu.EventSynchronize(e))
	equal(t, string(host), "xx")
}

// One stream writes 1 and then another writes 2. With nothing to order them, the 1 comes last.
func TestOrderBetweenStreams(t *testing.T) {
	const legacy = 99
	for name, tt := range map[string]struct {
		first, second uint32
		event         bool
		want          string
	}{
		"unordered":                 {0, 0, false, "1"},
		"event":                     {0, 0, true, "2"},
		"legacy, then blocking":     {legacy, 0, false, "2"},
		"blocking, then legacy":     {0, legacy, false, "2"},
		"legacy, then non-blocking": {legacy, nonBlocking, false, "1"},
		"non-blocking, then legacy": {nonBlocking, legacy, false, "1"},
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t)
			stream := func(flags uint32) cu.Stream {
				if flags == legacy {
					return 0
				}
				return newStream(t, flags)
			}
			first, second, e, p := stream(tt.first), stream(tt.second), newEvent(t, 0), alloc(t, 1)
			resume := pause(t, f)
			ok(t, cu.MemsetD8Async(p, '1', 1, first))
			if tt.event {
				ok(t, cu.EventRecord(e, first))
				ok(t, cu.StreamWaitEvent(second, e, 0))
				ok(t, cu.EventRecord(e, second)) // too late to change the wait
			}
			ok(t, cu.MemsetD8Async(p, '2', 1, second))
			resume()
			ok(t, cu.CtxSynchronize())
			equal(t, download(t, p, 1), tt.want)
		})
	}
}

func TestASlowKernelDelaysOnlyItsStream(t *testing.T) {
	f := start(t)
	empty := function(t, load(t, "kernels.ptx"), "empty")
	slow, quick, before, after := newStream(t, 0), newStream(t, 0), newEvent(t, 0), newEvent(t, 0)
	var milliseconds float32
	is(t, cu.EventElapsedTime(&milliseconds, before, after), cu.ErrInvalidHandle)

	f.SetDuration("empty", 500*time.Millisecond)
	ok(t, cu.EventRecord(before, slow))
	ok(t, launchOne(t, empty, slow))
	ok(t, cu.EventRecord(after, slow))
	f.SetDuration("empty", 0)
	ok(t, launchOne(t, empty, quick))
	ok(t, cu.StreamSynchronize(quick))
	is(t, cu.EventElapsedTime(&milliseconds, before, after), cu.ErrNotReady)

	ok(t, cu.StreamSynchronize(slow))
	ok(t, cu.EventElapsedTimeV2(&milliseconds, before, after))
	if milliseconds < 500 {
		t.Errorf("the kernel took %v ms, want at least 500", milliseconds)
	}
}

func TestADestroyedStreamFinishesItsWork(t *testing.T) {
	f := start(t)
	p := alloc(t, 1)
	var s cu.Stream
	ok(t, cu.StreamCreate(&s, 0))
	resume := pause(t, f)
	ok(t, cu.MemsetD8Async(p, 'x', 1, s))
	ok(t, cu.StreamDestroy(s))
	is(t, cu.StreamDestroy(s), cu.ErrInvalidHandle)
	violated(t, f, "after it was destroyed")
	resume()
	equal(t, download(t, p, 1), "x")
}

func TestABlockedCallbackHoldsOnlyItsStream(t *testing.T) {
	cudatest.Each(t, func(t *testing.T, _ *cudatest.Driver) {
		enter(t, 0)
		held, free, p, host := newStream(t, nonBlocking), newStream(t, nonBlocking), alloc(t, 1), pinned(t, "x")
		entered, release := make(chan struct{}), make(chan struct{})
		defer close(release)
		hostFunc(t, held, func() {
			close(entered)
			<-release
		})
		<-entered
		ok(t, cu.MemcpyHtoDAsync(p, pointer(host), 1, free))
		ok(t, cu.StreamSynchronize(free))
		is(t, cu.StreamQuery(held), cu.ErrNotReady)
	})
}

func TestACallbackMayNotCallTheDriver(t *testing.T) {
	f := start(t)
	result := make(chan error, 1)
	hostFunc(t, 0, func() { result <- cu.DeviceGetCount(new(int32)) })
	is(t, <-result, cu.ErrNotPermitted)
	violated(t, f, "cuDeviceGetCount: called from a host callback")
}

func TestAFaultPoisonsOneContext(t *testing.T) {
	f := start(t)
	var context cu.Context
	var m cu.Module
	var p cu.Deviceptr
	ok(t, cu.CtxCreate(&context, 0, 0))
	ok(t, cu.ModuleLoadData(&m, image(t, "kernels.ptx")))
	ok(t, cu.MemAlloc(&p, 8))

	var ran atomic.Bool
	told := make(chan cu.Result, 1)
	f.SetFault("empty", true)
	resume := pause(t, f)
	ok(t, launchOne(t, function(t, m, "empty"), 0))
	hostFunc(t, 0, func() { ran.Store(true) })
	callback, data := cu.NewStreamCallback(func(_ cu.Stream, status cu.Result) { told <- status })
	defer data.Release()
	ok(t, cu.StreamAddCallback(0, callback, data, 0))
	resume()

	is(t, cu.StreamSynchronize(0), cu.ErrIllegalAddress)
	is(t, cu.MemFree(p), cu.ErrIllegalAddress)
	equal(t, <-told, cu.ErrIllegalAddress)
	equal(t, ran.Load(), false)
	ok(t, cu.CtxDestroy(context))
	ok(t, cu.CtxSynchronize())
}
