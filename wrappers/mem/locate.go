package mem

import (
	"fmt"
	"runtime"
	"unsafe"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/core"
)

// Kind is a kind of memory.
type Kind int

// The kinds of memory.
const (
	KindNone    Kind = iota // unknown to CUDA: ordinary host memory, or none at all
	KindDevice              // also that of pools and mappings
	KindPinned              // also registered memory
	KindManaged             // see Managed
)

func (k Kind) String() string {
	if k < 0 || k > KindManaged {
		return fmt.Sprintf("Kind(%d)", int(k))
	}
	return [...]string{"none", "device", "pinned host", "managed"}[k]
}

// PointerInfo is what the driver knows about an address. For [KindNone] it is the zero value.
type PointerInfo struct {
	Kind   Kind
	Device cuda.Device // that the memory was allocated or registered for
	// Context is for [cuda.BorrowContext]. It is 0 for memory that belongs to no context, as a pool's does.
	Context cu.Context
	// Base and Size are the whole allocation; for virtual memory, the whole reservation.
	Base Address
	Size int
}

// BelongsTo reports whether the memory was allocated or registered in c.
func (p PointerInfo) BelongsTo(c *cuda.Context) bool {
	return c != nil && p.Context != 0 && p.Context == cu.Context(c.In())
}

// Locate says what memory an address is in, whichever library or context allocated it.
func Locate(address Address) (PointerInfo, error) {
	defer core.Enter().Leave()
	var info PointerInfo
	err := cu.Init(0)
	if err == nil {
		info, err = locate(0, address)
	}
	return info, cuda.Wrap("locate an address", err)
}

// LocateSlice is Locate for the first element of a slice.
func LocateSlice[T any](data []T) (PointerInfo, error) { return locateSlice(sliceOf(data)) }

func locateSlice(data hostSlice) (PointerInfo, error) {
	if data.n == 0 {
		return PointerInfo{}, nil
	}
	defer runtime.KeepAlive(data.first)
	return Locate(Address(uintptr(data.first)))
}

// Locate says what memory the buffer is in. An empty one is in none.
func (b *Buffer[T]) Locate() (info PointerInfo, err error) { return locateView(b.view()) }

func locateView(v *core.View) (info PointerInfo, err error) {
	err = withView(v, "locate the buffer", func() error {
		if v.Size() > 0 {
			info, err = locate(contextOf(v).In(), v.Address())
		}
		return err
	})
	return info, err
}

func locate(in cu.In, address Address) (PointerInfo, error) {
	var (
		info    PointerInfo
		where   cu.Memorytype
		managed uint32
		ordinal int32
		size    uint64
	)
	attributes := [...]cu.PointerAttribute{
		cu.PointerAttributeMemoryType, cu.PointerAttributeIsManaged, cu.PointerAttributeDeviceOrdinal,
		cu.PointerAttributeContext, cu.PointerAttributeRangeStartAddr, cu.PointerAttributeRangeSize,
	}
	into := [...]unsafe.Pointer{
		unsafe.Pointer(&where), unsafe.Pointer(&managed), unsafe.Pointer(&ordinal),
		unsafe.Pointer(&info.Context), unsafe.Pointer(&info.Base), unsafe.Pointer(&size),
	}
	err := in.PointerGetAttributes(uint32(len(attributes)), &attributes[0], &into[0], address)
	switch info.Size = int(size); {
	case err != nil || where == 0:
		return PointerInfo{}, err
	case managed != 0:
		info.Kind = KindManaged
	case where == cu.MemorytypeHost:
		info.Kind = KindPinned
	default:
		info.Kind = KindDevice
	}
	if ordinal >= 0 {
		if info.Device, err = cuda.GetDevice(int(ordinal)); err != nil {
			return PointerInfo{}, err
		}
	}
	return info, nil
}

// askPlace asks the driver where somebody else's memory is.
func askPlace(in cu.In, address Address) (core.Place, error) {
	defer core.Enter().Leave()
	switch info, err := locate(in, address); info.Kind {
	case KindPinned:
		return core.Pinned, err
	case KindManaged:
		return core.Managed, err
	default:
		return core.OnDevice, err
	}
}
