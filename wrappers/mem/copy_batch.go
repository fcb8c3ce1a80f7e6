package mem

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cuda"
)

// CopyBatchAsync queues a copy of each srcs[i] into dsts[i], as [Buffer.CopyAsync] does, in no order among themselves.
// No destination may overlap another buffer of the batch. For several element types, pass [Buffer.Bytes].
//
// From CUDA 12.8 that is one driver call. On an older driver, on the default stream and in a graph it is one for each.
func CopyBatchAsync[T any](s *cuda.Stream, dsts, srcs []*Buffer[T]) error {
	var w cuda.Work
	if err := w.Begin(s); err != nil {
		return cuda.Wrap("copy a batch", err)
	}
	defer w.End()
	batch, err := gatherCopies(&w, dsts, srcs)
	if err == nil && len(batch.sizes) > 0 {
		err = batch.queue(w.Queue())
	}
	return cuda.Wrap("copy a batch", err)
}

type copyBatch struct {
	to, from []Address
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

func gatherCopies[T any](w *cuda.Work, dsts, srcs []*Buffer[T]) (copyBatch, error) {
	n := len(dsts)
	if len(srcs) != n {
		return copyBatch{}, invalid("there are %d destinations and %d sources", n, len(srcs))
	}
	batch, sides := copyBatch{make([]Address, 0, n), make([]Address, 0, n), make([]uint64, 0, n)}, make([]copySide, 0, 2*n)
	for i, dst := range dsts {
		if _, err := w.UseAnywhere(dst); err != nil {
			return batch, fmt.Errorf("dsts[%d]: %w", i, err)
		}
		if _, err := w.UseAnywhere(srcs[i]); err != nil {
			return batch, fmt.Errorf("srcs[%d]: %w", i, err)
		}
		if dst.Size() != srcs[i].Size() {
			return batch, invalid("dsts[%d] has %d elements and srcs[%[1]d] has %[3]d", i, dst.Len(), srcs[i].Len())
		}
		if to, from, size := dst.block.Address, srcs[i].block.Address, Address(dst.Size()); size > 0 {
			batch.to, batch.from, batch.sizes = append(batch.to, to), append(batch.from, from), append(batch.sizes, uint64(size))
			sides = append(sides, copySide{to, to + size, i, true}, copySide{from, from + size, i, false})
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

func (b copyBatch) queue(q cuda.Queue) error {
	in, n := q.In(), uint64(len(b.sizes))
	capturing, err := q.Capturing()
	if err != nil {
		return err
	}
	if !capturing && q.Stream != 0 && q.Stream != cu.StreamLegacy {
		attributes := cu.MemcpyAttributes{SrcAccessOrder: cu.MemcpySrcAccessOrderStream}
		var first, failed uint64
		err := in.MemcpyBatchAsyncV2(&b.to[0], &b.from[0], &b.sizes[0], n, &attributes, &first, 1, q.Stream)
		if errors.Is(err, cu.ErrSymbolNotFound) {
			err = in.MemcpyBatchAsync(&b.to[0], &b.from[0], &b.sizes[0], n, &attributes, &first, 1, &failed, q.Stream)
		}
		if !errors.Is(err, cu.ErrSymbolNotFound) {
			return err
		}
	}
	for i, size := range b.sizes {
		if err := in.MemcpyAsync(b.to[i], b.from[i], size, q.Stream); err != nil {
			return err
		}
	}
	return nil
}
