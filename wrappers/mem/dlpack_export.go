package mem

import (
	"runtime"
	"sync"
	"unsafe"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/internal/rt"
	"github.com/cudagen/cudagen/wrappers/internal/core"
)

// An export is what a DLPack consumer points to. It is pinned until its deleter has run.
type export struct {
	versioned  dlVersioned
	legacy     dlManaged
	dimensions []int64 // the shape, and then the strides
}

func newExport(tensor dlTensor, shape []int, readOnly bool) *export {
	n := len(shape)
	e := &export{dimensions: make([]int64, 2*n+1)}
	for i, step := n-1, 1; i >= 0; i-- {
		e.dimensions[i], e.dimensions[n+i] = int64(shape[i]), int64(step)
		step *= max(shape[i], 1)
	}
	tensor.ndim = int32(n)
	tensor.shape, tensor.strides = uintptr(unsafe.Pointer(&e.dimensions[0])), uintptr(unsafe.Pointer(&e.dimensions[n]))
	e.versioned = dlVersioned{major: dlMajor, tensor: tensor}
	e.legacy.tensor = tensor
	if readOnly {
		e.versioned.flags = dlReadOnly
	}
	return e
}

// deleter is a C function that runs the callback of the address that it is given.
var deleter = sync.OnceValue(func() uintptr {
	fn, data := cu.NewHostFn(func() {})
	data.Release()
	return uintptr(fn)
})

// lend takes over a hold on v.
func (e *export) lend(v *core.View, legacy bool) DLPack {
	pinner := new(runtime.Pinner)
	pinner.Pin(e)
	pinner.Pin(&e.dimensions[0])
	e.versioned.deleter, e.legacy.deleter = deleter(), deleter()
	t := DLPack{uintptr(unsafe.Pointer(&e.versioned)), legacy}
	if legacy {
		t.Pointer = uintptr(unsafe.Pointer(&e.legacy))
	}
	rt.AddCallbackAt(t.Pointer, func([]unsafe.Pointer, unsafe.Pointer) {
		rt.ReleaseCallback(t.Pointer)
		pinner.Unpin()
		v.TakeBack()
	})
	return t
}
