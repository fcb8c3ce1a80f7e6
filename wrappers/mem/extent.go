package mem

import (
	"fmt"
	"math"
	"reflect"
)

// Extent is a size in elements. A Height or Depth of 0 leaves that dimension out, and counts as 1.
type Extent struct{ Width, Height, Depth int }

// Offset is a position in elements.
type Offset struct{ X, Y, Z int }

// String has the form 640x480.
func (e Extent) String() string {
	switch {
	case e.Depth != 0:
		return fmt.Sprintf("%dx%dx%d", e.Width, e.Height, e.Depth)
	case e.Height != 0:
		return fmt.Sprintf("%dx%d", e.Width, e.Height)
	}
	return fmt.Sprint(e.Width)
}

// Len returns the number of elements.
func (e Extent) Len() int { return e.Width * e.rows() * e.slices() }

func (e Extent) rows() int   { return max(e.Height, 1) }
func (e Extent) slices() int { return max(e.Depth, 1) }

func (e Extent) same(other Extent) bool {
	return e.Width == other.Width && e.rows() == other.rows() && e.slices() == other.slices()
}

// checkExtent refuses an extent that is empty, or whose size in bytes is no int.
func checkExtent(t reflect.Type, e Extent) error {
	if _, err := byteLen(t, 0); err != nil {
		return err
	}
	if e.Width < 1 || e.Height < 0 || e.Depth < 0 {
		return invalid("the extent %v needs a width of at least 1, and no negative side", e)
	}
	if !productFits(int(t.Size()), e.Width, e.rows(), e.slices()) {
		return invalid("%v elements of %d bytes overflow the address space", e, t.Size())
	}
	return nil
}

// productFits takes positive factors.
func productFits(factors ...int) bool {
	room := math.MaxInt
	for _, f := range factors {
		room /= f
	}
	return room > 0
}

// checkPart refuses a part that is empty or not inside e.
func (e Extent) checkPart(at Offset, part Extent) error {
	fits := func(at, n, whole int) bool { return at >= 0 && n <= whole && at <= whole-n }
	switch {
	case part.Width < 1 || part.Height < 0 || part.Depth < 0:
		return checkExtent(reflect.TypeFor[byte](), part)
	case !fits(at.X, part.Width, e.Width) || !fits(at.Y, part.rows(), e.rows()) || !fits(at.Z, part.slices(), e.slices()):
		return invalid("%v at (%d, %d, %d) is not inside %v", part, at.X, at.Y, at.Z, e)
	}
	return nil
}
