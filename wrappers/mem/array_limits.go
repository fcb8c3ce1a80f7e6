package mem

import (
	"reflect"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cuda"
)

func (o *ArrayOptions) bits() map[uint32]*bool {
	return map[uint32]*bool{
		cu.Array3DSurfaceLdst: &o.Surface, cu.Array3DLayered: &o.Layered, cu.Array3DCubemap: &o.Cubemap, cu.Array3DTextureGather: &o.Gather,
	}
}

func arrayOptionsOf(flags uint32) (o ArrayOptions) {
	for bit, field := range o.bits() {
		*field = flags&bit != 0
	}
	return o
}

// describeArray refuses an array that the device cannot have.
func describeArray(d cuda.Device, t reflect.Type, e Extent, o ArrayOptions) (desc cu.Array3DDescriptor, err error) {
	x, err := texelOf(t)
	if err == nil {
		err = checkExtent(t, e)
	}
	if err == nil {
		err = o.checkShape(e)
	}
	if err == nil {
		err = o.checkLimits(d.Attributes(), e)
	}
	desc = cu.Array3DDescriptor{Width: uint64(e.Width), Height: uint64(e.Height), Depth: uint64(e.Depth), Format: x.format, NumChannels: x.channels}
	for bit, field := range o.bits() {
		if *field {
			desc.Flags |= bit
		}
	}
	return desc, err
}

func (o ArrayOptions) checkShape(e Extent) error {
	const faces = 6
	switch {
	case o.Gather && (o.Layered || o.Cubemap || e.Height == 0 || e.Depth != 0):
		return invalid("only a plain array of two dimensions can be for Gather")
	case o.Layered && e.Depth == 0:
		return invalid("a layered array needs the number of layers as its Depth, and %v has none", e)
	case o.Cubemap && e.Width != e.Height:
		return invalid("a cubemap's faces are square, and those of %v are not", e)
	case o.Cubemap && (e.Depth%faces != 0 || !o.Layered && e.Depth != faces):
		return invalid("a cubemap has a Depth of 6, or a multiple of 6 if it is layered, not %d", e.Depth)
	case !o.Layered && e.Height == 0 && e.Depth != 0:
		return invalid("%v has a depth and no height, which only a layered array may", e)
	}
	return nil
}

// extentLimits read the largest width, height and depth. A nil one belongs to a side that needs no check.
type extentLimits [3]func() (int, error)

func (l extentLimits) check(what string, e Extent) error {
	for i, n := range [3]int{e.Width, e.Height, e.Depth} {
		if l[i] == nil {
			continue
		}
		limit, err := l[i]()
		if err != nil {
			return err
		}
		if n > limit {
			return invalid("a %s of %d is more than the device's limit of %d for %s", [3]string{"width", "height", "depth"}[i], n, limit, what)
		}
	}
	return nil
}

func (o ArrayOptions) checkLimits(a cuda.DeviceAttributes, e Extent) error {
	var what string
	var texture, surface extentLimits
	switch {
	case o.Cubemap && o.Layered:
		what = "a layered cubemap"
		texture = extentLimits{a.MaximumTexturecubemapLayeredWidth, nil, a.MaximumTexturecubemapLayeredLayers}
		surface = extentLimits{a.MaximumSurfacecubemapLayeredWidth, nil, a.MaximumSurfacecubemapLayeredLayers}
	case o.Cubemap:
		what, texture, surface = "a cubemap", extentLimits{a.MaximumTexturecubemapWidth}, extentLimits{a.MaximumSurfacecubemapWidth}
	case o.Layered && e.Height == 0:
		what = "a layered 1D array"
		texture = extentLimits{a.MaximumTexture1DLayeredWidth, nil, a.MaximumTexture1DLayeredLayers}
		surface = extentLimits{a.MaximumSurface1DLayeredWidth, nil, a.MaximumSurface1DLayeredLayers}
	case o.Layered:
		what = "a layered 2D array"
		texture = extentLimits{a.MaximumTexture2DLayeredWidth, a.MaximumTexture2DLayeredHeight, a.MaximumTexture2DLayeredLayers}
		surface = extentLimits{a.MaximumSurface2DLayeredWidth, a.MaximumSurface2DLayeredHeight, a.MaximumSurface2DLayeredLayers}
	case e.Depth != 0:
		what = "a 3D array"
		texture = extentLimits{a.MaximumTexture3DWidth, a.MaximumTexture3DHeight, a.MaximumTexture3DDepth}
		surface = extentLimits{a.MaximumSurface3DWidth, a.MaximumSurface3DHeight, a.MaximumSurface3DDepth}
		deep := extentLimits{a.MaximumTexture3DWidthAlternate, a.MaximumTexture3DHeightAlternate, a.MaximumTexture3DDepthAlternate}
		if texture.check(what, e) != nil && deep.check(what, e) == nil {
			texture = deep
		}
	case e.Height != 0:
		what, texture = "a 2D array", extentLimits{a.MaximumTexture2DWidth, a.MaximumTexture2DHeight}
		surface = extentLimits{a.MaximumSurface2DWidth, a.MaximumSurface2DHeight}
		if o.Gather {
			what, texture = "a 2D array with Gather", extentLimits{a.MaximumTexture2DGatherWidth, a.MaximumTexture2DGatherHeight}
		}
	default:
		what, texture, surface = "a 1D array", extentLimits{a.MaximumTexture1DWidth}, extentLimits{a.MaximumSurface1DWidth}
	}
	if err := texture.check(what, e); err != nil || !o.Surface {
		return err
	}
	return surface.check("a surface on "+what, e)
}
