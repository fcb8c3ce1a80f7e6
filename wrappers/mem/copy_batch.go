package mem

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/core"
	"github.com/cudagen/cudagen/wrappers/internal/memop"
)

// CopyBatchAsync queues a copy of each srcs[i] into dsts[i], as [Buffer.CopyAsync] does, in no order among themselves.
// No destination may overlap another buffer of the batch. For several element types, pass [Buffer.Bytes].
//
// From CUDA 12.8 that is one driver call. On an older driver, on the default stream and in a graph it is one for each.
func CopyBatchAsync[T any](s *cuda.Stream, dsts, srcs []*Buffer[T]) error {
	return copyBatchAsync(s, viewsOf(dsts), viewsOf(srcs), sizeOf[T]())
}

func copyBatchAsync(s *cuda.Stream, dsts, srcs []*core.View, element int) error {
	w, err := begin(s, core.Task)
	if err != nil {
		return cuda.Wrap("copy a batch", err)
	}
	batch, err := gatherCopies(&w, dsts, srcs, element)
	if err == nil && len(batch.sizes) > 0 {
		err = w.Do(func() error { return batch.queue(memop.QueueOf(&w)) })
	}
	return cuda.Wrap("copy a batch", err)
}

type copyBatch struct {
	to, from []memop.Side
	sizes    []uint64
}

// A copySide is the destination or the source of a batch's copy.
type copySide struct {
	start, end Address
	index      int
	written    bool
}

func (s copySide) String() string {
	if s.written {
		return fmt.Sprintf("dsts[%d]", s.index)
	}
	return fmt.Sprintf("srcs[%d]", s.index)
}

func gatherCopies(w *core.Work, dsts, srcs []*core.View, element int) (copyBatch, error) {
	n := len(dsts)
	if len(srcs) != n {
		return copyBatch{}, invalid("there are %d destinations and %d sources", n, len(srcs))
	}
	batch, sides := copyBatch{make([]memop.Side, 0, n), make([]memop.Side, 0, n), make([]uint64, 0, n)}, make([]copySide, 0, 2*n)
	for i, dst := range dsts {
		if err := w.UseAnywhere(dst, core.Write); err != nil {
			return batch, fmt.Errorf("dsts[%d]: %w", i, err)
		}
		if err := w.UseAnywhere(srcs[i], core.Read); err != nil {
			return batch, fmt.Errorf("srcs[%d]: %w", i, err)
		}
		if dst.Size() != srcs[i].Size() {
			to, from := lenIn(dst, element), lenIn(srcs[i], element)
			return batch, invalid("dsts[%d] has %d elements and srcs[%[1]d] has %[3]d", i, to, from)
		}
		if size := dst.Size(); size > 0 {
			to, from := memop.SideOf(dst), memop.SideOf(srcs[i])
			batch.to, batch.from, batch.sizes = append(batch.to, to), append(batch.from, from), append(batch.sizes, uint64(size))
			sides = append(sides, copySide{to.Address, to.At(size).Address, i, true}, copySide{from.Address, from.At(size).Address, i, false})
		}
	}
	return batch, checkIndependent(sides)
}

// checkIndependent lets only sources overlap.
func checkIndependent(sides []copySide) error {
	slices.SortFunc(sides, func(a, b copySide) int { return cmp.Compare(a.start, b.start) })
	var furthest, written copySide // of all the sides so far, and of the destinations
	for _, side := range sides {
		before := written
		if side.written {
			before, written = furthest, side
		}
		if side.start < before.end {
			return invalid("%v overlaps %v", before, side)
		}
		if side.end > furthest.end {
			furthest = side
		}
	}
	return nil
}

func (b copyBatch) queue(q memop.Queue) error {
	remote := slices.ContainsFunc(b.to, q.Remote) || slices.ContainsFunc(b.from, q.Remote)
	if !remote && !q.Capturing && q.Stream != 0 && q.Stream != cu.StreamLegacy {
		if err := b.queueAtOnce(q); !errors.Is(err, cu.ErrSymbolNotFound) {
			return err
		}
	}
	for i, size := range b.sizes {
		if err := q.Copy(b.to[i], b.from[i], int(size)); err != nil {
			return err
		}
	}
	return nil
}

func (b copyBatch) queueAtOnce(q memop.Queue) error {
	n := uint64(len(b.sizes))
	to, from := make([]Address, n), make([]Address, n)
	for i := range n {
		to[i], from[i] = b.to[i].Address, b.from[i].Address
	}
	attributes := cu.MemcpyAttributes{SrcAccessOrder: cu.MemcpySrcAccessOrderStream}
	var first, failed uint64
	err := q.In.MemcpyBatchAsyncV2(&to[0], &from[0], &b.sizes[0], n, &attributes, &first, 1, q.Stream)
	if errors.Is(err, cu.ErrSymbolNotFound) {
		err = q.In.MemcpyBatchAsync(&to[0], &from[0], &b.sizes[0], n, &attributes, &first, 1, &failed, q.Stream)
	}
	return err
}
