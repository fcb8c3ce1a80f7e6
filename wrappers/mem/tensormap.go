package mem

import (
	"math/bits"
	"reflect"
	"slices"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/core"
)

// TensorMap describes a buffer to the bulk tensor copies of sm_90 and later. A kernel receives it as a
// const __grid_constant__ CUtensorMap. Like a view it needs no Close and ends with its buffer, and work that uses it
// counts as writing the buffer, unless the map was made from a read-only view.
type TensorMap struct{ operand }

// TensorMapOptions describe a tensor and its tiles. Each list starts with the dimension whose elements are adjacent.
type TensorMapOptions struct {
	Shape []int // elements in each of 1 to 5 dimensions
	Tile  []int // elements that one copy spans in each, up to 256; the first must make a multiple of 16 bytes
	// Pitches are the bytes from one index to the next in each dimension but the first, multiples of 16.
	// nil means no padding.
	Pitches []int
	// Steps make a copy take only every nth element of a dimension, up to 8. The first is 1; nil means that all are.
	Steps []int

	Swizzle     int  // the span in bytes within which shared memory is shuffled: 0, 32, 64 or 128
	L2Promotion int  // the size in bytes of the L2 cache's fetches: 0, 64, 128 or 256
	FillNaN     bool // floats outside the tensor read as a NaN that multiplies as zero, not as 0
	TF32        bool // float32 elements are rounded to TensorFloat-32 as they are loaded
}

const (
	maxTensorRank  = 5
	maxTensorSide  = 1 << 32
	maxTensorPitch = 1<<40 - 1
	maxTileSide    = 256
	maxTensorStep  = 8
	tensorAlign    = 16
)

var tensorTypes = map[reflect.Kind]cu.TensorMapDataType{
	reflect.Uint8: cu.TensorMapDataTypeUint8, reflect.Int8: cu.TensorMapDataTypeUint8,
	reflect.Uint16: cu.TensorMapDataTypeUint16, reflect.Int16: cu.TensorMapDataTypeUint16,
	reflect.Uint32: cu.TensorMapDataTypeUint32, reflect.Int32: cu.TensorMapDataTypeInt32,
	reflect.Uint64: cu.TensorMapDataTypeUint64, reflect.Int64: cu.TensorMapDataTypeInt64,
	reflect.Float32: cu.TensorMapDataTypeFloat32, reflect.Float64: cu.TensorMapDataTypeFloat64,
}

// TensorMap returns a map of the buffer as a tiled tensor. T is a sized integer, a float, a [Float16] or a [BFloat16].
func (b *Buffer[T]) TensorMap(opts TensorMapOptions) (m *TensorMap, err error) {
	return newTensorMap(b.view(), reflect.TypeFor[T](), opts)
}

func newTensorMap(memory *core.View, element reflect.Type, opts TensorMapOptions) (m *TensorMap, err error) {
	err = withView(memory, "create a tensor map", func() error {
		kind, fill, err := opts.format(element)
		if err != nil {
			return err
		}
		t, err := opts.tiling(int(element.Size()), blockOf(memory))
		if err != nil {
			return err
		}
		swizzle, promotion, err := opts.modes(int(element.Size()))
		if err != nil {
			return err
		}
		c := contextOf(memory)
		if err := c.Device().Require("tensor maps", cuda.DeviceAttributes.TensorMapAccessSupported); err != nil {
			return err
		}
		raw := cu.NewTensorMap()
		err = c.In().TensorMapEncodeTiled(raw, kind, uint32(len(opts.Shape)), uintptr(memory.Address()),
			&t.shape[0], &t.pitches[0], &t.tile[0], &t.steps[0], cu.TensorMapInterleaveNone, swizzle, promotion, fill)
		if err != nil {
			return err
		}
		m = new(TensorMap)
		v, encoded := core.ViewOf(m), sliceOf(raw.Opaque[:]).bytes()
		v.BindPart(memory, 0, memory.Size())
		v.Bytes = &encoded
		return nil
	})
	return m, err
}

func (o TensorMapOptions) format(t reflect.Type) (kind cu.TensorMapDataType, fill cu.TensorMapFloatOOBfill, err error) {
	kind, known := tensorTypes[t.Kind()]
	float := t.Kind() == reflect.Float32 || t.Kind() == reflect.Float64
	switch {
	case !known:
		return 0, 0, invalid("%v is no tensor element; cast the buffer to a sized integer or a float", t)
	case o.TF32 && t.Kind() != reflect.Float32:
		return 0, 0, invalid("TF32 needs float32 elements, not %v", t)
	case o.TF32:
		kind = cu.TensorMapDataTypeTfloat32
	case t == reflect.TypeFor[Float16]():
		kind, float = cu.TensorMapDataTypeFloat16, true
	case t == reflect.TypeFor[BFloat16]():
		kind, float = cu.TensorMapDataTypeBfloat16, true
	}
	switch {
	case !o.FillNaN:
		return kind, cu.TensorMapFloatOobFillNone, nil
	case !float:
		return 0, 0, invalid("FillNaN needs float elements, not %v", t)
	}
	return kind, cu.TensorMapFloatOobFillNanRequestZeroFma, nil
}

// modes follows tiling. A size's place in its list is the driver's number for it.
func (o TensorMapOptions) modes(element int) (cu.TensorMapSwizzle, cu.TensorMapL2promotion, error) {
	swizzle, promotion := slices.Index([]int{0, 32, 64, 128}, o.Swizzle), slices.Index([]int{0, 64, 128, 256}, o.L2Promotion)
	switch {
	case swizzle < 0:
		return 0, 0, invalid("Swizzle is %d, not 0, 32, 64 or 128", o.Swizzle)
	case promotion < 0:
		return 0, 0, invalid("L2Promotion is %d, not 0, 64, 128 or 256", o.L2Promotion)
	case o.Swizzle != 0 && o.Tile[0]*element > o.Swizzle:
		return 0, 0, invalid("a tile's row of %d bytes is wider than the Swizzle of %d", o.Tile[0]*element, o.Swizzle)
	}
	return cu.TensorMapSwizzle(swizzle), cu.TensorMapL2promotion(promotion), nil
}

// A tensorTiling is the options' lists as the driver takes them.
type tensorTiling struct {
	shape, pitches [maxTensorRank]uint64
	tile, steps    [maxTensorRank]uint32
}

func (o TensorMapOptions) checkLists() error {
	rank := len(o.Shape)
	if rank < 1 || rank > maxTensorRank {
		return invalid("Shape has %d dimensions, not 1 to %d", rank, maxTensorRank)
	}
	for _, list := range []struct {
		name     string
		values   []int
		n        int
		most     int64
		optional bool
	}{
		{"Shape", o.Shape, rank, maxTensorSide, false}, {"Tile", o.Tile, rank, maxTileSide, false},
		{"Pitches", o.Pitches, rank - 1, maxTensorPitch, true}, {"Steps", o.Steps, rank, maxTensorStep, true},
	} {
		if len(list.values) != list.n && (len(list.values) > 0 || !list.optional) {
			return invalid("%s has %d entries, and a tensor of %d dimensions needs %d", list.name, len(list.values), rank, list.n)
		}
		for i, v := range list.values {
			if v < 1 || int64(v) > list.most {
				return invalid("%s[%d] is %d, not 1 to %d", list.name, i, v, list.most)
			}
		}
	}
	if len(o.Steps) > 0 && o.Steps[0] != 1 {
		return invalid("Steps[0] is %d, but the first dimension cannot skip elements", o.Steps[0])
	}
	return nil
}

func (o TensorMapOptions) tiling(element int, block Block) (t tensorTiling, err error) {
	if err := o.checkLists(); err != nil {
		return t, err
	}
	if o.Tile[0]*element%tensorAlign != 0 {
		return t, invalid("a tile's row of %d bytes is not a multiple of %d", o.Tile[0]*element, tensorAlign)
	}
	if block.Address%tensorAlign != 0 {
		return t, invalid("the address %#x is not a multiple of %d", uint64(block.Address), tensorAlign)
	}
	// span is the bytes from the first element to the end of the last, in the dimensions so far.
	span, pitch := uint64(element), uint64(element)
	for i, n := range o.Shape {
		t.shape[i], t.tile[i], t.steps[i] = uint64(n), uint32(o.Tile[i]), 1
		if len(o.Steps) > 0 {
			t.steps[i] = uint32(o.Steps[i])
		}
		if i > 0 {
			if pitch = span; len(o.Pitches) > 0 {
				pitch = uint64(o.Pitches[i-1])
			}
			if t.pitches[i-1] = pitch; pitch%tensorAlign != 0 {
				return t, invalid("dimension %d has a pitch of %d bytes, which is not a multiple of %d", i, pitch, tensorAlign)
			}
		}
		over, size := bits.Mul64(pitch, uint64(n-1))
		if room := uint64(block.Size); over != 0 || span > room || size > room-span {
			return t, invalid("a tensor of shape %v does not fit in the buffer's %d bytes", o.Shape, block.Size)
		}
		span += size
	}
	return t, nil
}
