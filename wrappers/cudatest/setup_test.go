package cudatest_test

import (
	"errors"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"
	"unsafe"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cudatest"
)

const nonBlocking = uint32(cu.StreamNonBlocking)

func ok(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func is(t testing.TB, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func equal[T comparable](t testing.TB, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got %v, want %v", got, want)
	}
}

// violated takes the fake's violations, which must be one that contains text.
func violated(t testing.TB, f *cudatest.Fake, text string) {
	t.Helper()
	if got := f.TakeViolations(); len(got) != 1 || !strings.Contains(got[0].String(), text) {
		t.Fatalf("got violations %v, want one with %q", got, text)
	}
}

// enter makes a device's primary context current until the test ends.
func enter(t testing.TB, device cu.Device) (context cu.Context) {
	t.Helper()
	runtime.LockOSThread()
	t.Cleanup(runtime.UnlockOSThread)
	ok(t, cu.Init(0))
	ok(t, cu.DevicePrimaryCtxRetain(&context, device))
	ok(t, cu.CtxPushCurrent(context))
	t.Cleanup(func() {
		ok(t, cu.CtxPopCurrent(nil))
		ok(t, cu.DevicePrimaryCtxRelease(device))
	})
	return context
}

// start installs a default fake and enters its first device.
func start(t testing.TB) *cudatest.Fake {
	t.Helper()
	f := cudatest.NewFake(t, cudatest.FakeOptions{})
	enter(t, 0)
	return f
}

// pause is Fake.Pause, ended before the cleanups that would wait for the queued work.
func pause(t testing.TB, f *cudatest.Fake) (resume func()) {
	resume = f.Pause()
	t.Cleanup(resume)
	return resume
}

func newStream(t testing.TB, flags uint32) (s cu.Stream) {
	t.Helper()
	ok(t, cu.StreamCreate(&s, flags))
	t.Cleanup(func() { ok(t, cu.StreamDestroy(s)) })
	return s
}

func newEvent(t testing.TB, flags uint32) (e cu.Event) {
	t.Helper()
	ok(t, cu.EventCreate(&e, flags))
	t.Cleanup(func() { ok(t, cu.EventDestroy(e)) })
	return e
}

func alloc(t testing.TB, size uint64) (p cu.Deviceptr) {
	t.Helper()
	ok(t, cu.MemAlloc(&p, size))
	t.Cleanup(func() { ok(t, cu.MemFree(p)) })
	return p
}

func pinned(t testing.TB, text string) []byte {
	t.Helper()
	var p unsafe.Pointer
	ok(t, cu.MemHostAlloc(&p, uint64(len(text)), 0))
	t.Cleanup(func() { ok(t, cu.MemFreeHost(p)) })
	return append(unsafe.Slice((*byte)(p), len(text))[:0], text...)
}

func pointer(b []byte) unsafe.Pointer { return unsafe.Pointer(&b[0]) }

func download(t testing.TB, p cu.Deviceptr, size uint64) string {
	t.Helper()
	b := make([]byte, size)
	ok(t, cu.MemcpyDtoH(pointer(b), p, size))
	return string(b)
}

func image(t testing.TB, file string) unsafe.Pointer {
	t.Helper()
	data, err := os.ReadFile("testdata/" + file)
	ok(t, err)
	return pointer(append(data, 0))
}

func load(t testing.TB, file string) (m cu.Module) {
	t.Helper()
	ok(t, cu.ModuleLoadData(&m, image(t, file)))
	t.Cleanup(func() { ok(t, cu.ModuleUnload(m)) })
	return m
}

func function(t testing.TB, m cu.Module, name string) (f cu.Function) {
	t.Helper()
	ok(t, cu.ModuleGetFunction(&f, m, name))
	return f
}

// pointers gives the kernelParams of a launch, pinned until the test ends.
func pointers(t testing.TB, args ...unsafe.Pointer) *unsafe.Pointer {
	if len(args) == 0 {
		return nil
	}
	var pinner runtime.Pinner
	t.Cleanup(pinner.Unpin)
	for _, arg := range args {
		pinner.Pin(arg)
	}
	return &args[0]
}

func launchOne(t testing.TB, f cu.Function, s cu.Stream, args ...unsafe.Pointer) error {
	return cu.LaunchKernel(f, 1, 1, 1, 1, 1, 1, 0, s, pointers(t, args...), nil)
}

func hostFunc(t testing.TB, s cu.Stream, run func()) {
	t.Helper()
	callback, data := cu.NewHostFn(run)
	t.Cleanup(data.Release)
	ok(t, cu.LaunchHostFunc(s, callback, data))
}

// resumeSoon ends a pause after a while, and returns a function that says whether it has.
func resumeSoon(resume func()) (resumed func() bool) {
	done := make(chan struct{})
	time.AfterFunc(30*time.Millisecond, func() {
		close(done)
		resume()
	})
	return func() bool {
		select {
		case <-done:
			return true
		default:
			return false
		}
	}
}
