package mem

import (
	"fmt"
	"reflect"

	"github.com/cudagen/cudagen/bindings/cu"
)

// A texel is an element as the texture hardware sees it.
type texel struct {
	format   cu.ArrayFormat
	channels uint32
}

var texelFormats = map[reflect.Kind]cu.ArrayFormat{
	reflect.Uint8: cu.AdFormatUnsignedInt8, reflect.Uint16: cu.AdFormatUnsignedInt16, reflect.Uint32: cu.AdFormatUnsignedInt32,
	reflect.Int8: cu.AdFormatSignedInt8, reflect.Int16: cu.AdFormatSignedInt16, reflect.Int32: cu.AdFormatSignedInt32,
	reflect.Float32: cu.AdFormatFloat,
}

func texelOf(t reflect.Type) (texel, error) {
	x := texelOfType(t)
	counted := x.channels == 1 || x.channels == 2 || x.channels == 4
	if x.format == 0 || !counted || int(t.Size()) != int(x.channels)*x.channelSize() {
		return texel{}, invalid("%v is no texture element: that is 1, 2 or 4 of one type, a float32, a Float16 or an integer of up to 32 bits", t)
	}
	return x, nil
}

// texelOfType returns the zero texel for a type that mixes formats or has none.
func texelOfType(t reflect.Type) texel {
	switch {
	case t == reflect.TypeFor[Float16]():
		return texel{cu.AdFormatHalf, 1}
	case t == reflect.TypeFor[BFloat16]():
		return texel{}
	case t.Kind() == reflect.Complex64:
		return texel{cu.AdFormatFloat, 2}
	case t.Kind() == reflect.Array:
		x := texelOfType(t.Elem())
		return texel{x.format, x.channels * uint32(t.Len())}
	case t.Kind() != reflect.Struct:
		return texel{texelFormats[t.Kind()], 1}
	}
	var all texel
	for i := range t.NumField() {
		if field := t.Field(i).Type; field.Size() > 0 { // not structs.HostLayout
			x := texelOfType(field)
			if x.format == 0 || all.format != 0 && all.format != x.format {
				return texel{}
			}
			all = texel{x.format, all.channels + x.channels}
		}
	}
	return all
}

func (x texel) isFloat() bool { return x.format == cu.AdFormatFloat || x.format == cu.AdFormatHalf }

func (x texel) channelSize() int {
	switch x.format {
	case cu.AdFormatUnsignedInt8, cu.AdFormatSignedInt8:
		return 1
	case cu.AdFormatUnsignedInt16, cu.AdFormatSignedInt16, cu.AdFormatHalf:
		return 2
	}
	return 4
}

func (x texel) String() string { return fmt.Sprintf("%d of %v", x.channels, x.format) }
