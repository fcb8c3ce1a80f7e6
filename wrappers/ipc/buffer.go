package ipc

import (
	"context"
	"errors"
	"time"
	"unsafe"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/core"
	"github.com/cudagen/cudagen/wrappers/mem"
)

// SendBuffer shares a buffer or a view, with its element type and length. It first waits for the work that has been
// queued on b; order later work with events.
//
// The memory is plain device memory, or from a pool that [Conn.SendPool] has lent, or a mapping of one Shareable
// physical allocation.
func SendBuffer[T any](ctx context.Context, c *Conn, b *mem.Buffer[T]) (*Loan, error) {
	v := core.ViewOf(b)
	if err := v.Wait(ctx); err != nil {
		return nil, cuda.Wrap("send "+kindBuffer.String(), err)
	}
	return c.lend(ctx, kindBuffer, func(_ uint64, offer offer) error {
		if err := v.Hold(); err != nil {
			return err
		}
		defer v.Release()
		element, size, err := elementOf[T]()
		if err != nil {
			return err
		}
		m := message{header{Kind: kindBuffer, Count: uint64(b.Len()), ElementSize: size}, []byte(element)}
		if m.Count == 0 {
			return offer(m, nil)
		}
		return c.offerMemory(m, b.Context(), v.Address(), offer)
	})
}

// offerMemory finds how the memory at an address is shared.
func (c *Conn) offerMemory(m message, gpu *cuda.Context, address mem.Address, offer offer) error {
	in := gpu.In()
	var memoryType, managed, plain, pool, ordinal uint64 // the driver writes up to 8 bytes
	for _, q := range []struct {
		attribute cu.PointerAttribute
		into      *uint64
	}{
		{cu.PointerAttributeMemoryType, &memoryType}, {cu.PointerAttributeIsManaged, &managed},
		{cu.PointerAttributeIsLegacyCudaIpcCapable, &plain}, {cu.PointerAttributeMempoolHandle, &pool},
		{cu.PointerAttributeDeviceOrdinal, &ordinal},
	} {
		into := unsafe.Pointer(q.into)
		if err := in.PointerGetAttributes(1, &q.attribute, &into, address); err != nil {
			return err
		}
	}
	if cu.Memorytype(memoryType) != cu.MemorytypeDevice || managed != 0 {
		return cuda.Refusal(cuda.ErrNotSupported, "it is pinned, registered or managed memory; only device memory can be shared")
	}
	var id cu.Uuid
	if err := cu.DeviceGetUuidV2(&id, cu.Device(ordinal)); err != nil {
		return err
	}
	m.Device = id.Bytes
	if pool == 0 && plain == 0 {
		return offerMapped(m, gpu, address, offer)
	}
	var base mem.Address
	if err := in.MemGetAddressRange(&base, new(uint64), address); err != nil {
		return err
	}
	m.Offset = uint64(address - base)
	var err error
	if pool != 0 {
		err = c.describePooled(&m, in, cu.MemoryPool(pool), base)
	} else {
		var handle cu.IpcMemHandle
		err = in.IpcGetMemHandle(&handle, base)
		copy(m.Handle[:], handle.Bytes())
	}
	if err != nil {
		return err
	}
	return offer(m, nil)
}

func offerMapped(m message, gpu *cuda.Context, address mem.Address, offer offer) (err error) {
	p, offset, err := mem.PhysicalAt(gpu, address)
	if errors.Is(err, cuda.ErrInvalidValue) {
		return cuda.Refusal(cuda.ErrNotSupported, "the driver cannot share this memory, as with an import or a module's variable")
	} else if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, p.Close()) }()
	m.Kind, m.Offset = kindMappedBuffer, uint64(offset)
	if m.fits(uint64(p.Size())) != nil {
		return cuda.Refusal(cuda.ErrNotSupported, "it spans several physical allocations; send each with SendPhysical")
	}
	return offerPhysical(m, p, offer)
}

// opened is another process's allocation, in this one.
type opened struct {
	base  mem.Address
	close func() error
}

// end closes the import, and then the loan. The driver closes plain memory only by stalling every stream.
func (o opened) end(gpu *cuda.Context, a arrival, giveBack func()) error {
	free := func() error {
		defer giveBack()
		return o.close()
	}
	if a.Kind != kindBuffer || a.Count == 0 {
		return free()
	}
	return core.Reveal(gpu).Core.ParkSoon(core.Parked{Address: o.base, Owed: time.Now(), Free: free})
}

// ReceiveBuffer opens a buffer in a context, which may be on another GPU that can reach it. T must have the layout of
// the sender's element type; byte takes any. Closing the buffer waits for the work on it, and ends the sender's loan.
// CUDA lets a process open another's plain device memory in only one context on each GPU.
func ReceiveBuffer[T any](ctx context.Context, c *Conn, gpu *cuda.Context) (*mem.Buffer[T], error) {
	element, size, err := elementOf[T]()
	if err != nil {
		return nil, cuda.Wrap("receive a buffer", err)
	}
	return borrowIn(ctx, c, gpu, kindBuffer, func(a arrival, giveBack func()) (b *mem.Buffer[T], _ error) {
		if element != "uint8" && (string(a.tail) != element || a.ElementSize != size) {
			return nil, badMessage("its elements are %.200q of %d bytes, not %q of %d", a.tail, a.ElementSize, element, size)
		}
		o, err := c.openMemory(gpu, a)
		if err != nil {
			return nil, err
		}
		var block mem.Block
		if block, err = o.view(gpu, a); err == nil {
			b, err = mem.Adopt[T](gpu, block, mem.Traits{}, func() error { return o.end(gpu, a, giveBack) })
		}
		if err != nil {
			return nil, errors.Join(err, o.close())
		}
		return b, nil
	})
}

func (c *Conn) openMemory(gpu *cuda.Context, a arrival) (opened, error) {
	switch {
	case a.Count == 0:
		return opened{close: func() error { return nil }}, nil
	case a.Kind == kindPoolBuffer:
		return c.openPooled(gpu, a)
	case a.Kind == kindMappedBuffer:
		return openMapped(gpu, a)
	}
	var handle cu.IpcMemHandle
	copy(handle.Bytes(), a.Handle[:])
	var base mem.Address
	err := gpu.In().IpcOpenMemHandle(&base, handle, uint32(cu.IpcMemLazyEnablePeerAccess))
	return opened{base, func() error { return gpu.In().IpcCloseMemHandle(base) }}, err
}

// view checks what the message claims against the size that the driver reports.
func (o opened) view(gpu *cuda.Context, a arrival) (mem.Block, error) {
	if a.Count == 0 {
		return mem.Block{}, nil
	}
	var start mem.Address
	var size uint64
	if err := gpu.In().MemGetAddressRange(&start, &size, o.base); err != nil {
		return mem.Block{}, err
	}
	return mem.Block{Address: o.base + mem.Address(a.Offset), Size: int(a.Count * a.ElementSize)}, a.fits(size - uint64(o.base-start))
}
