package graph

import (
	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/mem"
)

// Params describe a node, as the driver has it. The fields that do not apply to its kind are zero.
type Params struct {
	Grid, Block [3]int      // kernel
	Shared      int         // kernel: bytes of dynamic shared memory
	Dst         mem.Address // copy, fill, alloc, free, value; 0 for an array
	Src         mem.Address // copy
	Bytes       int         // copy, fill, alloc
	Value       uint64      // fill, value
	Event       cu.Event    // record-event, wait-event
}

// Params returns what the node does. Of a batch of value operations, it describes the first.
func (n *Node) Params() (p Params, err error) {
	err = n.call("read the node", func(in cu.In) error {
		switch n.kind {
		case KindKernel:
			return p.readKernel(in, n.raw)
		case KindCopy:
			return p.readCopy(in, n.raw)
		case KindFill:
			var fill cu.MemsetNodeParams
			err := in.GraphMemsetNodeGetParams(n.raw, &fill)
			p.Dst, p.Value, p.Bytes = fill.Dst, uint64(fill.Value), int(fill.Width*fill.Height)*int(fill.ElementSize)
			return err
		case KindAlloc:
			var alloc cu.MemAllocNodeParams
			err := in.GraphMemAllocNodeGetParams(n.raw, &alloc)
			p.Dst, p.Bytes = alloc.Dptr, int(alloc.Bytesize)
			return err
		case KindFree:
			return in.GraphMemFreeNodeGetParams(n.raw, &p.Dst)
		case KindValue:
			return p.readValue(in, n.raw)
		case KindRecordEvent:
			return in.GraphEventRecordNodeGetEvent(n.raw, &p.Event)
		case KindWaitEvent:
			return in.GraphEventWaitNodeGetEvent(n.raw, &p.Event)
		default:
			return nil
		}
	})
	return p, err
}

func (p *Params) readKernel(in cu.In, node cu.GraphNode) error {
	var k cu.KernelNodeParams
	err := in.GraphKernelNodeGetParams(node, &k)
	p.Grid = [3]int{int(k.GridDimX), int(k.GridDimY), int(k.GridDimZ)}
	p.Block = [3]int{int(k.BlockDimX), int(k.BlockDimY), int(k.BlockDimZ)}
	p.Shared = int(k.SharedMemBytes)
	return err
}

func (p *Params) readCopy(in cu.In, node cu.GraphNode) error {
	var c cu.Memcpy3DParams
	err := in.GraphMemcpyNodeGetParams(node, &c)
	p.Dst, p.Src, p.Bytes = c.DstDevice, c.SrcDevice, int(c.WidthInBytes*c.Height*c.Depth)
	if c.DstMemoryType == cu.MemorytypeHost {
		p.Dst = mem.Address(uintptr(c.DstHost))
	}
	if c.SrcMemoryType == cu.MemorytypeHost {
		p.Src = mem.Address(uintptr(c.SrcHost))
	}
	return err
}

func (p *Params) readValue(in cu.In, node cu.GraphNode) error {
	var batch cu.BatchMemOpNodeParams
	if err := in.GraphBatchMemOpNodeGetParams(node, &batch); err != nil || batch.Count == 0 {
		return err
	}
	switch op := batch.ParamArray.WriteValue(); op.Operation { // a wait has the same layout
	case cu.StreamMemOpWriteValue32, cu.StreamMemOpWaitValue32:
		p.Dst, p.Value = op.Address, uint64(op.Value)
	case cu.StreamMemOpWriteValue64, cu.StreamMemOpWaitValue64:
		p.Dst, p.Value = op.Address, *op.Value64()
	default:
	}
	return nil
}
