package graph

import (
	"errors"
	"math"
	"reflect"
	"unsafe"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/core"
	"github.com/cudagen/cudagen/wrappers/internal/own"
	"github.com/cudagen/cudagen/wrappers/internal/plain"
	"github.com/cudagen/cudagen/wrappers/mem"
	"github.com/cudagen/cudagen/wrappers/owner"
)

// An allocation is an address that has memory from its node onwards.
type allocation struct {
	life   owner.Ref
	object core.Object // absent until a launch leaves it unfreed
	span   core.Span
	freed  bool // the graph has a node that frees it; guarded by structure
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
		if node, err = g.add(in, &step{kind: KindAlloc, add: func(in cu.In, at place) error {
			return in.GraphAddMemAllocNode(at.node, g.raw, at.after, at.count, &params)
		}}, after); err != nil {
			return err
		}
		a := new(allocation)
		a.object.Init(coreOf(c), nil)
		a.object.SetAbsent(true)
		a.life.Open("buffer", c.Ref(), func() error { return cuda.Wrap("free the buffer", a.free(params.Dptr)) })
		b = new(mem.Buffer[T])
		v := core.ViewOf(b)
		v.Owner = true
		v.BindMemory(&a.object, &a.life, params.Dptr, int(params.Bytesize), nil)
		a.span, node.uses, g.tree.allocations[&a.object] = v.Span, uses{{View: v, Mode: core.Write}}.share(), a
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	return b, node, nil
}

// free frees what a launch left: destroying a graph does not.
func (a *allocation) free(address mem.Address) error {
	return a.object.Free(func() error {
		if a.object.Absent() {
			return nil
		}
		return a.object.Context().FreeNow(address)
	})
}

// Free frees a buffer that [Alloc] made in the same graph. Add it after the nodes that use the buffer,
// and before the graph is instantiated.
func Free[T any](b *mem.Buffer[T]) Op {
	return Op{func(w *core.Work, s *step) error {
		v := core.ViewOf(b)
		if err := w.Use(v, core.Write); err != nil {
			return err
		}
		s.kind, s.set, s.setExec = KindFree, nil, nil
		s.add = func(in cu.In, at place) error {
			a := at.graph.tree.allocations[v.Object]
			switch t := at.graph.tree; {
			case a == nil || at.graph != t.root || a.span != v.Span:
				return invalid("a graph frees only whole buffers that it has allocated")
			case a.freed:
				return invalid("the graph already frees the buffer")
			case t.instantiated:
				return invalid("the graph has been instantiated with the buffer unfreed")
			}
			err := in.GraphAddMemFreeNode(at.node, at.graph.raw, at.after, at.count, v.Address())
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
	return own.Call(c, op, func(in cu.In) error {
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
