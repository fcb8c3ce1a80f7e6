package mem

import (
	"context"
	"reflect"

	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/core"
	"github.com/cudagen/cudagen/wrappers/internal/own"
	"github.com/cudagen/cudagen/wrappers/internal/staging"
)

// Pitched is rows of T in linear memory, each a fixed number of bytes after the last. A kernel receives it as a pointer
// to its first element; element (x, y, z) is z*SlicePitch + y*Pitch bytes and x elements after that.
type Pitched[T any] struct {
	_ [0]*T // tells a launch the element type
	pitched
}

type pitched struct {
	shaped
	memory *core.View // from the first element to the last, at least
}

func newPitched(whole *core.View, b box) *pitched {
	b.address, b.home, b.place = whole.Address(), whole.Object.Context().Domain, whole.Place
	p := &pitched{shaped: shaped{box: b}, memory: whole}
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
	untyped, err := allocPitched(c, reflect.TypeFor[T](), e)
	return asPitched[T](untyped), err
}

func allocPitched(c *cuda.Context, t reflect.Type, e Extent) (p *pitched, err error) {
	err = own.Hold(c, "allocate pitched memory", func() error {
		if err := checkExtent(t, e); err != nil {
			return err
		}
		b := box{extent: e, element: int(t.Size()), height: e.rows()}
		if err := checkMaxPitch(c, b.rowBytes()); err != nil {
			return err
		}
		const widestAccess = 16
		var block Block
		var pitch uint64
		if err := obtain(cuda.Queue{Context: c}, e.Len()*b.element, func() error {
			return c.In().MemAllocPitch(&block.Address, &pitch, uint64(b.rowBytes()), uint64(b.rowCount()), widestAccess)
		}); err != nil {
			return cuda.Wrap(e.String()+" elements", err)
		}
		b.pitch, block.Size = int(pitch), int(pitch)*b.rowCount()
		p = newPitched(newAllocation(c, Device{}, Device{}.Traits(), core.OnDevice, block), b)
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
	untyped, err := viewAsRows(b.view(), reflect.TypeFor[T](), e, pitch)
	return asPitched[T](untyped), err
}

func viewAsRows(v *core.View, t reflect.Type, e Extent, pitch int) (p *pitched, err error) {
	err = withView(v, "view as rows", func() error {
		if err := checkExtent(t, e); err != nil {
			return err
		}
		rows := box{extent: e, element: int(t.Size()), pitch: pitch, height: e.rows()}
		if pitch == 0 {
			rows.pitch = rows.rowBytes()
		}
		switch {
		case rows.pitch < rows.rowBytes():
			return invalid("a pitch of %d bytes is less than a row's %d", pitch, rows.rowBytes())
		case !productFits(rows.pitch, rows.rowCount()) || int(rows.end()) > v.Size():
			return invalid("%v elements with a pitch of %d bytes do not fit in %d bytes", e, rows.pitch, v.Size())
		case checkBlock(t, Block{Address: Address(pitch)}) != nil:
			return invalid("a pitch of %d bytes would misalign the elements", pitch)
		}
		if err := checkMaxPitch(contextOf(v), rows.pitch); err != nil {
			return err
		}
		p = newPitched(partOf(v, 0, int(rows.end())), rows)
		return nil
	})
	return p, err
}

// Close frees the memory after the work that has been queued on it, and does not wait. Closing a view only detaches the view.
// It may be called more than once.
func (p *Pitched[T]) Close() error { return closePitched(p.untyped()) }

func closePitched(p *pitched) error {
	if p == nil || p.memory == nil {
		return nil
	}
	if !p.memory.Owner {
		_ = core.ViewOf(p).Close() // it only detaches
	}
	return p.memory.Close()
}

func memoryOf(p *pitched) *core.View {
	if p == nil {
		return nil
	}
	return p.memory
}

// Extent returns the size in elements.
func (p *Pitched[T]) Extent() Extent { return boxOf(p.layout().untyped).extent }

// Pitch returns the number of bytes from a row to the next.
func (p *Pitched[T]) Pitch() int { return boxOf(p.layout().untyped).pitch }

// SlicePitch returns the number of bytes from a slice to the next.
func (p *Pitched[T]) SlicePitch() int { return boxOf(p.layout().untyped).slicePitch() }

// Bytes returns a view of the memory from the first element on, with all that lies between the rows.
func (p *Pitched[T]) Bytes() (*Buffer[byte], error) { return castToBytes(memoryOf(p.untyped())) }

// View returns a part, with the same pitches. It needs no Close, and ends with the memory.
func (p *Pitched[T]) View(at Offset, e Extent) (*Pitched[T], error) {
	part, err := viewPitched(p.untyped(), at, e)
	return asPitched[T](part), err
}

func viewPitched(p *pitched, at Offset, e Extent) (*pitched, error) {
	if err := memoryOf(p).Check(); err != nil {
		return nil, cuda.Wrap("view", err)
	}
	if err := p.box.extent.checkPart(at, e); err != nil {
		return nil, cuda.Wrap("view", err)
	}
	part := p.box.part(at, e)
	return newPitched(partOf(p.memory, int(part.address-p.box.address), int(part.end()-p.box.address)), part), nil
}

// ReadOnly returns a view that work only reads, as [Buffer.ReadOnly] does.
func (p *Pitched[T]) ReadOnly() *Pitched[T] {
	return asPitched[T](restrictPitched(p.untyped(), core.Read))
}

// Unordered returns a view whose work is not ordered, as [Buffer.Unordered] does.
func (p *Pitched[T]) Unordered() *Pitched[T] {
	return asPitched[T](restrictPitched(p.untyped(), core.Unordered))
}

func restrictPitched(p *pitched, to core.Mode) *pitched {
	if memoryOf(p) == nil {
		return nil
	}
	return newPitched(restrict(p.memory, to), p.box)
}

// CopyAsync queues a copy of src into p. They must have the same extent and must not overlap. Either may be of any context.
func (p *Pitched[T]) CopyAsync(s *cuda.Stream, src Shaped[T]) error {
	return copyShaped(s, p.layout().untyped, shapedOf(src))
}

// Write copies data, which holds the rows without padding, into p, as [Buffer.Write] does.
func (p *Pitched[T]) Write(ctx context.Context, s *cuda.Stream, data []T) error {
	return moveShaped(ctx, s, p.layout().untyped, staging.Up, sliceOf(data))
}

// Download returns the rows without padding, as they are after the work queued on s.
func (p *Pitched[T]) Download(ctx context.Context, s *cuda.Stream) ([]T, error) {
	return downloadShaped[T](ctx, s, p.layout().untyped)
}

// Read is Download into a slice of the extent's length.
func (p *Pitched[T]) Read(ctx context.Context, s *cuda.Stream, data []T) error {
	return moveShaped(ctx, s, p.layout().untyped, staging.Down, sliceOf(data))
}
