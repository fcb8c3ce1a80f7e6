package cudatest_test

import (
	"runtime"
	"slices"
	"testing"
	"time"
	"unsafe"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cudatest"
)

// stalled starts a call on another thread, and returns once the fake lists it as its next stall.
// finish checks that the call succeeds.
func stalled(t *testing.T, f *cudatest.Fake, symbol string, call func() error) (finish func()) {
	t.Helper()
	want := append(f.Stalls(), symbol)
	result := make(chan error, 1)
	go func() { result <- call() }()
	for len(f.Stalls()) < len(want) {
		select {
		case err := <-result:
			t.Fatalf("%s returned %v without waiting", symbol, err)
		case <-time.After(time.Millisecond):
		}
	}
	if got := f.Stalls(); !slices.Equal(got, want) {
		t.Fatalf("got stalls %v, want %v", got, want)
	}
	return func() {
		t.Helper()
		ok(t, <-result)
	}
}

func current(t *testing.T) cu.In {
	t.Helper()
	var context cu.Context
	ok(t, cu.CtxGetCurrent(&context))
	return cu.In(context)
}

func newLibrary(t *testing.T) (library cu.Library) {
	t.Helper()
	ok(t, cu.LibraryLoadData(&library, image(t, "kernels.ptx"), nil, nil, 0, nil, nil, 0))
	return library
}

// Each prepares a call that waits for its context's work.
var stallingCalls = map[string]func(t *testing.T, in cu.In) func() error{
	"cuMemFree_v2": func(t *testing.T, in cu.In) func() error {
		var p cu.Deviceptr
		ok(t, cu.MemAlloc(&p, 1))
		return func() error { return in.MemFree(p) }
	},
	"cuMemFreeHost": func(t *testing.T, in cu.In) func() error {
		var p unsafe.Pointer
		ok(t, cu.MemHostAlloc(&p, 1, 0))
		return func() error { return in.MemFreeHost(p) }
	},
	"cuMemHostUnregister": func(t *testing.T, in cu.In) func() error {
		ok(t, cu.MemHostRegister(pointer(registrable[:]), 8, 0))
		return func() error { return in.MemHostUnregister(pointer(registrable[:])) }
	},
	"cuModuleLoadData": func(t *testing.T, in cu.In) func() error {
		m, data := new(cu.Module), image(t, "kernels.ptx")
		t.Cleanup(func() { ok(t, cu.ModuleUnload(*m)) })
		return func() error { return in.ModuleLoadData(m, data) }
	},
	"cuModuleUnload": func(t *testing.T, in cu.In) func() error {
		var m cu.Module
		ok(t, cu.ModuleLoadData(&m, image(t, "kernels.ptx")))
		return func() error { return in.ModuleUnload(m) }
	},
	"cuLibraryGetModule": func(t *testing.T, in cu.In) func() error {
		library := newLibrary(t)
		t.Cleanup(func() { ok(t, cu.LibraryUnload(library)) })
		return func() error { return in.LibraryGetModule(new(cu.Module), library) }
	},
	"cuLibraryUnload": func(t *testing.T, _ cu.In) func() error {
		library := newLibrary(t)
		ok(t, cu.LibraryGetModule(new(cu.Module), library))
		return func() error { return cu.LibraryUnload(library) }
	},
	"cuArrayDestroy": func(t *testing.T, in cu.In) func() error {
		var a cu.Array
		ok(t, cu.Array3DCreate(&a, &cu.Array3DDescriptor{Width: 4, Format: cu.AdFormatFloat, NumChannels: 1}))
		return func() error { return in.ArrayDestroy(a) }
	},
	"cuCtxSetLimit": func(_ *testing.T, in cu.In) func() error {
		return func() error { return in.CtxSetLimit(cu.LimitStackSize, 2048) }
	},
}

func TestCallsThatStallTheirContext(t *testing.T) {
	for symbol, prepare := range stallingCalls {
		t.Run(symbol, func(t *testing.T) {
			f := cudatest.NewFake(t, cudatest.FakeOptions{})
			elsewhere := cu.In(enter(t, 1))
			in := cu.In(enter(t, 0))
			busy, idle, e, p := newStream(t, nonBlocking), newStream(t, nonBlocking), newEvent(t, 0), alloc(t, 2)
			empty, old := function(t, load(t, "kernels.ptx"), "empty"), newEvent(t, 0)
			call := prepare(t, in)
			resume := pause(t, f)
			ok(t, launchOne(t, empty, busy))
			finishes := []func(){stalled(t, f, symbol, call)}
			ok(t, elsewhere.StreamQuery(0))
			for name, bystander := range map[string]func() error{
				"cuLaunchKernel": func() error { return in.LaunchKernel(empty, 1, 1, 1, 1, 1, 1, 0, idle, nil, nil) },
				"cuMemcpyAsync":  func() error { return in.MemcpyAsync(p, p+1, 1, idle) },
				"cuEventRecord":  func() error { return in.EventRecord(e, idle) },
				"cuEventQuery":   func() error { return in.EventQuery(old) },
				"cuStreamQuery":  func() error { return in.StreamQuery(0) },
			} {
				if symbol == "cuModuleUnload" {
					ok(t, bystander())
				} else {
					finishes = append(finishes, stalled(t, f, name, bystander))
				}
			}
			resume()
			for _, finish := range finishes {
				finish()
			}
			equal(t, len(f.TakeStalls()), len(finishes))
			equal(t, len(f.Stalls()), 0)
		})
	}
}

func TestAnIdleContextStallsNothing(t *testing.T) {
	f := start(t)
	for _, prepare := range stallingCalls {
		ok(t, prepare(t, current(t))())
	}
	equal(t, len(f.Stalls()), 0)
}

func TestAWaitForBookkeepingIsNoStall(t *testing.T) {
	for symbol, prepare := range stallingCalls {
		t.Run(symbol, func(t *testing.T) {
			f := start(t)
			in, s, other, e := current(t), newStream(t, nonBlocking), newStream(t, nonBlocking), newEvent(t, 0)
			call := prepare(t, in)
			resume := pause(t, f)
			var pooled cu.Deviceptr
			ok(t, cu.MemAllocAsync(&pooled, 1, s))
			ok(t, cu.MemFreeAsync(pooled, s))
			ok(t, cu.EventRecord(e, s))
			ok(t, cu.StreamWaitEvent(other, e, 0))
			calls, result := f.Calls(symbol), make(chan error, 1)
			go func() { result <- call() }()
			for f.Calls(symbol) == calls {
				runtime.Gosched()
			}
			if stalls := f.Stalls(); len(stalls) > 0 {
				t.Errorf("got stalls %v", stalls)
			} else {
				is(t, cu.EventQuery(e), cu.ErrNotReady) // nor is anyone held up
			}
			resume()
			ok(t, <-result)
			equal(t, len(f.Stalls()), 0)
		})
	}
}

func TestAWaitForAnotherContextsWorkIsAStall(t *testing.T) {
	f := cudatest.NewFake(t, cudatest.FakeOptions{})
	elsewhere := cu.In(enter(t, 1))
	far, e, p := newStream(t, nonBlocking), newEvent(t, 0), alloc(t, 1)
	in := cu.In(enter(t, 0))
	near, free := newStream(t, nonBlocking), stallingCalls["cuMemFree_v2"](t, in)
	resume := pause(t, f)
	ok(t, elsewhere.MemsetD8Async(p, 0, 1, far))
	ok(t, elsewhere.EventRecord(e, far))
	ok(t, in.StreamWaitEvent(near, e, 0))
	finish := stalled(t, f, "cuMemFree_v2", free)
	resume()
	finish()
}

func TestCallsThatNeverStall(t *testing.T) {
	f := start(t)
	m, library, p := load(t, "kernels.ptx"), newLibrary(t), alloc(t, 1)
	t.Cleanup(func() { ok(t, cu.LibraryUnload(library)) })
	var s cu.Stream
	var e cu.Event
	var pooled, plain cu.Deviceptr
	ok(t, cu.LibraryGetModule(new(cu.Module), library))
	ok(t, cu.MemAllocAsync(&pooled, 1, 0))
	ok(t, cu.StreamSynchronize(0))

	pause(t, f)
	ok(t, cu.StreamCreate(&s, 0))
	ok(t, cu.EventCreate(&e, 0))
	ok(t, cu.MemsetD8Async(p, 0, 1, s))
	ok(t, cu.EventRecord(e, s))
	function(t, m, "empty")
	ok(t, cu.LibraryGetModule(new(cu.Module), library))
	ok(t, cu.MemFree(pooled))
	ok(t, cu.MemAlloc(&plain, 1))
	ok(t, cu.MemFreeAsync(plain, s))
	ok(t, cu.EventDestroy(e))
	ok(t, cu.StreamDestroy(s))
	equal(t, len(f.Stalls()), 0)
}

func TestAFullStream(t *testing.T) {
	for symbol, depth := range map[string]int{
		"cuLaunchKernel": 1021, "cuMemsetD8Async": 1021, "cuMemcpyAsync": 1021, "cuMemcpyHtoDAsync_v2": 62,
	} {
		t.Run(symbol, func(t *testing.T) {
			f := start(t)
			in, pageable := current(t), make([]byte, 64<<10)
			s, other, e, p := newStream(t, nonBlocking), newStream(t, nonBlocking), newEvent(t, 0), alloc(t, 64<<10)
			empty := function(t, load(t, "kernels.ptx"), "empty")
			queue := map[string]func() error{
				"cuLaunchKernel":       func() error { return in.LaunchKernel(empty, 1, 1, 1, 1, 1, 1, 0, s, nil, nil) },
				"cuMemsetD8Async":      func() error { return in.MemsetD8Async(p, 0, 1, s) },
				"cuMemcpyAsync":        func() error { return in.MemcpyAsync(p, p+1, 1, s) },
				"cuMemcpyHtoDAsync_v2": func() error { return in.MemcpyHtoDAsync(p, pointer(pageable), 64<<10, s) },
			}[symbol]
			resume := pause(t, f)
			for range depth {
				ok(t, queue())
			}
			var pooled cu.Deviceptr
			ok(t, cu.EventRecord(e, s))
			hostFunc(t, s, func() {})
			ok(t, cu.MemAllocAsync(&pooled, 1, s))
			ok(t, cu.MemFreeAsync(pooled, s))
			is(t, cu.StreamQuery(s), cu.ErrNotReady)
			equal(t, len(f.Stalls()), 0)

			finishes := []func(){
				stalled(t, f, symbol, queue),
				stalled(t, f, symbol, queue),
				stalled(t, f, "cuEventRecord", func() error { return in.EventRecord(e, s) }),
				stalled(t, f, "cuStreamQuery", func() error {
					_ = in.StreamQuery(s) // ready or not
					return nil
				}),
			}
			is(t, cu.EventQuery(e), cu.ErrNotReady)
			ok(t, cu.StreamIsCapturing(s, new(cu.StreamCaptureStatus)))
			ok(t, launchOne(t, empty, other))
			resume()
			for _, finish := range finishes {
				finish()
			}
			ok(t, cu.CtxSynchronize())
		})
	}
}
