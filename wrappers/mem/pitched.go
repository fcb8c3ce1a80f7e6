package mem

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"

	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/core"
	"github.com/cudagen/cudagen/wrappers/internal/memop"
	"github.com/cudagen/cudagen/wrappers/internal/own"
	"github.com/cudagen/cudagen/wrappers/internal/staging"
)

// Pitched is rows of T in linear memory, each a fixed number of bytes after the last. A kernel receives it as a pointer
// to its first element; element (x, y, z) is z*SlicePitch + y*Pitch bytes and x elements after that.
type Pitched[T any] struct {
	_ [0]*T // tells a launch the element type
	operand
	box    box[T]
	memory *Buffer[byte] // from the first element to the last, at least
}

func newPitched[T any](memory *Buffer[byte], b box[T]) *Pitched[T] {
	whole := memory.view()
	b.address, b.home, b.place = whole.Address(), whole.Object.Context().Domain, whole.Place
	p := &Pitched[T]{box: b, memory: memory}
	v := core.ViewOf(p)
	v.BindPart(whole, 0, whole.Size())
	// A kernel that has all of an allocation may use its padding too.
	if !whole.Owner && b.pitch > b.rowBytes() {
		v.Span.Pitch, v.Span.Width = uint32(b.pitch), uint32(b.rowBytes())
	}
	return p
}

// AllocPitched returns device memory with undefined contents, whose rows are padded for fast access and for textures.
func AllocPitched[T any](c *cuda.Context, e Extent) (p *Pitched[T], err error) {
	err = own.Hold(c, "allocate pitched memory", func() error {
		if err := checkExtent[T](e); err != nil {
			return err
		}
		b := box[T]{extent: e, height: e.rows()}
		if err := checkMaxPitch(c, b.rowBytes()); err != nil {
			return err
		}
		const widestAccess = 16
		var block Block
		var pitch uint64
		if err := obtain(cuda.Queue{Context: c}, e.Len()*sizeOf[T](), func() error {
			return c.In().MemAllocPitch(&block.Address, &pitch, uint64(b.rowBytes()), uint64(b.rowCount()), widestAccess)
		}); err != nil {
			return cuda.Wrap(e.String()+" elements", err)
		}
		b.pitch, block.Size = int(pitch), int(pitch)*b.rowCount()
		p = newPitched(newAllocation[byte](c, Device{}, Device{}.Traits(), core.OnDevice, block), b)
		return nil
	})
	return p, err
}

func checkMaxPitch(c *cuda.Context, pitch int) error {
	limit, err := c.Device().Attributes().MaxPitch()
	if err == nil && pitch > limit {
		return invalid("a pitch of %d bytes is more than the device's limit of %d", pitch, limit)
	}
	return err
}

// Pitched returns a view of the buffer as rows that are pitch bytes apart; 0 means no padding. It needs no Close.
func (b *Buffer[T]) Pitched(e Extent, pitch int) (p *Pitched[T], err error) {
	err = withView(b.view(), "view as rows", func() error {
		if err := checkExtent[T](e); err != nil {
			return err
		}
		rows := box[T]{extent: e, pitch: pitch, height: e.rows()}
		if pitch == 0 {
			rows.pitch = rows.rowBytes()
		}
		switch {
		case rows.pitch < rows.rowBytes():
			return invalid("a pitch of %d bytes is less than a row's %d", pitch, rows.rowBytes())
		case !productFits(rows.pitch, rows.rowCount()) || int(rows.end()) > b.Size():
			return invalid("%v elements with a pitch of %d bytes do not fit in %d bytes", e, rows.pitch, b.Size())
		case checkBlock[T](Block{Address: Address(pitch)}) != nil:
			return invalid("a pitch of %d bytes would misalign the elements", pitch)
		}
		if err := checkMaxPitch(b.Context(), rows.pitch); err != nil {
			return err
		}
		p = newPitched(partOf[byte](b.view(), 0, int(rows.end())), rows)
		return nil
	})
	return p, err
}

// Close frees the memory after the work that has been queued on it, and does not wait. Closing a view only detaches the view.
// It may be called more than once.
func (p *Pitched[T]) Close() error {
	if p == nil || p.memory == nil {
		return nil
	}
	if !p.memory.view().Owner {
		_ = core.ViewOf(p).Close() // it only detaches
	}
	return p.memory.Close()
}

func (p *Pitched[T]) layout() *box[T] {
	if p == nil {
		return new(box[T])
	}
	return &p.box
}

func (p *Pitched[T]) span() *Buffer[byte] {
	if p == nil {
		return nil
	}
	return p.memory
}

// Extent returns the size in elements.
func (p *Pitched[T]) Extent() Extent { return p.layout().extent }

// Pitch returns the number of bytes from a row to the next.
func (p *Pitched[T]) Pitch() int { return p.layout().pitch }

// SlicePitch returns the number of bytes from a slice to the next.
func (p *Pitched[T]) SlicePitch() int { return p.layout().pitch * p.layout().height }

// Bytes returns a view of the memory from the first element on, with all that lies between the rows.
func (p *Pitched[T]) Bytes() (*Buffer[byte], error) { return p.span().Bytes() }

// View returns a part, with the same pitches. It needs no Close, and ends with the memory.
func (p *Pitched[T]) View(at Offset, e Extent) (*Pitched[T], error) {
	memory := p.span().view()
	if err := cmp.Or(memory.Check(), p.Extent().checkPart(at, e)); err != nil {
		return nil, cuda.Wrap("view", err)
	}
	part := p.box.part(at, e)
	return newPitched(partOf[byte](memory, int(part.address-p.box.address), int(part.end()-p.box.address)), part), nil
}

// ReadOnly returns a view that work only reads, as [Buffer.ReadOnly] does.
func (p *Pitched[T]) ReadOnly() *Pitched[T] { return p.over(p.span().ReadOnly()) }

// Unordered returns a view whose work is not ordered, as [Buffer.Unordered] does.
func (p *Pitched[T]) Unordered() *Pitched[T] { return p.over(p.span().Unordered()) }

func (p *Pitched[T]) over(memory *Buffer[byte]) *Pitched[T] {
	if memory == nil {
		return nil
	}
	return newPitched(memory, p.box)
}

// CopyAsync queues a copy of src into p. They must have the same extent and must not overlap. Either may be of any context.
func (p *Pitched[T]) CopyAsync(s *cuda.Stream, src Shaped[T]) error { return copyShaped(s, p, src) }

// Write copies data, which holds the rows without padding, into p, as [Buffer.Write] does.
func (p *Pitched[T]) Write(ctx context.Context, s *cuda.Stream, data []T) error {
	return moveShaped(ctx, s, p, data, staging.Up)
}

// Download returns the rows without padding, as they are after the work queued on s.
func (p *Pitched[T]) Download(ctx context.Context, s *cuda.Stream) ([]T, error) {
	return downloadShaped(ctx, s, p)
}

// Read is Download into a slice of the extent's length.
func (p *Pitched[T]) Read(ctx context.Context, s *cuda.Stream, data []T) error {
	return moveShaped(ctx, s, p, data, staging.Down)
}

// FillAsync queues the setting of every element to value. What lies between the rows stays as it is.
func (p *Pitched[T]) FillAsync(s *cuda.Stream, value T) error {
	use := core.Use{View: core.ViewOf(p), Mode: core.Write}
	return enqueue(s, "fill", core.Task, use, func(q memop.Queue) error { return fillBox(q, p.box, bytesOf([]T{value})) })
}

// fillBox fills as much as the driver can at once, and then doubles that.
func fillBox[T any](q memop.Queue, b box[T], pattern []byte) error {
	if b.height == b.extent.rows() { // the slices are one run of rows
		b.extent, b.height = Extent{Width: b.extent.Width, Height: b.rowCount()}, b.rowCount()
	}
	rows, err := fillRows(q, &b, pattern)
	for ; err == nil && rows < b.extent.rows(); rows *= 2 {
		e := Extent{Width: b.extent.Width, Height: min(rows, b.extent.rows()-rows)}
		to, from := b.part(Offset{Y: rows}, e), b.part(Offset{}, e)
		err = copyBox(q, &to, &from)
	}
	for slices := 1; err == nil && slices < b.extent.slices(); slices *= 2 {
		e := Extent{b.extent.Width, b.extent.Height, min(slices, b.extent.slices()-slices)}
		to, from := b.part(Offset{Z: slices}, e), b.part(Offset{}, e)
		err = copyBox(q, &to, &from)
	}
	return err
}

// fillRows fills the first slice, or else its first row, and returns the number of rows.
func fillRows[T any](q memop.Queue, b *box[T], pattern []byte) (int, error) {
	repeats := func(width int) bool {
		n := len(pattern)
		return n%width == 0 && (b.address|Address(b.pitch))%Address(width) == 0 && bytes.Equal(pattern[width:], pattern[:n-width])
	}
	pitch, size, rows := uint64(b.pitch), uint64(b.rowBytes()), b.extent.rows()
	switch {
	case repeats(4):
		return rows, q.In.MemsetD2D32Async(b.address, pitch, binary.NativeEndian.Uint32(pattern), size/4, uint64(rows), q.Stream)
	case repeats(2):
		return rows, q.In.MemsetD2D16Async(b.address, pitch, binary.NativeEndian.Uint16(pattern), size/2, uint64(rows), q.Stream)
	case repeats(1):
		return rows, q.In.MemsetD2D8Async(b.address, pitch, pattern[0], size, uint64(rows), q.Stream)
	}
	return 1, fill(q, b.side(), b.rowBytes(), pattern)
}
