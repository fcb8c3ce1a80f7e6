package mem

import (
	"context"
	"runtime"
	"unsafe"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cuda"
)

// Shaped is elements in up to three dimensions: a [Pitched] or an [Array].
type Shaped[T any] interface {
	cuda.Operand
	Extent() Extent
	layout() *box[T]
}

// A box says where the elements of a Shaped lie: in an array, in linear memory, or in a Go slice.
type box[T any] struct {
	extent Extent
	home   *cuda.Context

	array cu.Array
	at    Offset

	address Address
	slice   unsafe.Pointer
	pitch   int // bytes from a row to the next
	height  int // rows from a slice to the next
}

func (b *box[T]) rowBytes() int { return b.extent.Width * sizeOf[T]() }

// row returns the address of the nth row, counted through the slices.
func (b *box[T]) row(n int) Address {
	return b.address + Address((n/b.extent.rows()*b.height+n%b.extent.rows())*b.pitch)
}

func (b *box[T]) rowCount() int { return b.extent.rows() * b.extent.slices() }
func (b *box[T]) end() Address  { return b.row(b.rowCount()-1) + Address(b.rowBytes()) }

// part takes a part that has been checked.
func (b box[T]) part(at Offset, e Extent) box[T] {
	if b.extent = e; b.array != 0 {
		b.at = Offset{b.at.X + at.X, b.at.Y + at.Y, b.at.Z + at.Z}
	} else {
		b.address += Address((at.Z*b.height+at.Y)*b.pitch + at.X*sizeOf[T]())
	}
	return b
}

// overlaps takes a box of the same extent. It is exact, as the rows of two halves of an image interleave.
func (b *box[T]) overlaps(other *box[T]) bool {
	if b.array != 0 || other.array != 0 {
		near := func(p, q, n int) bool { return p < q+n && q < p+n }
		return b.array == other.array && near(b.at.X, other.at.X, b.extent.Width) &&
			near(b.at.Y, other.at.Y, b.extent.rows()) && near(b.at.Z, other.at.Z, b.extent.slices())
	}
	if b.end() <= other.address || other.end() <= b.address {
		return false
	}
	width := Address(b.rowBytes())
	for i, j, n := 0, 0, b.rowCount(); i < n && j < n; {
		switch p, q := b.row(i), other.row(j); {
		case p+width <= q:
			i++
		case q+width <= p:
			j++
		default:
			return true
		}
	}
	return false
}

func (b *box[T]) memoryType() cu.Memorytype {
	switch {
	case b.array != 0:
		return cu.MemorytypeArray
	case b.slice != nil:
		return cu.MemorytypeHost
	}
	return cu.MemorytypeUnified
}

// copyBox queues a copy between boxes of one extent.
func copyBox[T any](q cuda.Queue, to, from *box[T]) error {
	p := cu.Memcpy3DPeerParams{
		WidthInBytes: uint64(to.rowBytes()), Height: uint64(to.extent.rows()), Depth: uint64(to.extent.slices()),

		DstMemoryType: to.memoryType(), DstArray: to.array, DstDevice: to.address, DstHost: to.slice,
		DstXInBytes: uint64(to.at.X * sizeOf[T]()), DstY: uint64(to.at.Y), DstZ: uint64(to.at.Z),
		DstPitch: uint64(to.pitch), DstHeight: uint64(to.height),

		SrcMemoryType: from.memoryType(), SrcArray: from.array, SrcDevice: from.address, SrcHost: from.slice,
		SrcXInBytes: uint64(from.at.X * sizeOf[T]()), SrcY: uint64(from.at.Y), SrcZ: uint64(from.at.Z),
		SrcPitch: uint64(from.pitch), SrcHeight: uint64(from.height),
	}
	// An address says which context it is of, and an array does not.
	if to.array != 0 && to.home.In() != q.In() || from.array != 0 && from.home.In() != q.In() {
		if err := refuseCapture(q, "a graph cannot copy an array of another context"); err != nil {
			return err
		}
		p.DstContext, p.SrcContext = cu.Context(to.home.In()), cu.Context(from.home.In())
		return q.In().Memcpy3DPeerAsync(&p, q.Stream)
	}
	// The plain form has the same layout, with zeros in place of the contexts.
	return q.In().Memcpy3DAsync((*cu.Memcpy3DParams)(unsafe.Pointer(&p)), q.Stream)
}

func copyShaped[T any](s *cuda.Stream, dst, src Shaped[T]) error {
	return enqueueAnywhere(s, "copy", func(q cuda.Queue) error {
		switch to, from := dst.layout(), src.layout(); {
		case !to.extent.same(from.extent):
			return invalid("the destination is %v and the source %v", to.extent, from.extent)
		case to.overlaps(from):
			return invalid("the source and the destination overlap")
		default:
			return copyBox(q, to, from)
		}
	}, dst, src)
}

// enqueueAnywhere is Stream.Enqueue for work that reaches every context.
func enqueueAnywhere(s *cuda.Stream, op string, f func(q cuda.Queue) error, uses ...cuda.Operand) error {
	var w cuda.Work
	if err := w.Begin(s); err != nil {
		return cuda.Wrap(op, err)
	}
	defer w.End()
	for _, o := range uses {
		if _, err := w.UseAnywhere(o); err != nil {
			return cuda.Wrap(op, err)
		}
	}
	return cuda.Wrap(op, f(w.Queue()))
}

// moveShaped copies a slice of packed rows to x, or from it, and returns when the slice is free.
func moveShaped[T any](ctx context.Context, s *cuda.Stream, x Shaped[T], data []T, op string) error {
	return s.Enqueue(op, func(q cuda.Queue) error {
		from := x.layout()
		if len(data) != from.extent.Len() {
			return invalid("%v is %d elements, and the slice has %d", from.extent, from.extent.Len(), len(data))
		}
		// The driver would wait too, but on a thread, and past any deadline.
		if err := s.Wait(ctx); err != nil {
			return err
		}
		var pin runtime.Pinner
		pin.Pin(&data[0])
		defer pin.Unpin()
		to := &box[T]{extent: from.extent, home: q.Context, slice: unsafe.Pointer(&data[0]), pitch: from.rowBytes(), height: from.extent.rows()}
		if op == opUpload {
			to, from = from, to
		}
		if err := copyBox(q, to, from); err != nil {
			return err
		}
		return transfer{queue: q}.finish()
	}, x)
}

func downloadShaped[T any](ctx context.Context, s *cuda.Stream, x Shaped[T]) ([]T, error) {
	data := make([]T, x.Extent().Len())
	if err := moveShaped(ctx, s, x, data, opDownload); err != nil {
		return nil, err
	}
	return data, nil
}
