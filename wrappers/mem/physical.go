package mem

import (
	"context"
	"errors"
	"math"
	"os"
	"unsafe"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/core"
	"github.com/cudagen/cudagen/wrappers/internal/descriptor"
	"github.com/cudagen/cudagen/wrappers/internal/own"
	"github.com/cudagen/cudagen/wrappers/owner"
)

// Physical is device memory without an address; [Reservation.Map] gives it one, or several.
// It lives until it and all its mappings are closed.
type Physical struct {
	physicalHandle
	device  cuda.Device
	size    int
	release func() error // in place of cuMemRelease
}

// PhysicalOptions configure a physical allocation.
type PhysicalOptions struct {
	// Shareable allows [Physical.Export], and sharing through package ipc.
	Shareable bool
}

func physicalOn(d cuda.Device) *cu.MemAllocationProp {
	return &cu.MemAllocationProp{Type: cu.MemAllocationTypePinned, Location: *placedOn(d)}
}

// Granularity returns the number of bytes that the sizes and offsets of a device's virtual memory are multiples of,
// and the multiple that is fastest.
func Granularity(d cuda.Device) (minimum, recommended int, err error) {
	if minimum, err = granule(d); err == nil {
		var n uint64
		err = cu.MemGetAllocationGranularity(&n, physicalOn(d), cu.MemAllocGranularityRecommended)
		recommended = int(n)
	}
	return minimum, recommended, cuda.Wrap("get the granularity of virtual memory", err)
}

func granule(d cuda.Device) (int, error) {
	if err := checkMadeDevice(d); err != nil {
		return 0, err
	}
	if err := d.Require("virtual memory", cuda.DeviceAttributes.VirtualMemoryManagementSupported); err != nil {
		return 0, err
	}
	var n uint64
	err := cu.MemGetAllocationGranularity(&n, physicalOn(d), cu.MemAllocGranularityMinimum)
	return int(n), err
}

// inGranules rounds size up to whole granules of d.
func inGranules(d cuda.Device, size int) (rounded, unit int, err error) {
	if unit, err = granule(d); err != nil {
		return 0, 0, err
	}
	if size <= 0 || size > math.MaxInt-unit {
		return 0, 0, invalid("the size is %d bytes, but must be positive and fit the address space", size)
	}
	return (size + unit - 1) / unit * unit, unit, nil
}

// NewPhysical allocates size bytes, rounded up to the device's [Granularity], with undefined contents.
func NewPhysical(d cuda.Device, size int, opts PhysicalOptions) (*Physical, error) {
	const op = "allocate physical memory"
	size, _, err := inGranules(d, size)
	props := physicalOn(d)
	if err == nil && opts.Shareable {
		props.RequestedHandleTypes = cu.MemHandleTypePosixFileDescriptor
		err = d.Require("sharing memory by a file descriptor", cuda.DeviceAttributes.HandleTypePosixFileDescriptorSupported)
	}
	var raw cu.MemGenericAllocationHandle
	if err == nil {
		err = core.Allocate(context.Background(), core.Need{Device: d.Raw(), Bytes: size}, func() error {
			return core.Call(func() error { return cu.MemCreate(&raw, uint64(size), props, 0) })
		})
	}
	if err != nil {
		return nil, cuda.Wrap(op, err)
	}
	p := &Physical{device: d, size: size}
	p.own(raw)
	return p, nil
}

// AdoptPhysical wraps size bytes of physical device memory that were allocated elsewhere. The result never releases
// them: once it and its mappings are closed, release runs, unless it is nil. If AdoptPhysical fails, it does not run.
func AdoptPhysical(raw cu.MemGenericAllocationHandle, size int, release func() error) (*Physical, error) {
	p, err := describePhysical(raw, size)
	if err != nil {
		return nil, cuda.Wrap("adopt physical memory", err)
	}
	p.release = release
	p.borrow(raw)
	return p, nil
}

func describePhysical(raw cu.MemGenericAllocationHandle, size int) (*Physical, error) {
	if raw == 0 {
		return nil, owner.Nil("raw handle")
	}
	defer core.Enter().Leave()
	var props cu.MemAllocationProp
	if err := cu.MemGetAllocationPropertiesFromHandle(&props, raw); err != nil {
		return nil, err
	}
	if props.Location.Type != cu.MemLocationTypeDevice {
		return nil, cuda.Refusal(cuda.ErrNotSupported, "it is not device memory")
	}
	d, err := cuda.GetDevice(int(props.Location.Id))
	if err != nil {
		return nil, err
	}
	rounded, unit, err := inGranules(d, size)
	if err == nil && rounded != size {
		err = invalid("%d bytes are not a multiple of the granularity, %d", size, unit)
	}
	return &Physical{device: d, size: size}, err
}

// PhysicalAt returns the physical allocation that is mapped at an address, by whichever library, and the offset of the
// address in it. The result keeps the memory, but not that mapping, alive.
func PhysicalAt(c *cuda.Context, address Address) (p *Physical, offset int, err error) {
	err = own.Call(c, "find the physical memory", func(in cu.In) error {
		var raw cu.MemGenericAllocationHandle
		err := own.Count(func() error { return in.MemRetainAllocationHandle(&raw, uintptr(address)) })
		if errors.Is(err, cuda.ErrInvalidValue) {
			return invalid("no physical allocation is mapped at %#x", uint64(address))
		} else if err != nil {
			return err
		}
		var base Address
		var size uint64
		if err = in.MemGetAddressRange(&base, &size, address); err == nil {
			p, err = describePhysical(raw, int(size))
		}
		if err != nil {
			p = nil
			return errors.Join(err, own.Release(raw))
		}
		offset = int(address - base)
		p.own(raw)
		return nil
	})
	return p, offset, err
}

func (p *Physical) free() error {
	return cuda.Wrap("close the physical memory", core.Detach(func() error {
		if p.release != nil {
			return p.release()
		}
		return own.Count(func() error { return p.destroy(0) })
	}))
}

// Size returns the number of bytes.
func (p *Physical) Size() int {
	if p == nil {
		return 0
	}
	return p.size
}

// Device returns the GPU that has the memory.
func (p *Physical) Device() cuda.Device {
	if p == nil {
		return cuda.Device{}
	}
	return p.device
}

// Export returns a file descriptor for memory that was made Shareable, as other APIs import it.
// The memory lasts at least until the file is closed.
func (p *Physical) Export() (*os.File, error) {
	const op = "export the physical memory"
	if err := p.hold(); err != nil {
		return nil, cuda.Wrap(op, err)
	}
	defer p.ref.Release()
	defer core.Enter().Leave()
	file, err := descriptor.Export(func(fd *int32) error {
		return cu.MemExportToShareableHandle(unsafe.Pointer(fd), p.raw, cu.MemHandleTypePosixFileDescriptor, 0)
	})
	if errors.Is(err, cuda.ErrInvalidValue) {
		err = invalid("it was not made with PhysicalOptions.Shareable")
	}
	return file, cuda.Wrap(op, err)
}
