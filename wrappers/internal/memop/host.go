package memop

import (
	"context"
	"errors"
	"sync"
	"unsafe"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/internal/core"
)

// A HostBlock is pinned or managed memory. The driver frees neither without stalling every stream, so a block is parked
// until the GPU is idle, and meanwhile serves the next allocation that it fits.
type HostBlock struct {
	Address cu.Deviceptr
	Host    []byte
}

// The classes of parked blocks. Pinned ones add their flags.
const (
	classManaged = 1
	classPinned  = 2
)

// wholeSizes has the size of each pinned block that was handed out for a smaller one.
var wholeSizes sync.Map

// AllocPinned returns pinned memory that is mapped into every context, with further flags of cuMemHostAlloc.
func AllocPinned(ctx context.Context, d *core.Domain, size int, flags uint32) (b HostBlock, err error) {
	if p, ok := d.Reuse(classPinned+int(flags), size, 2*size+4096); ok {
		if p.Size != size {
			wholeSizes.Store(p.Address, p.Size)
		}
		return HostBlock{p.Address, unsafe.Slice(unsafe.SliceData(p.Host), size)}, nil
	}
	err = allocate(ctx, d, func() error {
		var host unsafe.Pointer
		if err := d.In().MemHostAlloc(&host, uint64(size), flags|cu.MemhostallocPortable|cu.MemhostallocDevicemap); err != nil {
			return err
		}
		if err := d.In().MemHostGetDevicePointer(&b.Address, host, 0); err != nil {
			return errors.Join(err, d.In().MemFreeHost(host))
		}
		b.Host = unsafe.Slice((*byte)(host), size)
		return nil
	})
	return b, err
}

// FreePinned takes back a block whose work has finished.
func FreePinned(d *core.Domain, b HostBlock, flags uint32) error {
	p := core.Parked{Class: classPinned + int(flags), Address: b.Address, Size: len(b.Host), Host: b.Host, HostOnly: true}
	if whole, ok := wholeSizes.LoadAndDelete(b.Address); ok {
		p.Size = whole.(int)
	}
	p.Free = func() error { return d.In().MemFreeHost(unsafe.Pointer(unsafe.SliceData(b.Host))) }
	return d.Park(p)
}

// advised has the managed blocks that a user has told the driver something about, which the next must not inherit.
var advised sync.Map

// Advise keeps the managed allocation at an address from being used again.
func Advise(address cu.Deviceptr) { advised.Store(address, nil) }

// AllocManaged returns managed memory.
func AllocManaged(ctx context.Context, d *core.Domain, size int) (b HostBlock, err error) {
	if p, ok := d.Reuse(classManaged, size, size); ok { // it can only be attached whole
		return HostBlock{p.Address, p.Host}, nil
	}
	err = allocate(ctx, d, func() error { return d.In().MemAllocManaged(&b.Address, uint64(size), uint32(cu.MemAttachGlobal)) })
	if err == nil {
		b.Host = unsafe.Slice(*(**byte)(unsafe.Pointer(&b.Address)), size) // one address serves both sides
	}
	return b, err
}

// FreeManaged takes back a block whose work has finished.
func FreeManaged(d *core.Domain, b HostBlock) error {
	p := core.Parked{Address: b.Address, Size: len(b.Host), Host: b.Host, Free: func() error { return d.In().MemFree(b.Address) }}
	if _, ok := advised.LoadAndDelete(b.Address); !ok {
		p.Class = classManaged
	}
	return d.Park(p)
}

func allocate(ctx context.Context, d *core.Domain, f func() error) error {
	if err := d.MakeRoom(); err != nil {
		return err
	}
	return core.Allocate(ctx, core.Need{Device: d.Device(), Host: true}, func() error { return core.Call(f) })
}
