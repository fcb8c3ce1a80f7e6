package graph

import (
	"errors"
	"math"
	"reflect"
	"sync/atomic"
	"unsafe"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/plain"
	"github.com/cudagen/cudagen/wrappers/mem"
)

// An allocation is an address that has memory from its node onwards.
type allocation struct {
	block  mem.Block
	absent *atomic.Bool // until a launch leaves it unfreed
	freed  bool         // the graph has a node that frees it; guarded by structure
}

// Alloc adds a node that allocates n elements of device memory on every launch, at the same address and with undefined
// contents. The nodes that depend on it may use the buffer, up to a [Free] node. Without one, the buffer is also there
// for the work that follows a launch, until the next launch replaces it. Close it in either case.
//
// A graph with allocations has one executable at a time, and cannot be cloned, be a child, or lose nodes or edges.
func Alloc[T any](g *Graph, n int, after ...*Node) (b *mem.Buffer[T], node *Node, err error) {
	err = g.call("add an allocation", func(in cu.In) error {
		t := reflect.TypeFor[T]()
		switch size := int(t.Size()); {
		case g != g.tree.root:
			return invalid("the body of a node cannot allocate")
		case !plain.Type(t):
			return invalid("%v holds Go pointers", t)
		case n < 1 || size == 0 || n > math.MaxInt/size:
			return invalid("it cannot have %d elements of %d bytes", n, size)
		}
		c := g.tree.context
		params := cu.MemAllocNodeParams{Bytesize: uint64(n) * uint64(t.Size())}
		params.PoolProps.AllocType = cu.MemAllocationTypePinned
		params.PoolProps.Location = cu.MemLocation{Type: cu.MemLocationTypeDevice, Id: int32(c.Device().Ordinal())}
		// Adopt needs an open context, and the node could not be taken back.
		if err := c.Ref().Hold(); err != nil {
			return err
		}
		defer c.Ref().Release()
		if node, err = g.add(in, &step{kind: KindAlloc, add: func(in cu.In, at place) error {
			return in.GraphAddMemAllocNode(at.node, g.raw, at.after, at.count, &params)
		}}, after); err != nil {
			return err
		}
		a := &allocation{block: mem.Block{Address: params.Dptr, Size: int(params.Bytesize)}}
		if b, err = mem.Adopt[T](c, a.block, mem.Traits{}, func() error { return a.release(in) }); err != nil {
			return err
		}
		u, err := cuda.Hold(b)
		a.absent, node.uses, g.tree.allocations[u] = core.Confine(u), uses{u}, a
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	return b, node, nil
}

// release frees what a launch left: destroying a graph does not.
func (a *allocation) release(in cu.In) error {
	if a.absent.Load() {
		return nil
	}
	return in.MemFree(a.block.Address)
}

// Free frees a buffer that [Alloc] made in the same graph. Add it after the nodes that use the buffer,
// and before the graph is instantiated.
func Free[T any](b *mem.Buffer[T]) Op {
	return Op{func(w *cuda.Work, s *step) error {
		address, err := w.Use(b)
		if err != nil {
			return err
		}
		block := mem.Block{Address: mem.Address(address), Size: b.Size()}
		s.kind, s.set, s.setExec = KindFree, nil, nil
		s.add = func(in cu.In, at place) error {
			var a *allocation
			if len(s.uses) == 1 {
				a = at.graph.tree.allocations[s.uses[0]]
			}
			switch t := at.graph.tree; {
			case a == nil || at.graph != t.root || a.block.Address != block.Address || a.block.Size != block.Size:
				return invalid("a graph frees only whole buffers that it has allocated")
			case a.freed:
				return invalid("the graph already frees the buffer")
			case t.instantiated:
				return invalid("the graph has been instantiated with the buffer unfreed")
			}
			err := in.GraphAddMemFreeNode(at.node, at.graph.raw, at.after, at.count, block.Address)
			a.freed = err == nil
			return err
		}
		return nil
	}}
}

// MemoryStats is how many bytes the allocation nodes of all graphs hold on a device.
type MemoryStats struct {
	Used, PeakUsed         int // by graphs that exist
	Reserved, PeakReserved int // with what is cached for later ones
}

func memoryCall(c *cuda.Context, op string, f func(in cu.In, device cu.Device) error) error {
	return c.Call(op, func(in cu.In) error {
		var device cu.Device
		if err := in.CtxGetDevice(&device); err != nil {
			return err
		}
		return f(in, device)
	})
}

// MemoryUse returns the figures of the context's device.
func MemoryUse(c *cuda.Context) (m MemoryStats, err error) {
	err = memoryCall(c, "read the graphs' memory use", func(in cu.In, device cu.Device) error {
		for attribute, into := range map[cu.GraphMemAttribute]*int{
			cu.GraphMemAttrUsedMemCurrent: &m.Used, cu.GraphMemAttrUsedMemHigh: &m.PeakUsed,
			cu.GraphMemAttrReservedMemCurrent: &m.Reserved, cu.GraphMemAttrReservedMemHigh: &m.PeakReserved,
		} {
			var bytes uint64
			if err := in.DeviceGetGraphMemAttribute(device, attribute, unsafe.Pointer(&bytes)); err != nil {
				return err
			}
			*into = int(bytes)
		}
		return nil
	})
	return m, err
}

// ResetMemoryPeaks starts the peaks of [MemoryUse] afresh.
func ResetMemoryPeaks(c *cuda.Context) error {
	return memoryCall(c, "reset the graphs' memory peaks", func(in cu.In, device cu.Device) error {
		var zero uint64
		return errors.Join(
			in.DeviceSetGraphMemAttribute(device, cu.GraphMemAttrUsedMemHigh, unsafe.Pointer(&zero)),
			in.DeviceSetGraphMemAttribute(device, cu.GraphMemAttrReservedMemHigh, unsafe.Pointer(&zero)))
	})
}

// TrimMemory gives back to the system the memory that the context's device has cached for graphs that are not running.
func TrimMemory(c *cuda.Context) error {
	return memoryCall(c, "trim the graphs' memory", cu.In.DeviceGraphMemTrim)
}
