package cudatest_test

import (
	"testing"
	"unsafe"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cudatest"
)

func address(b []byte) cu.Deviceptr { return cu.Deviceptr(uintptr(pointer(b))) }

func managed(t *testing.T) (p cu.Deviceptr) {
	t.Helper()
	ok(t, cu.MemAllocManaged(&p, 1, uint32(cu.MemAttachGlobal)))
	t.Cleanup(func() { ok(t, cu.MemFree(p)) })
	return p
}

func oneByte(to, from cu.Deviceptr) *cu.Memcpy3DParams {
	return &cu.Memcpy3DParams{
		DstMemoryType: cu.MemorytypeUnified, DstDevice: to, DstPitch: 1, DstHeight: 1,
		SrcMemoryType: cu.MemorytypeUnified, SrcDevice: from, SrcPitch: 1, SrcHeight: 1,
		WidthInBytes: 1, Height: 1, Depth: 1,
	}
}

// launchCopy launches a graph of one copy, and returns the error from adding its node.
func launchCopy(t *testing.T, params *cu.Memcpy3DParams, s cu.Stream) error {
	t.Helper()
	var g cu.Graph
	ok(t, cu.GraphCreate(&g, 0))
	defer func() { ok(t, cu.GraphDestroy(g)) }()
	if err := cu.GraphAddMemcpyNode(new(cu.GraphNode), g, nil, 0, params, cu.Context(current(t))); err != nil {
		return err
	}
	launchGraph(t, g, s)
	return nil
}

func launchGraph(t *testing.T, g cu.Graph, s cu.Stream) {
	t.Helper()
	var exec cu.GraphExec
	ok(t, cu.GraphInstantiateWithParams(&exec, g, new(cu.GraphInstantiateParams)))
	ok(t, cu.GraphLaunch(exec, s))
	ok(t, cu.GraphExecDestroy(exec))
}

func TestWhichHostCopiesAreSynchronous(t *testing.T) {
	type scene struct {
		*testing.T
		to, from []byte // pinned
		managed  cu.Deviceptr
		s        cu.Stream
	}
	pageable := pointer(registrable[:])
	for name, tt := range map[string]struct {
		call  func(scene) error
		waits bool
	}{
		"unified": {func(c scene) error { return cu.MemcpyAsync(address(c.to), address(c.from), 1, c.s) }, true},
		"DtoD":    {func(c scene) error { return cu.MemcpyDtoDAsync(address(c.to), address(c.from), 1, c.s) }, true},
		"HtoD":    {func(c scene) error { return cu.MemcpyHtoDAsync(address(c.to), pointer(c.from), 1, c.s) }, true},
		"DtoH":    {func(c scene) error { return cu.MemcpyDtoHAsync(pointer(c.to), address(c.from), 1, c.s) }, true},
		"3D":      {func(c scene) error { return cu.Memcpy3DAsync(oneByte(address(c.to), address(c.from)), c.s) }, true},
		"peer": {func(c scene) error {
			context := cu.Context(current(c.T))
			return cu.MemcpyPeerAsync(address(c.to), context, address(c.from), context, 1, c.s)
		}, true},
		"graph": {func(c scene) error { return launchCopy(c.T, oneByte(address(c.to), address(c.from)), c.s) }, true},
		"captured graph": {func(c scene) error {
			var g cu.Graph
			ok(c.T, cu.StreamBeginCapture(c.s, cu.StreamCaptureModeRelaxed))
			ok(c.T, cu.MemcpyAsync(address(c.to), address(c.from), 1, c.s))
			ok(c.T, cu.StreamEndCapture(c.s, &g))
			launchGraph(c.T, g, c.s)
			return cu.GraphDestroy(g)
		}, true},
		"batch": {func(c scene) error {
			to, from, size := address(c.to), address(c.from), uint64(1)
			attributes := cu.MemcpyAttributes{SrcAccessOrder: cu.MemcpySrcAccessOrderStream}
			return cu.MemcpyBatchAsyncV2(&to, &from, &size, 1, &attributes, new(uint64), 1, c.s)
		}, false},
		"to managed":          {func(c scene) error { return cu.MemcpyAsync(c.managed, address(c.from), 1, c.s) }, false},
		"from managed":        {func(c scene) error { return cu.MemcpyAsync(address(c.to), c.managed, 1, c.s) }, false},
		"graph to managed":    {func(c scene) error { return launchCopy(c.T, oneByte(c.managed, address(c.from)), c.s) }, false},
		"fill":                {func(c scene) error { return cu.MemsetD8Async(address(c.to), 0, 1, c.s) }, false},
		"pageable to pinned":  {func(c scene) error { return cu.MemcpyHtoDAsync(address(c.to), pageable, 1, c.s) }, true},
		"pageable to managed": {func(c scene) error { return cu.MemcpyHtoDAsync(c.managed, pageable, 1, c.s) }, true},
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t)
			c := scene{t, pinned(t, "-"), pinned(t, "x"), managed(t), newStream(t, nonBlocking)}
			resume := pause(t, f)
			if !tt.waits {
				ok(t, tt.call(c))
				is(t, cu.StreamQuery(c.s), cu.ErrNotReady)
				return
			}
			resumed := resumeSoon(resume)
			ok(t, tt.call(c))
			equal(t, resumed(), true)
		})
	}
}

func TestAHostRangeMayNotLeaveRegisteredMemory(t *testing.T) {
	f := start(t)
	p, host := alloc(t, 16), pointer(registrable[:])
	ok(t, cu.MemHostRegister(unsafe.Add(host, 8), 8, 0))
	ok(t, cu.MemcpyHtoDAsync(p, host, 16, 0))
	is(t, cu.MemcpyHtoDAsync(p, unsafe.Add(host, 8), 9, 0), cu.ErrInvalidValue)
	violated(t, f, "overrun 8 bytes of registered memory")
	ok(t, cu.MemHostUnregister(unsafe.Add(host, 8)))
}

func TestCopiesBetweenDevicesNeedAccess(t *testing.T) {
	access := func(device int32) *cu.MemAccessDesc {
		return &cu.MemAccessDesc{
			Location: cu.MemLocation{Type: cu.MemLocationTypeDevice, Id: device}, Flags: cu.MemAccessFlagsProtReadwrite,
		}
	}
	// Each makes memory on device 1, and a function that opens it to device 0.
	for name, create := range map[string]func(t *testing.T) (cu.Deviceptr, func() error){
		"pool": func(t *testing.T) (p cu.Deviceptr, open func() error) {
			var pool cu.MemoryPool
			ok(t, cu.DeviceGetDefaultMemPool(&pool, 1))
			ok(t, cu.MemAllocAsync(&p, 1, 0))
			ok(t, cu.CtxSynchronize())
			t.Cleanup(func() { ok(t, cu.MemFree(p)) })
			return p, func() error { return cu.MemPoolSetAccess(pool, access(0), 1) }
		},
		"mapping": func(t *testing.T) (p cu.Deviceptr, open func() error) {
			const size = 2 << 20
			var memory cu.MemGenericAllocationHandle
			ok(t, cu.MemCreate(&memory, size, &cu.MemAllocationProp{Type: cu.MemAllocationTypePinned, Location: access(1).Location}, 0))
			ok(t, cu.MemAddressReserve(&p, size, 0, 0, 0))
			ok(t, cu.MemMap(p, size, 0, memory, 0))
			ok(t, cu.MemRelease(memory))
			ok(t, cu.MemSetAccess(p, size, access(1), 1))
			t.Cleanup(func() {
				ok(t, cu.MemUnmap(p, size))
				ok(t, cu.MemAddressFree(p, size))
			})
			return p, func() error { return cu.MemSetAccess(p, size, access(0), 1) }
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := cudatest.NewFake(t, cudatest.FakeOptions{})
			there := enter(t, 1)
			far, open := create(t)
			here := enter(t, 0)
			near := alloc(t, 1)
			ok(t, cu.CtxEnablePeerAccess(there, 0))
			for _, call := range []func() error{
				func() error { return cu.MemcpyAsync(near, far, 1, 0) },
				func() error { return cu.MemcpyAsync(far, near, 1, 0) },
				func() error { return cu.Memcpy3DAsync(oneByte(near, far), 0) },
			} {
				is(t, call(), cu.ErrInvalidValue)
				violated(t, f, "only a peer copy reaches it")
			}
			ok(t, cu.MemcpyPeerAsync(near, here, far, there, 1, 0))
			ok(t, open())
			ok(t, cu.MemcpyAsync(near, far, 1, 0))
		})
	}
}

func TestAGraphCopiesManagedMemoryWithoutConcurrentAccess(t *testing.T) {
	f := start(t)
	p, m := alloc(t, 1), managed(t)
	ok(t, launchCopy(t, oneByte(p, m), 0))
	f.SetAttribute(1, cu.DeviceAttributeConcurrentManagedAccess, 0)
	is(t, launchCopy(t, oneByte(p, m), 0), cu.ErrInvalidValue)
	is(t, launchCopy(t, oneByte(m, p), 0), cu.ErrInvalidValue)

	asDevice, asHost := oneByte(p, m), oneByte(p, 0)
	asDevice.SrcMemoryType, asHost.SrcMemoryType = cu.MemorytypeDevice, cu.MemorytypeHost
	ok(t, cu.PointerGetAttribute(unsafe.Pointer(&asHost.SrcHost), cu.PointerAttributeHostPointer, m))
	for value, params := range map[byte]*cu.Memcpy3DParams{'d': asDevice, 'h': asHost} {
		ok(t, cu.MemsetD8(m, value, 1))
		ok(t, launchCopy(t, params, 0))
		equal(t, download(t, p, 1), string(value))
	}
}
