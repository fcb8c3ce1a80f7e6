package mem

import (
	"cmp"
	"unsafe"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/core"
	"github.com/cudagen/cudagen/wrappers/internal/memop"
)

// Shaped is elements in up to three dimensions: a [Pitched] or an [Array].
type Shaped[T any] interface {
	cuda.Operand
	Extent() Extent
	layout() layout[T]
}

// A layout carries T, so that a Shaped of one element type is not a Shaped of another.
type layout[T any] struct{ untyped *shaped }

// A shaped is what a Pitched and an Array have in common.
type shaped struct {
	operand
	box box
}

// shapedOf returns nil for any kind of nil.
func shapedOf[T any](x Shaped[T]) *shaped {
	if core.ViewOf(x) == nil {
		return nil
	}
	return x.layout().untyped
}

// noBox is the box of a nil Pitched or Array.
var noBox box

func boxOf(x *shaped) *box {
	if x == nil {
		return &noBox
	}
	return &x.box
}

// A box says where the elements of a Shaped lie: in an array or in linear memory.
type box struct {
	extent  Extent
	element int // the size of one
	home    *core.Domain
	place   core.Place

	array cu.Array
	at    Offset

	address Address
	pitch   int // bytes from a row to the next
	height  int // rows from a slice to the next
}

func (b *box) rowBytes() int   { return b.extent.Width * b.element }
func (b *box) slicePitch() int { return b.pitch * b.height }

// row returns the address of the nth row, counted through the slices.
func (b *box) row(n int) Address {
	return b.address + Address((n/b.extent.rows()*b.height+n%b.extent.rows())*b.pitch)
}

func (b *box) rowCount() int { return b.extent.rows() * b.extent.slices() }
func (b *box) end() Address  { return b.row(b.rowCount()-1) + Address(b.rowBytes()) }

// part takes a part that has been checked.
func (b box) part(at Offset, e Extent) box {
	b.extent = e
	if b.array != 0 {
		b.at = Offset{b.at.X + at.X, b.at.Y + at.Y, b.at.Z + at.Z}
	} else {
		b.address += Address((at.Z*b.height+at.Y)*b.pitch + at.X*b.element)
	}
	return b
}

// overlaps takes a box of the same extent. It is exact, as the rows of two halves of an image interleave.
func (b *box) overlaps(other *box) bool {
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

// packed returns rows with no padding at a place in linear memory.
func packed(at memop.Side, e Extent, element int) *box {
	return &box{
		extent: e, element: element, home: at.Home, place: at.Place,
		address: at.Address, pitch: e.Width * element, height: e.rows(),
	}
}

func (b *box) side() memop.Side {
	return memop.Side{Address: b.address, Place: b.place, Home: b.home}
}

func (b *box) memoryType() cu.Memorytype {
	if b.array != 0 {
		return cu.MemorytypeArray
	}
	return b.side().MemoryType()
}

// copyBox queues a copy between boxes of one extent, and does not wait.
func copyBox(q memop.Queue, to, from *box) error {
	if !q.Blocks(to.side(), from.side()) {
		return copyBoxDirectly(q, to, from)
	}
	return q.Detour(to.rowBytes()*to.rowCount(), func(at memop.Side) error {
		via := packed(at, to.extent, to.element)
		if err := copyBoxDirectly(q, via, from); err != nil {
			return err
		}
		return copyBoxDirectly(q, to, via)
	}, func() error { return copyBoxDirectly(q, to, from) })
}

func copyBoxDirectly(q memop.Queue, to, from *box) error {
	p := cu.Memcpy3DPeerParams{
		WidthInBytes: uint64(to.rowBytes()), Height: uint64(to.extent.rows()), Depth: uint64(to.extent.slices()),

		DstMemoryType: to.memoryType(), DstArray: to.array, DstDevice: to.address,
		DstXInBytes: uint64(to.at.X * to.element), DstY: uint64(to.at.Y), DstZ: uint64(to.at.Z),
		DstPitch: uint64(to.pitch), DstHeight: uint64(to.height),

		SrcMemoryType: from.memoryType(), SrcArray: from.array, SrcDevice: from.address,
		SrcXInBytes: uint64(from.at.X * from.element), SrcY: uint64(from.at.Y), SrcZ: uint64(from.at.Z),
		SrcPitch: uint64(from.pitch), SrcHeight: uint64(from.height),
	}
	// An address says which context it is of, and an array does not.
	foreign := to.array != 0 && to.home != q.Domain || from.array != 0 && from.home != q.Domain
	if foreign && q.Capturing {
		return uncapturable("a graph cannot copy an array of another context")
	}
	if foreign || q.Remote(to.side()) || q.Remote(from.side()) {
		p.DstContext, p.SrcContext = cu.Context(to.home.In()), cu.Context(from.home.In())
		return q.In.Memcpy3DPeerAsync(&p, q.Stream)
	}
	// The plain form has the same layout, with zeros in place of the contexts.
	return q.In.Memcpy3DAsync((*cu.Memcpy3DParams)(unsafe.Pointer(&p)), q.Stream)
}

func copyShaped(s *cuda.Stream, dst, src *shaped) error {
	w, err := begin(s, core.Task)
	if err == nil {
		err = cmp.Or(w.UseAnywhere(core.ViewOf(dst), core.Write), w.UseAnywhere(core.ViewOf(src), core.Read))
	}
	if err != nil {
		return cuda.Wrap("copy", err)
	}
	switch to, from := &dst.box, &src.box; {
	case !to.extent.same(from.extent):
		err = invalid("the destination is %v and the source %v", to.extent, from.extent)
	case to.overlaps(from):
		err = invalid("the source and the destination overlap")
	default:
		err = w.Do(func() error { return copyBox(memop.QueueOf(&w), to, from) })
	}
	return cuda.Wrap("copy", err)
}
