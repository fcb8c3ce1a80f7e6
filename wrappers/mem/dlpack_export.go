package mem

import (
	"errors"
	"runtime"
	"sync"
	"time"
	"unsafe"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/internal/rt"
	"github.com/cudagen/cudagen/wrappers/cuda"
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
		takeBack(v)
	})
	return t
}

// A consumer releases a tensor once its last work on it is queued, on streams that we cannot see. So a hold ends only
// after the whole context has been synchronized. A domain is in returned exactly while one goroutine does that for it.
var returned struct {
	sync.Mutex
	views map[*core.Domain][]*core.View
}

func takeBack(v *core.View) {
	returned.Lock()
	defer returned.Unlock()
	if returned.views == nil {
		returned.views = map[*core.Domain][]*core.View{}
	}
	d := v.Object.Context().Domain
	waiting, running := returned.views[d]
	returned.views[d] = append(waiting, v)
	if !running {
		go releaseReturned(d)
	}
}

func releaseReturned(d *core.Domain) {
	for {
		returned.Lock()
		views := returned.views[d]
		returned.views[d] = nil
		if len(views) == 0 {
			delete(returned.views, d)
			returned.Unlock()
			return
		}
		returned.Unlock()
		awaitAllWork(d)
		for _, v := range views {
			v.Ref.Release()
		}
	}
}

// awaitAllWork gives up only on a context that can no longer run anything.
func awaitAllWork(d *core.Domain) {
	synchronize := func() error {
		defer core.Lend().Leave()
		return d.In().CtxSynchronize()
	}
	for {
		err := d.BetweenCaptures(synchronize)
		if !errors.Is(err, core.ErrStillCapturing) && !errors.Is(err, cuda.ErrStreamCaptureUnsupported) {
			return
		}
		time.Sleep(time.Second)
	}
}
