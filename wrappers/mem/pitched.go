package mem

import (
	"bytes"
	"context"
	"encoding/binary"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cuda"
)

// Pitched is rows of T in linear memory, each a fixed number of bytes after the last. A kernel receives it as a pointer
// to its first element; element (x, y, z) is z*SlicePitch + y*Pitch bytes and x elements after that.
type Pitched[T any] struct {
	_ [0]*T // a launch learns the element type from the first field
	operand
	box    box[T]
	memory *Buffer[byte] // from the first element to the last, at least
}

func newPitched[T any](memory *Buffer[byte], b box[T]) *Pitched[T] {
	b.address, b.home = memory.block.Address, memory.Context()
	p := &Pitched[T]{box: b, memory: memory}
	cuda.Bind(p, memory.usage, uint64(b.address))
	return p
}

// AllocPitched returns device memory with undefined contents, whose rows are padded for fast access and for textures.
func AllocPitched[T any](c *cuda.Context, e Extent) (p *Pitched[T], err error) {
	err = c.Call("allocate pitched memory", func(in cu.In) error {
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
		if err := in.MemAllocPitch(&block.Address, &pitch, uint64(b.rowBytes()), uint64(b.rowCount()), widestAccess); err != nil {
			return cuda.Wrap(e.String()+" elements", err)
		}
		b.pitch, block.Size = int(pitch), int(pitch)*b.rowCount()
		p = newPitched(newAllocation[byte](c, Device{}, Device{}.Traits(), block), b)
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
	err = b.hold("view as rows", func(u *cuda.Usage) error {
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
		if err := checkMaxPitch(u.Context(), rows.pitch); err != nil {
			return err
		}
		p = newPitched(view[byte](u, b.block.slice(0, int(rows.end()))), rows)
		return nil
	})
	return p, err
}

// Close frees the memory, after waiting for the work that has been queued on it. Closing a view only detaches the view.
// It may be called more than once.
func (p *Pitched[T]) Close() error {
	if p == nil || p.memory == nil {
		return nil
	}
	if p.memory.ref == nil {
		cuda.Detach(p)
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
func (p *Pitched[T]) View(at Offset, e Extent) (v *Pitched[T], err error) {
	err = p.span().hold("view", func(u *cuda.Usage) error {
		if err := p.box.extent.checkPart(at, e); err != nil {
			return err
		}
		part := p.box.part(at, e)
		v = newPitched(view[byte](u, p.memory.block.slice(int(part.address-p.box.address), int(part.end()-p.box.address))), part)
		return nil
	})
	return v, err
}

// CopyAsync queues a copy of src into p. They must have the same extent and must not overlap. Either may be of any context.
func (p *Pitched[T]) CopyAsync(s *cuda.Stream, src Shaped[T]) error { return copyShaped(s, p, src) }

// Write waits for the work queued on s, and copies data, which holds the rows without padding, into p.
func (p *Pitched[T]) Write(ctx context.Context, s *cuda.Stream, data []T) error {
	return moveShaped(ctx, s, p, data, opUpload)
}

// Download returns the rows without padding, as they are after the work queued on s.
func (p *Pitched[T]) Download(ctx context.Context, s *cuda.Stream) ([]T, error) {
	return downloadShaped(ctx, s, p)
}

// Read is Download into a slice of the extent's length.
func (p *Pitched[T]) Read(ctx context.Context, s *cuda.Stream, data []T) error {
	return moveShaped(ctx, s, p, data, opDownload)
}

// FillAsync queues the setting of every element to value. What lies between the rows stays as it is.
func (p *Pitched[T]) FillAsync(s *cuda.Stream, value T) error {
	return s.Enqueue("fill", func(q cuda.Queue) error { return fillBox(q, p.box, bytesOf([]T{value})) }, p)
}

// fillBox fills as much as the driver can at once, and then doubles that.
func fillBox[T any](q cuda.Queue, b box[T], pattern []byte) error {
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
func fillRows[T any](q cuda.Queue, b *box[T], pattern []byte) (int, error) {
	repeats := func(width int) bool {
		n := len(pattern)
		return n%width == 0 && (b.address|Address(b.pitch))%Address(width) == 0 && bytes.Equal(pattern[width:], pattern[:n-width])
	}
	pitch, size, rows := uint64(b.pitch), uint64(b.rowBytes()), b.extent.rows()
	switch {
	case repeats(4):
		return rows, q.In().MemsetD2D32Async(b.address, pitch, binary.NativeEndian.Uint32(pattern), size/4, uint64(rows), q.Stream)
	case repeats(2):
		return rows, q.In().MemsetD2D16Async(b.address, pitch, binary.NativeEndian.Uint16(pattern), size/2, uint64(rows), q.Stream)
	case repeats(1):
		return rows, q.In().MemsetD2D8Async(b.address, pitch, pattern[0], size, uint64(rows), q.Stream)
	}
	return 1, fill(q, Block{Address: b.address, Size: b.rowBytes()}, pattern)
}
