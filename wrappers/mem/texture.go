package mem

import (
	"math"
	"reflect"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/core"
	"github.com/cudagen/cudagen/wrappers/owner"
)

// Texture reads memory through the texture hardware. A kernel receives it as a cudaTextureObject_t.
// It keeps that memory alive, and work that uses it counts as reading that memory.
type Texture struct {
	textureHandle
	operand
}

// Edge says what a texture returns for a coordinate that is out of range.
type Edge int

// The rules for an edge.
const (
	EdgeClamp  Edge = iota // the nearest element
	EdgeBorder             // TextureOptions.Border
	EdgeWrap               // the texture repeats; needs NormalizedCoordinates
	EdgeMirror             // it repeats, every other time backwards; needs NormalizedCoordinates
)

var edgeModes = [...]cu.AddressMode{cu.TrAddressModeClamp, cu.TrAddressModeBorder, cu.TrAddressModeWrap, cu.TrAddressModeMirror}

// TextureOptions say how a texture is sampled. The zero value returns the nearest element as it is.
type TextureOptions struct {
	Edges  [3]Edge    // for x, y and z
	Border [4]float32 // a value for each channel, as the kernel is to read it

	Interpolate           bool // blend neighbouring elements; the kernel must read floats
	NormalizedCoordinates bool // coordinates run from 0 to 1
	NormalizedValues      bool // 8- and 16-bit integers are read as floats from 0 to 1, or from -1 if signed
	SRGB                  bool // decode sRGB as well; needs NormalizedValues and uint8 channels
	SeamlessCubemap       bool // blend across a cubemap's edges
}

func (o TextureOptions) check(x texel, cubemap bool) error {
	for _, edge := range o.Edges {
		if edge < 0 || int(edge) >= len(edgeModes) {
			return invalid("%d is not an Edge", edge)
		}
		if edge >= EdgeWrap && !o.NormalizedCoordinates {
			return invalid("EdgeWrap and EdgeMirror need NormalizedCoordinates")
		}
	}
	switch {
	case o.NormalizedValues && (x.isFloat() || x.channelSize() > 2):
		return invalid("NormalizedValues is only for integers of 8 or 16 bits")
	case o.Interpolate && !x.isFloat() && !o.NormalizedValues:
		return invalid("Interpolate needs float elements, or NormalizedValues")
	case o.SRGB && (!o.NormalizedValues || x.format != cu.AdFormatUnsignedInt8):
		return invalid("SRGB needs NormalizedValues and uint8 channels")
	case o.SeamlessCubemap && !cubemap:
		return invalid("SeamlessCubemap needs a cubemap")
	}
	return nil
}

func (o TextureOptions) describe(x texel) *cu.TextureDesc {
	desc := &cu.TextureDesc{BorderColor: o.Border}
	for i, edge := range o.Edges {
		desc.AddressMode[i] = edgeModes[edge]
	}
	if o.Interpolate {
		desc.FilterMode = cu.TrFilterModeLinear
	}
	integers := !x.isFloat() && !o.NormalizedValues
	for bit, on := range map[uint32]bool{
		cu.TrsfReadAsInteger: integers, cu.TrsfNormalizedCoordinates: o.NormalizedCoordinates,
		cu.TrsfSrgb: o.SRGB, cu.TrsfSeamlessCubemap: o.SeamlessCubemap,
	} {
		if on {
			desc.Flags |= bit
		}
	}
	if integers { // the hardware returns the border's bits
		for i, v := range o.Border {
			desc.BorderColor[i] = math.Float32frombits(uint32(int64(v)))
		}
	}
	return desc
}

const opNewTexture = "create a texture"

// NewTexture returns a texture over the array.
func (a *Array[T]) NewTexture(opts TextureOptions) (t *Texture, err error) {
	return newArrayTexture(a.untyped(), opts)
}

func newArrayTexture(a *array, opts TextureOptions) (t *Texture, err error) {
	err = holdArray(a, func() error {
		resource, err := arrayResource(a)
		if err == nil {
			t, err = newTexture(core.ViewOf(a), resource, a.store.texel, opts, a.store.options.Cubemap)
		}
		return err
	})
	return t, cuda.Wrap(opNewTexture, err)
}

// NewTexture returns a texture for tex2D over one slice. T is as for an [Array]. The first element and the pitch must be
// aligned for textures, as those of [AllocPitched] are.
func (p *Pitched[T]) NewTexture(opts TextureOptions) (t *Texture, err error) {
	return newPitchedTexture(p.untyped(), reflect.TypeFor[T](), opts)
}

func newPitchedTexture(p *pitched, element reflect.Type, opts TextureOptions) (t *Texture, err error) {
	err = withView(core.ViewOf(p), opNewTexture, func() error {
		x, err := texelOf(element)
		if err != nil {
			return err
		}
		e, device := p.box.extent, contextOf(p.memory).Device().Attributes()
		if e.slices() > 1 {
			return invalid("%v has three dimensions; view one slice, or use an Array", e)
		}
		if err := (extentLimits{device.MaximumTexture2DLinearWidth, device.MaximumTexture2DLinearHeight}).check("a pitched texture", e); err != nil {
			return err
		}
		if err := checkTexturePitch(device, p.box.pitch); err != nil {
			return err
		}
		if err := checkTextureAddress(device, p.box.address); err != nil {
			return err
		}
		resource := &cu.ResourceDesc{ResType: cu.ResourceTypePitch2D}
		*resource.Res.Pitch2D() = cu.ResourceDescResPitch2D{
			DevPtr: p.box.address, Format: x.format, NumChannels: x.channels,
			Width: uint64(e.Width), Height: uint64(e.rows()), PitchInBytes: uint64(p.box.pitch),
		}
		t, err = newTexture(core.ViewOf(p), resource, x, opts, false)
		return err
	})
	return t, err
}

// NewTexture returns a texture for tex1Dfetch over the buffer. T is as for an [Array].
// Of the options, only NormalizedValues and SRGB may be set.
func (b *Buffer[T]) NewTexture(opts TextureOptions) (t *Texture, err error) {
	return newLinearTexture(b.view(), reflect.TypeFor[T](), opts)
}

func newLinearTexture(v *core.View, element reflect.Type, opts TextureOptions) (t *Texture, err error) {
	err = withView(v, opNewTexture, func() error {
		n := lenIn(v, int(element.Size()))
		x, err := texelOf(element)
		switch {
		case err != nil:
			return err
		case n == 0:
			return invalid("the buffer is empty")
		case opts != TextureOptions{NormalizedValues: opts.NormalizedValues, SRGB: opts.SRGB}:
			return invalid("a buffer is fetched by index, with no edges or interpolation; use an Array or a Pitched")
		}
		device := contextOf(v).Device().Attributes()
		limits := extentLimits{device.MaximumTexture1DLinearWidth}
		if err := limits.check("a texture over a buffer", Extent{Width: n}); err != nil {
			return err
		}
		if err := checkTextureAddress(device, v.Address()); err != nil {
			return err
		}
		resource := &cu.ResourceDesc{ResType: cu.ResourceTypeLinear}
		*resource.Res.Linear() = cu.ResourceDescResLinear{
			DevPtr: v.Address(), Format: x.format, NumChannels: x.channels, SizeInBytes: uint64(v.Size()),
		}
		t, err = newTexture(v, resource, x, opts, false)
		return err
	})
	return t, err
}

func checkTextureAddress(device cuda.DeviceAttributes, address Address) error {
	align, err := device.TextureAlignment()
	if err == nil && address%Address(max(align, 1)) != 0 {
		return invalid("the address %#x is not a multiple of %d, the device's alignment for textures", uint64(address), align)
	}
	return err
}

func checkTexturePitch(device cuda.DeviceAttributes, pitch int) error {
	align, err := device.TexturePitchAlignment()
	if err != nil {
		return err
	}
	limit, err := device.MaximumTexture2DLinearPitch()
	if err == nil && (pitch%max(align, 1) != 0 || pitch > limit) {
		return invalid("a texture's pitch is a multiple of %d bytes up to %d, not %d", align, limit, pitch)
	}
	return err
}

// newTexture takes memory that is held.
func newTexture(memory *core.View, resource *cu.ResourceDesc, x texel, opts TextureOptions, cubemap bool) (*Texture, error) {
	if err := opts.check(x, cubemap); err != nil {
		return nil, err
	}
	defer core.Enter().Leave()
	var raw cu.TexObject
	if err := contextOf(memory).In().TexObjectCreate(&raw, resource, opts.describe(x), nil); err != nil {
		return nil, err
	}
	t := new(Texture)
	t.own(raw, memory.Ref)
	bindHandle(core.ViewOf(t), memory, &t.ref, uint64(raw))
	core.ViewOf(t).ReadOnly = true
	return t, nil
}

// bindHandle makes v a handle of memory's context through which work reaches that memory.
func bindHandle(v, memory *core.View, ref *owner.Ref, handle uint64) {
	v.Bind(memory.Object, ref, handle)
	v.Span, v.Reach, v.Unordered = memory.Span, core.ReachNone, memory.Unordered
}

// freeHandle destroys such a handle after the work so far on its memory.
func freeHandle(v *core.View, destroy func(in cu.In) error) error {
	return v.Object.After(func() error { return destroy(contextOf(v).In()) })
}

func (t *Texture) free() error {
	return cuda.Wrap("free the texture", freeHandle(core.ViewOf(t), t.destroy))
}
