package mem

import (
	"errors"
	"reflect"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/core"
	"github.com/cudagen/cudagen/wrappers/internal/own"
)

// ExternalMemory is memory that another API, such as Vulkan or Direct3D, has allocated on the same GPU.
// The buffers and arrays that are mapped from it keep it alive.
type ExternalMemory struct {
	externalMemoryHandle
	context *cuda.Context
	size    int
}

// ExternalKind is the kind of handle that an API has exported.
type ExternalKind int

// The kinds of handle. All but the first are Windows's.
const (
	ExternalFD ExternalKind = iota // an opaque file descriptor
	ExternalWin32
	ExternalWin32KMT
	ExternalD3D12Heap
	ExternalD3D12Resource
	ExternalD3D11Resource
	ExternalD3D11ResourceKMT
)

var externalTypes = [...]cu.ExternalMemoryHandleType{
	cu.ExternalMemoryHandleTypeOpaqueFd, cu.ExternalMemoryHandleTypeOpaqueWin32, cu.ExternalMemoryHandleTypeOpaqueWin32Kmt,
	cu.ExternalMemoryHandleTypeD3D12Heap, cu.ExternalMemoryHandleTypeD3D12Resource,
	cu.ExternalMemoryHandleTypeD3D11Resource, cu.ExternalMemoryHandleTypeD3D11ResourceKmt,
}

// ExternalOptions describe an exported allocation. The zero value is an opaque file descriptor.
type ExternalOptions struct {
	Kind ExternalKind
	// Dedicated must be set if the allocation was made for one image or buffer. Direct3D resources always are.
	Dedicated bool
}

// ImportExternal opens an exported allocation of size bytes. handle, a file descriptor or a Windows handle,
// stays the caller's to close.
func ImportExternal(c *cuda.Context, handle uintptr, size int, opts ExternalOptions) (m *ExternalMemory, err error) {
	err = own.Call(c, "import external memory", func(in cu.In) error {
		if err := coreOf(c).MakeRoom(); err != nil {
			return err
		}
		if opts.Kind < 0 || int(opts.Kind) >= len(externalTypes) {
			return invalid("%d is not an ExternalKind", opts.Kind)
		}
		if size < 1 {
			return invalid("the size is %d; it must be that of the whole allocation", size)
		}
		desc := cu.ExternalMemoryHandleDesc{Type: externalTypes[opts.Kind], Size: uint64(size)}
		if opts.Dedicated || opts.Kind >= ExternalD3D12Resource {
			desc.Flags = cu.ExternalMemoryDedicated
		}
		raw, err := importExternalHandle(in, &desc, handle)
		if err != nil {
			return err
		}
		m = &ExternalMemory{context: c, size: size}
		m.own(raw, c.Ref())
		return nil
	})
	return m, err
}

func (m *ExternalMemory) free() error {
	// It is parked behind what was mapped from it.
	parked := core.Parked{Size: m.size, Free: func() error { return m.destroy(m.context.In()) }}
	return cuda.Wrap("close the external memory", coreOf(m.context).ParkSoon(parked))
}

// mapping holds m while f maps size bytes of it.
func (m *ExternalMemory) mapping(offset, size int, f func(in cu.In) error) error {
	if err := m.hold(); err != nil {
		return err
	}
	defer m.ref.Release()
	if offset < 0 || size < 1 || size > m.size || offset > m.size-size {
		return invalid("%d bytes at offset %d are not a part of %d bytes", size, offset, m.size)
	}
	defer core.Enter().Leave()
	return f(m.context.In())
}

// MapExternal returns n elements of m, from a byte offset that is aligned as the exporting API requires.
// Map a range once, and make views of that: writes through one mapping may not show in another.
func MapExternal[T any](m *ExternalMemory, offset, n int) (b *Buffer[T], err error) {
	v, err := mapExternal(m, offset, reflect.TypeFor[T](), n)
	return asBuffer[T](v), err
}

func mapExternal(m *ExternalMemory, offset int, t reflect.Type, n int) (v *core.View, err error) {
	size, err := byteLen(t, n)
	if err == nil {
		err = m.mapping(offset, size, func(in cu.In) error {
			if checkBlock(t, Block{Address: Address(offset)}) != nil {
				return invalid("an offset of %d bytes would misalign the elements", offset)
			}
			block := Block{Size: size}
			if err := in.ExternalMemoryGetMappedBuffer(&block.Address, m.raw, &cu.ExternalMemoryBufferDesc{Offset: uint64(offset), Size: uint64(size)}); err != nil {
				return err
			}
			a := blankAllocation(m.context, Traits{}, core.OnDevice, block)
			parked := core.Parked{Address: block.Address, Free: func() error { return in.MemFree(block.Address) }}
			a.life.Open("buffer", &m.ref, func() error {
				return cuda.Wrap(opFree, a.object.HandBack(func() error { return coreOf(m.context).ParkSoon(parked) }))
			})
			v = core.ViewOf(a)
			return nil
		})
	}
	return v, cuda.Wrap("map external memory", err)
}

// MapExternalArray returns the image at a byte offset of m. T, e and opts must be as the exporting API made it,
// with one mipmap level.
func MapExternalArray[T any](m *ExternalMemory, offset int, e Extent, opts ArrayOptions) (a *Array[T], err error) {
	untyped, err := mapExternalArray(m, offset, reflect.TypeFor[T](), e, opts)
	return asArray[T](untyped), err
}

func mapExternalArray(m *ExternalMemory, offset int, t reflect.Type, e Extent, opts ArrayOptions) (a *array, err error) {
	if err = checkExtent(t, e); err == nil {
		err = m.mapping(offset, e.Len()*int(t.Size()), func(in cu.In) error {
			desc, err := describeArray(m.context.Device(), t, e, opts)
			if err != nil {
				return err
			}
			var levels cu.MipmappedArray
			where := cu.ExternalMemoryMipmappedArrayDesc{Offset: uint64(offset), ArrayDesc: desc, NumLevels: 1}
			if err := in.ExternalMemoryGetMappedMipmappedArray(&levels, m.raw, &where); err != nil {
				return err
			}
			destroy := func() error { return in.MipmappedArrayDestroy(levels) }
			var raw cu.Array
			if err := in.MipmappedArrayGetLevel(&raw, levels, 0); err != nil {
				return errors.Join(err, destroy())
			}
			a = blankArray(m.context, raw, desc, t)
			a.store.open(&m.ref, func() error {
				return a.store.object.HandBack(func() error { return coreOf(m.context).ParkSoon(core.Parked{Free: destroy}) })
			})
			return nil
		})
	}
	return a, cuda.Wrap("map an external array", err)
}
