package mem

import (
	"fmt"
	"reflect"
	"unsafe"

	"github.com/cudagen/cudagen/internal/rt"
	"github.com/cudagen/cudagen/wrappers/internal/core"
	"github.com/cudagen/cudagen/wrappers/owner"
)

// These have the layouts of DLPack's C structs. Their addresses are integers, as none is of an object that Go looks after.

type dlTensor struct {
	data                 uint64
	deviceType, deviceID int32
	ndim                 int32
	dtype                dlType
	shape, strides       uintptr // each of ndim int64s; strides may be null
	byteOffset           uint64
}

type dlManaged struct {
	tensor           dlTensor
	manager, deleter uintptr
}

type dlVersioned struct {
	major, minor     uint32
	manager, deleter uintptr
	flags            uint64 // every version keeps the fields up to here
	tensor           dlTensor
}

const (
	dlMajor    = 1
	dlReadOnly = 1 << 0
	dlCUDA     = 2
)

var dlDeviceTypes = [...]int32{core.OnDevice: dlCUDA, core.Pinned: 3, core.Managed: 13}

type dlType struct {
	code, bits uint8
	lanes      uint16
}

// The codes.
const (
	dlInt = iota
	dlUint
	dlFloat
	_
	dlBFloat
	dlComplex
	dlBool
)

func (t dlType) String() string {
	names := map[uint8]string{dlInt: "int", dlUint: "uint", dlFloat: "float", dlBFloat: "bfloat", dlComplex: "complex", dlBool: "bool"}
	if name, ok := names[t.code]; ok && t.lanes == 1 {
		return fmt.Sprint(name, t.bits)
	}
	return fmt.Sprintf("of type code %d, with %d lanes of %d bits", t.code, t.lanes, t.bits)
}

func dlTypeOf(t reflect.Type) (dlType, error) {
	var code uint8
	switch zero := reflect.Zero(t); {
	case t == reflect.TypeFor[BFloat16]():
		code = dlBFloat
	case t == reflect.TypeFor[Float16]() || zero.CanFloat():
		code = dlFloat
	case zero.CanInt():
		code = dlInt
	case zero.CanUint():
		code = dlUint
	case zero.CanComplex():
		code = dlComplex
	case t.Kind() == reflect.Bool:
		code = dlBool
	default:
		return dlType{}, invalid("DLPack has no type for %v; Cast the buffer to numbers", t)
	}
	return dlType{code, uint8(8 * t.Size()), 1}, nil
}

func (t DLPack) deleter() uintptr {
	p := rt.Foreign(uint64(t.Pointer))
	if t.Legacy {
		return (*dlManaged)(p).deleter
	}
	return (*dlVersioned)(p).deleter
}

func (t DLPack) tensor() (tensor *dlTensor, readOnly bool, err error) {
	p := rt.Foreign(uint64(t.Pointer))
	switch {
	case p == nil:
		return nil, false, owner.Nil("tensor")
	case t.Legacy:
		return &(*dlManaged)(p).tensor, false, nil
	}
	versioned := (*dlVersioned)(p)
	if versioned.major != dlMajor {
		return nil, false, invalid("it is of DLPack %d.%d and not of version 1, or it is a Legacy one", versioned.major, versioned.minor)
	}
	return &versioned.tensor, versioned.flags&dlReadOnly != 0, nil
}

// dimensions copies the shape or the strides.
func (t *dlTensor) dimensions(at uintptr) []int {
	sizes := []int{}
	if at != 0 {
		for _, size := range unsafe.Slice((*int64)(rt.Foreign(uint64(at))), t.ndim) {
			sizes = append(sizes, int(size))
		}
	}
	return sizes
}
