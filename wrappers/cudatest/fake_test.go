package cudatest_test

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
	"unsafe"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cudatest"
)

// spy is a test whose verdict the real test examines.
type spy struct {
	testing.TB
	log      strings.Builder
	cleanups []func()
}

func (s *spy) Cleanup(f func())          { s.cleanups = append(s.cleanups, f) }
func (s *spy) Error(args ...any)         { s.Errorf("%s", fmt.Sprint(args...)) }
func (s *spy) Fatal(args ...any)         { s.Fatalf("%s", fmt.Sprint(args...)) }
func (s *spy) Errorf(f string, a ...any) { fmt.Fprintf(&s.log, "FAIL "+f+"\n", a...) }
func (s *spy) Fatalf(f string, a ...any) { s.Errorf(f, a...); runtime.Goexit() }
func (s *spy) Skipf(f string, a ...any)  { fmt.Fprintf(&s.log, "SKIP "+f+"\n", a...); runtime.Goexit() }

func verdict(t *testing.T, test func(testing.TB)) string {
	s := &spy{TB: t}
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer func() {
			for _, cleanup := range slices.Backward(s.cleanups) {
				cleanup()
			}
		}()
		test(s)
	}()
	<-done
	return s.log.String()
}

// needFake skips the test where the fake is not built.
func needFake(t *testing.T) {
	t.Helper()
	var skipped bool
	t.Run("available", func(t *testing.T) {
		defer func() { skipped = t.Skipped() }()
		cudatest.NewFake(t, cudatest.FakeOptions{})
	})
	if skipped {
		t.SkipNow()
	}
}

func TestVerdicts(t *testing.T) {
	needFake(t)
	for name, tt := range map[string]struct {
		test func(testing.TB)
		want string
	}{
		"clean": {func(t testing.TB) { start(t); alloc(t, 8) }, ""},
		"leak hidden by the context's end": {func(t testing.TB) {
			start(t)
			ok(t, cu.MemAlloc(new(cu.Deviceptr), 24))
		}, "(24 bytes) on device 0, made by cuMemAlloc_v2"},
		"violation": {func(t testing.TB) {
			start(t)
			is(t, cu.EventQuery(7), cu.ErrInvalidHandle)
		}, "FAIL cudatest: violation: cuEventQuery: event 0x7 was never created"},
		"paused and slow at the end": {func(t testing.TB) {
			f := cudatest.NewFake(t, cudatest.FakeOptions{})
			runtime.LockOSThread()
			ok(t, cu.Init(0))
			ok(t, cu.CtxCreate(new(cu.Context), 0, 0))
			var m cu.Module
			ok(t, cu.ModuleLoadData(&m, image(t, "kernels.ptx")))
			f.Pause()
			f.SetDuration("empty", time.Hour)
			ok(t, launchOne(t, function(t, m, "empty"), 0))
			f.TakeLeaks()
		}, ""},
		"nested":           {func(t testing.TB) { start(t); start(t) }, "already installed"},
		"GPU under a fake": {func(t testing.TB) { start(t); cudatest.RequireGPU(t) }, "out of reach"},
		"bad options":      {func(t testing.TB) { cudatest.NewFake(t, cudatest.FakeOptions{Devices: 17}) }, "bad options"},
		"unknown function": {func(t testing.TB) { start(t).FailNext("cuMemAloc", cu.ErrUnknown) }, `no function "cuMemAloc"`},
		"unknown count":    {func(t testing.TB) { start(t).Calls("cuMem") }, `no function "cuMem"`},
		"call zero":        {func(t testing.TB) { start(t).FailCall(0, cu.ErrUnknown) }, "calls count from 1"},
		"unknown device":   {func(t testing.TB) { start(t).SetAttribute(2, cu.DeviceAttributeWarpSize, 1) }, "no device 2"},
	} {
		t.Run(name, func(t *testing.T) {
			if got := verdict(t, tt.test); !strings.Contains(got, tt.want) || (tt.want == "") != (got == "") {
				t.Errorf("got %q, want %q", got, tt.want)
			}
		})
	}
}

func TestRequireGPUWithNoDriver(t *testing.T) {
	defer cu.Substitute("an empty driver", func(string) uintptr { return 0 })()
	for value, want := range map[string]string{"": "SKIP no usable GPU", "1": "FAIL cudatest: CUDAGEN_REQUIRE_GPU"} {
		t.Setenv("CUDAGEN_REQUIRE_GPU", value)
		if got := verdict(t, cudatest.RequireGPU); !strings.HasPrefix(got, want) {
			t.Errorf("with %q: got %q, want %q", value, got, want)
		}
	}
}

func TestEachTellsTheDriversApart(t *testing.T) {
	cudatest.Each(t, func(t *testing.T, d *cudatest.Driver) {
		name := make([]byte, 64)
		ok(t, cu.Init(0))
		ok(t, cu.DeviceGetName(&name[0], 64, 0))
		equal(t, strings.Contains(string(name), "fake"), d.Fake != nil)
		equal(t, strings.HasSuffix(t.Name(), "/fake"), d.Fake != nil)
	})
}

func TestNoDevices(t *testing.T) {
	cudatest.NewFake(t, cudatest.FakeOptions{Devices: cudatest.NoDevices})
	is(t, cu.Init(0), cu.ErrNoDevice)
	is(t, cu.DeviceGetCount(new(int32)), cu.ErrNotInitialized)
}

func TestAnOldDriver(t *testing.T) {
	cudatest.NewFake(t, cudatest.FakeOptions{DriverVersion: 12020})
	enter(t, 0)
	var version int32
	ok(t, cu.DriverGetVersion(&version))
	equal(t, version, 12020)
	f := function(t, load(t, "kernels12.cubin"), "mixed")
	is(t, cu.FuncGetParamInfo(f, 0, new(uint64), nil), cu.ErrSymbolNotFound)
	is(t, cu.DeviceGetAttribute(new(int32), cu.DeviceAttributeGpuPciDeviceId, 0), cu.ErrInvalidValue)
	is(t, cu.ModuleLoadData(new(cu.Module), image(t, "kernels.ptx")), cu.ErrUnsupportedPtxVersion)
}

func TestHandlesDieWithTheirFake(t *testing.T) {
	var s cu.Stream
	var p cu.Deviceptr
	var earlier *cudatest.Fake
	t.Run("first", func(t *testing.T) {
		earlier = start(t)
		s, p = newStream(t, 0), alloc(t, 8)
	})
	f := start(t)
	newStream(t, 0)
	alloc(t, 8)
	is(t, cu.StreamQuery(s), cu.ErrInvalidHandle)
	equal(t, len(earlier.TakeViolations()), 0)
	violated(t, f, "belongs to an earlier fake")
	is(t, cu.MemsetD8(p, 0, 8), cu.ErrInvalidValue)
	violated(t, f, "after it was freed")
}

func TestFailNext(t *testing.T) {
	f := start(t)
	failure := f.FailNext("cuMemAlloc", cu.ErrOutOfMemory)
	newStream(t, 0)
	_, fired := failure.Fired()
	equal(t, fired, false)

	var p cu.Deviceptr
	is(t, cu.MemAlloc(&p, 8), cu.ErrOutOfMemory)
	equal(t, p, 0)
	symbol, _ := failure.Fired()
	equal(t, symbol, "cuMemAlloc_v2")

	f.FailNext("cuMemAlloc_v2", cu.ErrUnknown).Cancel()
	p = alloc(t, 8)
	equal(t, f.Calls("cuMemAlloc"), 2)
	equal(t, f.Calls("cuMemAllocAsync"), 0)

	f.FailNext("cuMemFree", cu.ErrUnknown)
	is(t, cu.MemFree(p), cu.ErrUnknown) // and so the cleanup's free is not a second one
	f.FailNext("cuCtxGetCurrent", cu.ErrUnknown)
	is(t, cu.CtxGetCurrent(new(cu.Context)), cu.ErrUnknown)
}

func TestFailCallSkipsContextBinding(t *testing.T) {
	f := start(t)
	before := f.TotalCalls()
	failure := f.FailCall(2, cu.ErrUnknown)
	var context cu.Context
	ok(t, cu.CtxGetCurrent(&context))
	ok(t, cu.CtxPushCurrent(context))
	ok(t, cu.CtxSynchronize())
	ok(t, cu.CtxPopCurrent(nil))
	is(t, cu.StreamQuery(0), cu.ErrUnknown)
	ok(t, cu.StreamQuery(0))
	symbol, _ := failure.Fired()
	equal(t, symbol, "cuStreamQuery")
	equal(t, f.TotalCalls()-before, 3)
}

func TestEveryKindOfLeak(t *testing.T) {
	f := start(t)
	ok(t, cu.StreamCreate(new(cu.Stream), 0))
	ok(t, cu.EventCreate(new(cu.Event), 0))
	ok(t, cu.MemAlloc(new(cu.Deviceptr), 1))
	ok(t, cu.MemAllocAsync(new(cu.Deviceptr), 1, 0))
	ok(t, cu.MemAllocManaged(new(cu.Deviceptr), 1, 1))
	ok(t, cu.MemHostAlloc(new(unsafe.Pointer), 1, 0))
	ok(t, cu.MemHostRegister(pointer(registrable[:]), 1, 0))
	ok(t, cu.ModuleLoadData(new(cu.Module), image(t, "kernels.ptx")))
	ok(t, cu.LibraryLoadData(new(cu.Library), image(t, "kernels.ptx"), nil, nil, 0, nil, nil, 0))
	ok(t, cu.CtxCreate(new(cu.Context), 0, 1))
	ok(t, cu.CtxPopCurrent(nil))
	var kinds []string
	for _, leak := range f.TakeLeaks() {
		kinds = append(kinds, leak.Kind)
	}
	equal(t, strings.Join(kinds, ", "), "primary context reference, stream, event, device memory, pool memory, "+
		"managed memory, pinned memory, registered memory, module, library, context")
	equal(t, len(f.Leaks()), 0)
}
