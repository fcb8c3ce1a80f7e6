package mem

import (
	"errors"
	"runtime"
	"sync"
	"unsafe"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cuda"
)

// pins keeps registered Go memory alive even if its buffer is lost without a Close.
var pins sync.Map

// Register pins and maps writable host memory that already exists, such as a mapped file, until Close. It then behaves
// as memory from [AllocPinned]. A Go slice is kept from the garbage collector for that time.
func Register[T any](c *cuda.Context, data []T) (b *Buffer[T], err error) {
	err = c.Call("register host memory", func(in cu.In) error {
		if _, err := byteLen[T](len(data)); err != nil || len(data) == 0 {
			b, err = allocate[T](cuda.Queue{Context: c}, Pinned{}, len(data))
			return err
		}
		block, host, pin := Block{Size: len(data) * sizeOf[T](), Host: bytesOf(data)}, unsafe.Pointer(&data[0]), new(runtime.Pinner)
		pin.Pin(host)
		if err := in.MemHostRegister(host, uint64(block.Size), cu.MemhostregisterPortable|cu.MemhostregisterDevicemap); err != nil {
			pin.Unpin()
			return err
		}
		pins.Store(pin, nil)
		unregister := releaser(func() error {
			err := in.MemHostUnregister(host)
			if err == nil { // or else the driver still has it
				pins.Delete(pin)
				pin.Unpin()
			}
			return err
		})
		if err := in.MemHostGetDevicePointer(&block.Address, host, 0); err != nil {
			return errors.Join(err, unregister())
		}
		b = newAllocation[T](c, unregister, Pinned{}.Traits(), block)
		return nil
	})
	return b, err
}
