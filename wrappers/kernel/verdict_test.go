package kernel

import (
	"reflect"
	"slices"
	"testing"

	"github.com/cudagen/cudagen/wrappers/internal/image"
	"github.com/cudagen/cudagen/wrappers/mem"
)

func TestOnlyAPointerToConstIsReadOnly(t *testing.T) {
	for name, want := range map[string]bool{
		"const float*": true, "const void*": true, "const Body*": true, "const float[3]*": true, "float* const*": true,
		"const volatile int*": true, "const int&": true,
		"float*": false, "const float**": false, "float* const": false, "Span<const float>*": false, "const int": false, "?": false,
	} {
		var p param
		p.init(0, 8, image.ParseType(name))
		if p.readOnly != want {
			t.Errorf("%s only reads: %v", name, p.readOnly)
		}
	}
}

func TestAVerdictFindsEveryPtr(t *testing.T) {
	type span struct {
		N int32
		P mem.Ptr[float32]
	}
	type nested struct {
		Address mem.Address
		Spans   [2]span
		Last    mem.Ptr[span]
	}
	for _, c := range []struct {
		arg  any
		want []int
	}{
		{mem.Ptr[int32](0), []int{0}}, {nested{}, []int{16, 32, 40}}, {[2][1]mem.Ptr[byte]{}, []int{0, 8}}, {uint64(0), nil},
	} {
		p := param{size: int(reflect.TypeOf(c.arg).Size())}
		v := p.verdictFor(&c.arg)
		if !slices.Equal(v.addresses, c.want) || (v.action == copyBytes) != (c.want != nil) {
			t.Errorf("%T has addresses at %v, and the action %d", c.arg, v.addresses, v.action)
		}
	}
}
