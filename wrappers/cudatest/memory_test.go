package cudatest_test

import (
	"math"
	"testing"
	"unsafe"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cudatest"
)

// A global never moves, so the driver may keep its address.
var registrable [64]byte

func TestCopiesAndFills(t *testing.T) {
	cudatest.Each(t, func(t *testing.T, _ *cudatest.Driver) {
		enter(t, 0)
		a, b := alloc(t, 16), alloc(t, 16)
		ok(t, cu.MemcpyHtoD(a, pointer([]byte("0123456789abcdef")), 16))
		ok(t, cu.MemcpyDtoD(b, a+8, 8))
		ok(t, cu.Memcpy(b+8, a, 8))
		equal(t, download(t, b, 16), "89abcdef01234567")

		ok(t, cu.MemsetD32(a, 0x44434241, 3))
		ok(t, cu.MemsetD16Async(a+2, 0x7978, 3, 0))
		ok(t, cu.MemsetD8(a+15, '!', 1))
		equal(t, download(t, a, 16), "ABxyxyxyABCDcde!")

		ok(t, cu.MemsetD2D8(b, 4, '.', 1, 4))
		ok(t, cu.MemsetD2D16Async(b+2, 8, 0x2d2d, 1, 2, 0))
		equal(t, download(t, b, 16), ".9--.def.1--.567")
		is(t, cu.MemsetD32(a+1, 0, 1), cu.ErrInvalidValue)
	})
}

func TestMemoryIsLimitedAndDirty(t *testing.T) {
	cudatest.NewFake(t, cudatest.FakeOptions{Memory: 1000})
	enter(t, 0)
	equal(t, download(t, alloc(t, 600), 2), "\xa5\xa5")
	var free, total uint64
	ok(t, cu.MemGetInfo(&free, &total))
	equal(t, [2]uint64{free, total}, [2]uint64{400, 1000})
	is(t, cu.MemAlloc(new(cu.Deviceptr), 401), cu.ErrOutOfMemory)
	is(t, cu.MemAlloc(new(cu.Deviceptr), math.MaxUint64), cu.ErrOutOfMemory)
	is(t, cu.MemHostAlloc(new(unsafe.Pointer), math.MaxUint64, 0), cu.ErrOutOfMemory)
	is(t, cu.MemAlloc(new(cu.Deviceptr), 0), cu.ErrInvalidValue)
	alloc(t, 400)
	enter(t, 1)
	alloc(t, 1000)
}

func TestWhichCallsWait(t *testing.T) {
	type memory struct {
		device           cu.Deviceptr
		pageable, pinned unsafe.Pointer
	}
	for name, tt := range map[string]struct {
		call  func(memory) error
		waits bool
	}{
		"pageable up":         {func(m memory) error { return cu.MemcpyHtoD(m.device, m.pageable, 1) }, true},
		"pageable up async":   {func(m memory) error { return cu.MemcpyHtoDAsync(m.device, m.pageable, 1, 0) }, false},
		"pageable down async": {func(m memory) error { return cu.MemcpyDtoHAsync(m.pageable, m.device, 1, 0) }, true},
		"pinned up":           {func(m memory) error { return cu.MemcpyHtoD(m.device, m.pinned, 1) }, true},
		"pinned down":         {func(m memory) error { return cu.MemcpyDtoH(m.pinned, m.device, 1) }, true},
		"pinned down async":   {func(m memory) error { return cu.MemcpyDtoHAsync(m.pinned, m.device, 1, 0) }, false},
		"device to device":    {func(m memory) error { return cu.MemcpyDtoD(m.device, m.device+1, 1) }, false},
		"fill":                {func(m memory) error { return cu.MemsetD8(m.device, 0, 1) }, false},
		"fill pinned":         {func(m memory) error { return cu.MemsetD8(cu.Deviceptr(uintptr(m.pinned)), 0, 1) }, true},
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t)
			m := memory{alloc(t, 2), pointer(make([]byte, 1)), pointer(pinned(t, "x"))}
			resume := pause(t, f)
			ok(t, cu.MemsetD8Async(m.device, 0, 2, 0))
			if !tt.waits {
				ok(t, tt.call(m))
				is(t, cu.StreamQuery(0), cu.ErrNotReady)
				return
			}
			resumed := resumeSoon(resume)
			ok(t, tt.call(m))
			equal(t, resumed(), true)
		})
	}
}

func TestOnlyAPageableSourceIsStaged(t *testing.T) {
	f := start(t)
	p, pageable, host := alloc(t, 2), []byte("a"), pinned(t, "a")
	resume := pause(t, f)
	ok(t, cu.MemcpyHtoDAsync(p, pointer(pageable), 1, 0))
	ok(t, cu.MemcpyHtoDAsync(p+1, pointer(host), 1, 0))
	pageable[0], host[0] = 'b', 'b'
	resume()
	equal(t, download(t, p, 2), "ab")
}

func TestBadAddresses(t *testing.T) {
	f := start(t)
	p, host := alloc(t, 8), pointer(pinned(t, "12345678"))
	var freed cu.Deviceptr
	ok(t, cu.MemAlloc(&freed, 8))
	ok(t, cu.MemFree(freed))
	for want, call := range map[string]func() error{
		"8 bytes at offset 1 overrun 8 bytes of device": func() error { return cu.MemcpyHtoD(p+1, host, 8) },
		"1 bytes at offset 8 overrun":                   func() error { return cu.MemsetD8(p+8, 0, 1) },
		"9 bytes at offset 0 overrun":                   func() error { return cu.MemsetD2D8(p, 4, 0, 1, 3) },
		"overrun 8 bytes of pinned":                     func() error { return cu.MemcpyDtoH(unsafe.Add(host, 4), p, 8) },
		"used after it was freed":                       func() error { return cu.MemcpyDtoD(p, freed, 8) },
		"not memory that a device can reach":            func() error { return cu.MemsetD8(4096, 0, 1) },
		"freed twice":                                   func() error { return cu.MemFree(freed) },
		"not the start":                                 func() error { return cu.MemFree(p + 4) },
		"not of a kind":                                 func() error { return cu.MemFree(cu.Deviceptr(uintptr(host))) },
	} {
		is(t, call(), cu.ErrInvalidValue)
		violated(t, f, want)
	}
}

func TestABlockingFreeWaitsForItsContext(t *testing.T) {
	f := start(t)
	s, host := newStream(t, nonBlocking), pinned(t, "-")
	var p cu.Deviceptr
	ok(t, cu.MemAlloc(&p, 1))
	resume := pause(t, f)
	ok(t, cu.MemcpyDtoHAsync(pointer(host), p, 1, s))
	resumeSoon(resume)
	ok(t, cu.MemFree(p))
	equal(t, string(host), "\xa5")
}

func TestUnregisteringWaitsForBusyMemory(t *testing.T) {
	f := start(t)
	p, host := alloc(t, 8), pointer(registrable[:])
	clear(registrable[:])
	ok(t, cu.MemHostRegister(unsafe.Add(host, 8), 8, 0))
	is(t, cu.MemHostRegister(host, 9, 0), cu.ErrHostMemoryAlreadyRegistered)
	resume := pause(t, f)
	ok(t, cu.MemcpyDtoHAsync(unsafe.Add(host, 8), p, 8, 0))
	resumeSoon(resume)
	ok(t, cu.MemHostUnregister(unsafe.Add(host, 8)))
	equal(t, string(registrable[7:10]), "\x00\xa5\xa5")
}

func TestStreamOrderedMemory(t *testing.T) {
	for name, tt := range map[string]struct {
		user, freer int
		violation   string
	}{
		"one stream":     {0, 0, ""},
		"used too soon":  {1, 1, "before its stream has allocated it"},
		"freed too soon": {0, 1, "released while queued work still uses it"},
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t)
			streams := []cu.Stream{newStream(t, 0), newStream(t, 0)}
			bounded := function(t, load(t, "kernels.ptx"), "bounded")
			resume := pause(t, f)
			var p cu.Deviceptr
			ok(t, cu.MemAllocAsync(&p, 4, streams[0]))
			ok(t, launchOne(t, bounded, streams[tt.user], argument(p)))
			ok(t, cu.MemFreeAsync(p, streams[tt.freer]))
			resume()
			ok(t, cu.CtxSynchronize())
			if tt.violation != "" {
				violated(t, f, tt.violation)
			}
			ok(t, launchOne(t, bounded, 0, argument(p)))
			violated(t, f, "argument 0 of bounded points to memory that was freed")
		})
	}
}

func TestPointerQueries(t *testing.T) {
	cudatest.Each(t, func(t *testing.T, _ *cudatest.Driver) {
		context := enter(t, 0)
		p := alloc(t, 4096)
		var base, managed, mapped cu.Deviceptr
		var size uint64
		ok(t, cu.MemGetAddressRange(&base, &size, p+100))
		equal(t, base, p)
		equal(t, size, 4096)
		var owner cu.Context
		ok(t, cu.PointerGetAttribute(unsafe.Pointer(&owner), cu.PointerAttributeContext, p))
		equal(t, owner, context)

		ok(t, cu.MemAllocManaged(&managed, 8, uint32(cu.MemAttachGlobal)))
		defer func() { ok(t, cu.MemFree(managed)) }()
		ok(t, cu.MemHostGetDevicePointer(&mapped, pointer(pinned(t, "x")), 0))
		attributes := []cu.PointerAttribute{cu.PointerAttributeMemoryType, cu.PointerAttributeIsManaged}
		for address, want := range map[cu.Deviceptr][2]uint32{p: {2, 0}, managed: {2, 1}, mapped: {1, 0}, 4096: {0, 0}} {
			got := new([2]uint32)
			ok(t, cu.PointerGetAttributes(2, &attributes[0], pointers(t, unsafe.Pointer(&got[0]), unsafe.Pointer(&got[1])), address))
			equal(t, *got, want)
		}
	})
}
