package core

import (
	"errors"
	"time"

	"github.com/cudagen/cudagen/bindings/cu"
)

// Another library lets go of a view once its last work on it is queued, on streams that we cannot see. So the view's hold
// ends only after the whole domain has been synchronized.
//
// One goroutine does that while a domain has any such views. Each counts as a free that has yet to happen, so that an
// allocation that lacks memory and a context's wait both wait for it.
type takenBack struct {
	view *View
	free *retirement
}

// TakeBack ends a hold on v after all the work that anyone has queued in its domain. It does not wait.
func (v *View) TakeBack() {
	mu.Lock()
	defer mu.Unlock()
	d := v.Object.context.Domain
	d.takenBack = append(d.takenBack, takenBack{v, v.Object.retire()})
	if !d.takingBack {
		d.takingBack = true
		go d.releaseTakenBack()
	}
}

// releaseTakenBack takes mu.
func (d *Domain) releaseTakenBack() {
	mu.Lock()
	defer mu.Unlock()
	for len(d.takenBack) > 0 {
		batch := d.takenBack
		d.takenBack = nil
		d.awaitAllWork()
		for _, back := range batch {
			_ = unlocked(func() error { return back.free.run(back.view.Ref.Drop) }) // as in a Release
			back.free.finish()
		}
	}
	d.takingBack = false
}

// awaitAllWork gives up only on a domain that can no longer run anything. New captures wait for the synchronize, so our
// own streams are waited for before it.
func (d *Domain) awaitAllWork() {
	synchronize := func() error {
		defer Lend().Leave()
		return d.in.CtxSynchronize()
	}
	for {
		var ends []Point
		for t := range d.timelines {
			ends = append(ends, t.end())
		}
		_ = waitAll(forever, ends) // the synchronize tells
		err := unlocked(func() error { return d.BetweenCaptures(synchronize) })
		if !errors.Is(err, ErrStillCapturing) && !errors.Is(err, cu.ErrStreamCaptureUnsupported) {
			return
		}
		sleep(time.Second)
	}
}
