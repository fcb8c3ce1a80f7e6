package cudatest_test

import (
	"bytes"
	"runtime"
	"strconv"
	"sync"
	"testing"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cudatest"
)

func TestDevices(t *testing.T) {
	cudatest.Each(t, func(t *testing.T, _ *cudatest.Driver) {
		ok(t, cu.Init(0))
		var count int32
		ok(t, cu.DeviceGetCount(&count))
		is(t, cu.DeviceGet(new(cu.Device), count), cu.ErrInvalidDevice)
		seen := map[cu.Uuid]bool{}
		for ordinal := range count {
			var device, found cu.Device
			ok(t, cu.DeviceGet(&device, ordinal))
			id := make([]byte, 32)
			ok(t, cu.DeviceGetPCIBusId(&id[0], 32, device))
			ok(t, cu.DeviceGetByPCIBusId(&found, string(bytes.TrimRight(id, "\x00"))))
			equal(t, found, device)

			var uuid cu.Uuid
			ok(t, cu.DeviceGetUuidV2(&uuid, device))
			equal(t, seen[uuid], false)
			seen[uuid] = true

			var warp int32
			ok(t, cu.DeviceGetAttribute(&warp, cu.DeviceAttributeWarpSize, device))
			equal(t, warp, 32)
		}
	})
}

func TestEachThreadHasItsOwnContexts(t *testing.T) {
	cudatest.Each(t, func(t *testing.T, _ *cudatest.Driver) {
		primary := enter(t, 0)
		var created, current cu.Context
		ok(t, cu.CtxCreate(&created, 0, 0))
		ok(t, cu.CtxGetCurrent(&current))
		equal(t, current, created)

		elsewhere := make(chan error)
		go func() { elsewhere <- cu.MemAlloc(new(cu.Deviceptr), 8) }()
		is(t, <-elsewhere, cu.ErrInvalidContext)

		ok(t, cu.CtxDestroy(created))
		ok(t, cu.CtxGetCurrent(&current))
		equal(t, current, primary)
	})
}

func TestContextSettings(t *testing.T) {
	cudatest.Each(t, func(t *testing.T, _ *cudatest.Driver) {
		enter(t, 0)
		var context cu.Context
		ok(t, cu.CtxCreate(&context, uint32(cu.CtxSchedYield), 0))
		defer func() { ok(t, cu.CtxDestroy(context)) }()

		var flags uint32
		ok(t, cu.CtxGetFlags(&flags))
		equal(t, flags&7, uint32(cu.CtxSchedYield))

		var stack uint64
		ok(t, cu.CtxSetLimit(cu.LimitStackSize, 2048))
		ok(t, cu.CtxGetLimit(&stack, cu.LimitStackSize))
		equal(t, stack, 2048)

		var cache cu.FuncCache
		ok(t, cu.CtxSetCacheConfig(cu.FuncCachePreferShared))
		ok(t, cu.CtxGetCacheConfig(&cache))
		equal(t, cache, cu.FuncCachePreferShared)

		var greatest, priority int32
		var s cu.Stream
		ok(t, cu.CtxGetStreamPriorityRange(nil, &greatest))
		ok(t, cu.StreamCreateWithPriority(&s, 0, -100))
		ok(t, cu.StreamGetPriority(s, &priority))
		ok(t, cu.StreamDestroy(s))
		equal(t, priority, greatest)
	})
}

func TestPrimaryContextReferences(t *testing.T) {
	f := start(t)
	active := func() (active int32) {
		ok(t, cu.DevicePrimaryCtxGetState(1, new(uint32), &active))
		return active
	}
	var first, second cu.Context
	ok(t, cu.DevicePrimaryCtxRetain(&first, 1))
	ok(t, cu.DevicePrimaryCtxRetain(&second, 1))
	equal(t, second, first)
	is(t, cu.CtxDestroy(first), cu.ErrInvalidContext)
	violated(t, f, "released, not destroyed")

	ok(t, cu.DevicePrimaryCtxRelease(1))
	equal(t, active(), 1)
	ok(t, cu.CtxPushCurrent(first))
	ok(t, cu.DevicePrimaryCtxRelease(1))
	equal(t, active(), 0)
	is(t, cu.CtxSynchronize(), cu.ErrContextIsDestroyed)
	violated(t, f, "after it was destroyed")
	ok(t, cu.CtxPopCurrent(nil))
	is(t, cu.DevicePrimaryCtxRelease(1), cu.ErrInvalidContext)
	violated(t, f, "more often than retained")
}

func TestResetExcusesWhatItDestroys(t *testing.T) {
	f := start(t)
	ok(t, cu.MemAlloc(new(cu.Deviceptr), 8))
	ok(t, cu.DevicePrimaryCtxReset(0))
	leaks := f.Leaks()
	equal(t, len(leaks), 1)
	equal(t, leaks[0].Kind, "primary context reference")
}

func TestObjectsNeedTheirOwnContext(t *testing.T) {
	f := start(t)
	s, e := newStream(t, 0), newEvent(t, 0)
	empty := function(t, load(t, "kernels.ptx"), "empty")
	enter(t, 1)
	for _, call := range []func() error{
		func() error { return cu.StreamWaitEvent(s, e, 0) },
		func() error { return cu.EventRecord(e, 0) },
		func() error { return launchOne(t, empty, 0) },
	} {
		is(t, call(), cu.ErrInvalidContext)
		violated(t, f, "other than the current one")
	}
	ok(t, cu.StreamWaitEvent(0, e, 0))
	is(t, cu.StreamQuery(cu.Stream(e)), cu.ErrInvalidHandle)
	violated(t, f, "another kind of handle")
}

func TestAStreamBindsItsContextFrom13(t *testing.T) {
	for version, want := range map[int]error{12090: cu.ErrInvalidContext, 13000: nil} {
		t.Run(strconv.Itoa(version), func(t *testing.T) {
			f := cudatest.NewFake(t, cudatest.FakeOptions{DriverVersion: version})
			enter(t, 0)
			s := newStream(t, 0)
			enter(t, 1)
			if is(t, cu.StreamSynchronize(s), want); want != nil {
				violated(t, f, "other than the current one")
			}
		})
	}
}

func TestPeerAccess(t *testing.T) {
	f := cudatest.NewFake(t, cudatest.FakeOptions{})
	far := enter(t, 1)
	there := alloc(t, 4)
	ok(t, cu.MemcpyHtoD(there, pointer([]byte("peer")), 4))
	near := enter(t, 0)
	here := alloc(t, 4)
	ok(t, cu.MemcpyPeer(here, near, there, far, 4))
	equal(t, download(t, here, 4), "peer")
	is(t, cu.MemcpyPeerAsync(here, far, there, near, 4, 0), cu.ErrInvalidValue)
	violated(t, f, "does not belong")

	bounded := function(t, load(t, "kernels.ptx"), "bounded")
	ok(t, launchOne(t, bounded, 0, argument(there)))
	violated(t, f, "no peer access")
	ok(t, cu.CtxEnablePeerAccess(far, 0))
	is(t, cu.CtxEnablePeerAccess(far, 0), cu.ErrPeerAccessAlreadyEnabled)
	ok(t, launchOne(t, bounded, 0, argument(there)))
	ok(t, cu.CtxDisablePeerAccess(far))
	is(t, cu.CtxDisablePeerAccess(far), cu.ErrPeerAccessNotEnabled)
}

func TestManyThreadsAtOnce(t *testing.T) {
	cudatest.Each(t, func(t *testing.T, _ *cudatest.Driver) {
		context := enter(t, 0)
		var group sync.WaitGroup
		for worker := range byte(16) {
			group.Go(func() {
				runtime.LockOSThread() // never unlocked, so the thread and its context stack end here
				check := func(err error) {
					if err != nil {
						t.Error(err)
						runtime.Goexit()
					}
				}
				var s cu.Stream
				check(cu.CtxSetCurrent(context))
				check(cu.StreamCreate(&s, uint32(worker%2)))
				for round := range byte(100) {
					var p cu.Deviceptr
					got := make([]byte, 1)
					check(cu.MemAlloc(&p, 1))
					check(cu.MemsetD8Async(p, worker+round, 1, s))
					check(cu.MemcpyDtoHAsync(pointer(got), p, 1, s))
					check(cu.MemFree(p))
					if got[0] != worker+round {
						t.Errorf("got %d, want %d", got[0], worker+round)
					}
				}
				check(cu.StreamDestroy(s))
			})
		}
		group.Wait()
	})
}
