package mem

import (
	"bytes"
	"encoding/binary"

	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/core"
	"github.com/cudagen/cudagen/wrappers/internal/memop"
)

// FillAsync queues the setting of every element to value. What lies between the rows stays as it is.
func (p *Pitched[T]) FillAsync(s *cuda.Stream, value T) error {
	return fillPitched(s, p.untyped(), sliceOf([]T{value}).bytes())
}

func fillPitched(s *cuda.Stream, p *pitched, pattern []byte) error {
	use := core.Use{View: core.ViewOf(p), Mode: core.Write}
	return enqueue(s, "fill", core.Task, use, func(q memop.Queue) error { return fillBox(q, p.box, pattern) })
}

// fillBox fills as much as the driver can at once, and then doubles that.
func fillBox(q memop.Queue, b box, pattern []byte) error {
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
func fillRows(q memop.Queue, b *box, pattern []byte) (int, error) {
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
