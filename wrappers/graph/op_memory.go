package graph

import (
	"slices"
	"unsafe"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/core"
	"github.com/cudagen/cudagen/wrappers/internal/memop"
	"github.com/cudagen/cudagen/wrappers/mem"
)

// Copy copies src into dst, under the rules of [mem.Buffer.CopyAsync]. Empty buffers make an empty node.
func Copy[T any](dst, src *mem.Buffer[T]) Op {
	return Op{func(w *core.Work, s *step) error {
		if err := memop.UseCopy(w, core.ViewOf(dst), core.ViewOf(src), int(unsafe.Sizeof(*new(T)))); err != nil || dst.Size() == 0 {
			return err
		}
		to, from := memop.SideOf(core.ViewOf(dst)), memop.SideOf(core.ViewOf(src))
		withContext(s, KindCopy, &cu.Memcpy3DParams{
			SrcMemoryType: from.MemoryType(), SrcDevice: from.Address,
			DstMemoryType: to.MemoryType(), DstDevice: to.Address,
			WidthInBytes: uint64(dst.Size()), Height: 1, Depth: 1,
		}, cu.In.GraphAddMemcpyNode, cu.In.GraphMemcpyNodeSetParams, cu.In.GraphExecMemcpyNodeSetParams)
		return nil
	}}
}

// withContext is withParams for the calls that also name the context.
func withContext[P any](s *step, kind Kind, params P,
	add func(cu.In, *cu.GraphNode, cu.Graph, *cu.GraphNode, uint64, P, cu.Context) error,
	set func(cu.In, cu.GraphNode, P) error,
	setExec func(cu.In, cu.GraphExec, cu.GraphNode, P, cu.Context) error,
) {
	s.kind = kind
	s.add = func(in cu.In, at place) error {
		return add(in, at.node, at.graph.raw, at.after, at.count, params, cu.Context(in))
	}
	s.set = func(in cu.In, node cu.GraphNode) error { return set(in, node, params) }
	s.setExec = func(in cu.In, exec cu.GraphExec, node cu.GraphNode) error {
		return setExec(in, exec, node, params, cu.Context(in))
	}
}

// Fill sets every element of dst to value. The driver fills only with 1, 2 or 4 aligned bytes:
// other elements make a [Captured] node, whose shape depends on the length and the value.
func Fill[T any](dst *mem.Buffer[T], value T) Op {
	size := unsafe.Sizeof(value)
	if size != 1 && size != 2 && size != 4 || dst != nil && uintptr(core.ViewOf(dst).Address())%size != 0 {
		return Captured(func(s *cuda.Stream) error { return dst.FillAsync(s, value) })
	}
	var word uint32 // CUDA's hosts are all little-endian
	copy(unsafe.Slice((*byte)(unsafe.Pointer(&word)), 4), unsafe.Slice((*byte)(unsafe.Pointer(&value)), size))
	return fill(dst, word, int(size), dst.Len())
}

// Zero sets every byte of dst to 0.
func Zero[T any](dst *mem.Buffer[T]) Op { return fill(dst, 0, 1, dst.Size()) }

func fill(dst cuda.Operand, value uint32, width, count int) Op {
	return Op{func(w *core.Work, s *step) error {
		v := core.ViewOf(dst)
		if err := w.Use(v, core.Write); err != nil || count == 0 {
			return err
		}
		withContext(s, KindFill, &cu.MemsetNodeParams{Dst: v.Address(), Value: value, ElementSize: uint32(width), Width: uint64(count), Height: 1},
			cu.In.GraphAddMemsetNode, cu.In.GraphMemsetNodeSetParams, cu.In.GraphExecMemsetNodeSetParams)
		return nil
	}}
}

// Values does up to 255 waits for values and writes of them in order, under the rules of [mem.ValueBatchAsync].
func Values(ops ...mem.ValueOp) Op {
	ops = slices.Clone(ops)
	return Op{func(w *core.Work, s *step) error {
		if len(ops) > memop.MaxValues {
			return invalid("%d steps are over a node's limit of %d", len(ops), memop.MaxValues)
		}
		params, err := memop.UseValues(w, s.context.Device(), ops)
		if err != nil || len(params) == 0 {
			return err
		}
		withParams(s, KindValue, &cu.BatchMemOpNodeParams{Ctx: cu.Context(s.context.In()), Count: uint32(len(params)), ParamArray: &params[0]},
			cu.In.GraphAddBatchMemOpNode, cu.In.GraphBatchMemOpNodeSetParams, cu.In.GraphExecBatchMemOpNodeSetParams)
		return nil
	}}
}
