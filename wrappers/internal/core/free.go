package core

import "errors"

// freed is raised when a retirement or a child has ended.
var freed signal

func (o *Object) addChild() {
	if o != nil {
		o.children++
	}
}

func (o *Object) dropChild() {
	if o != nil {
		o.children--
		freed.raise()
	}
}

// drain waits until nothing uses a closed object.
func (o *Object) drain() error {
	for len(o.opens) > 0 {
		_ = o.opens[0].ended.wait(forever)
	}
	points := o.history.all(nil)
	for _, p := range points {
		p.want()
	}
	for _, p := range points {
		if err := p.persist(); err != nil {
			return err
		}
	}
	freed.until(func() bool { return o.children == 0 })
	return nil
}

// isIdle asks the driver whether drain would return at once. The caller has a way into the driver.
func (o *Object) isIdle() bool {
	for _, p := range o.history.all(nil) {
		if err := p.look(); !p.reached() && !IsFault(err) {
			return false
		}
	}
	return len(o.opens)+o.children == 0
}

// Free calls free, in a section, once the work on a closed object has finished. It does not wait for that work, nor for
// a driver that others have stalled; the context then hears of a failure.
func (o *Object) Free(free func() error) error {
	mu.Lock()
	o.withdraw()
	r, a := o.retire(), newAnswer()
	for _, p := range o.history.all(nil) {
		p.want()
	}
	o.context.chore(func() (err error) {
		idle := false
		_ = briefly(func() error {
			idle = o.isIdle()
			return nil
		})
		if !idle {
			_ = a.give(nil)
			err = o.drain()
		}
		if err == nil {
			err = a.call(func() error { return r.run(free) })
		}
		r.finish()
		return a.give(o.context.note(err))
	})
	mu.Unlock()
	return a.await()
}

// Return waits for the work on a closed object, and calls release, for memory that goes back to somebody else.
func (o *Object) Return(release func() error) error {
	mu.Lock()
	defer mu.Unlock()
	o.withdraw()
	if err := o.drain(); err != nil {
		return err
	}
	return unlocked(release)
}

// HandBack is Return for memory that its owner may go on to read. So it counts as a wait, though it releases the memory
// whatever the guards say.
func (o *Object) HandBack(release func() error) error {
	vigil := o.context.Vigil()
	return o.Return(func() error {
		doubt := vigil.Pass(forever)
		return errors.Join(release(), doubt)
	})
}

// After is Free for a handle through which work reaches o, such as a texture.
func (o *Object) After(free func() error) error {
	handle := new(Object)
	handle.Init(o.context, o)
	mu.Lock()
	for _, p := range o.history.all(nil) {
		handle.history = append(handle.history, record{first: p})
	}
	mu.Unlock()
	return handle.Free(free)
}
