package mem

import (
	"errors"
	"reflect"
	"runtime"
	"sync"
	"unsafe"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/core"
	"github.com/cudagen/cudagen/wrappers/internal/own"
)

// pins keeps registered Go memory alive even if its buffer is lost without a Close.
var pins sync.Map

// Register pins and maps writable host memory that already exists, such as a mapped file, until Close. It then behaves
// as memory from [AllocPinned]. A Go slice is kept from the garbage collector for that time.
//
// Close waits for the buffer's own work. The driver lets go of the pages when it can do so without stalling other work.
func Register[T any](c *cuda.Context, data []T) (b *Buffer[T], err error) {
	v, err := registerSlice(c, reflect.TypeFor[T](), sliceOf(data))
	return asBuffer[T](v), err
}

func registerSlice(c *cuda.Context, t reflect.Type, data hostSlice) (v *core.View, err error) {
	err = own.Hold(c, "register host memory", func() error {
		if _, err := byteLen(t, data.n); err != nil || data.n == 0 {
			v, err = allocate(cuda.Queue{Context: c}, Pinned{}, Pinned{}.Traits(), t, data.n)
			return err
		}
		block, unregister, err := register(coreOf(c).Domain, data.bytes())
		if err != nil {
			return err
		}
		v = adopt(c, block, Pinned{}.Traits(), core.Pinned, func() error {
			return coreOf(c).ParkSoon(core.Parked{Address: block.Address, Size: block.Size, Host: block.Host, HostOnly: true, Free: unregister})
		})
		v.Object.Borrowed = true
		return nil
	})
	return v, err
}

func register(d *core.Domain, data []byte) (block Block, unregister func() error, err error) {
	if err := d.MakeRoom(); err != nil {
		return Block{}, nil, err
	}
	defer core.Enter().Leave()
	in, host, pin := d.In(), unsafe.Pointer(&data[0]), new(runtime.Pinner)
	pin.Pin(host)
	try := func() error {
		return in.MemHostRegister(host, uint64(len(data)), cu.MemhostregisterPortable|cu.MemhostregisterDevicemap)
	}
	err = try()
	if errors.Is(err, cuda.ErrHostMemoryAlreadyRegistered) { // perhaps by a buffer that has been closed
		if err = core.FlushHost(data); err == nil {
			err = try()
		}
	}
	if err != nil {
		pin.Unpin()
		return Block{}, nil, err
	}
	pins.Store(pin, nil)
	unregister = func() error {
		err := in.MemHostUnregister(host)
		if err == nil { // or else the driver still has it
			pins.Delete(pin)
			pin.Unpin()
		}
		return err
	}
	block = Block{Size: len(data), Host: data}
	if err := in.MemHostGetDevicePointer(&block.Address, host, 0); err != nil {
		return Block{}, nil, errors.Join(err, unregister())
	}
	return block, unregister, nil
}
