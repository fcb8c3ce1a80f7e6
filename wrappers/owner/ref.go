// Package owner counts who still needs a handle. Every wrapper is built on it, and so can yours be:
//
//	type Handle struct {
//		ref owner.Ref
//		raw cublas.Handle
//	}
//
//	h.ref.Open("cuBLAS handle", gpu.Ref(), func() error { return cublas.Destroy(h.raw) })
//
// Each method of Handle then starts with h.ref.Hold, and Close is h.ref.Close.
package owner

import (
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/cudagen/cudagen/bindings/cu"
)

// ErrClosed means that a handle was used after its Close, or was never made.
var ErrClosed = errors.New("closed")

// ErrNoFunction means that a nil function was given. It matches the driver's status for an invalid value.
var ErrNoFunction error = noFunctionError{}

type noFunctionError struct{}

func (noFunctionError) Error() string { return "the function is nil" }
func (noFunctionError) Unwrap() error { return cu.ErrInvalidValue }

// Nil returns the error for a nil handle of that kind. It matches ErrClosed.
func Nil(kind string) error { return nilError(kind) }

type nilError string

func (e nilError) Error() string { return "the " + string(e) + " is nil" }
func (e nilError) Unwrap() error { return ErrClosed }

// The state is one word: the lowest bit is set until Close, and the rest counts holders.
const (
	open   = 1
	holder = 2
)

// Ref frees a handle when it is closed and the last holder has let go. The zero Ref is closed.
type Ref struct {
	state  atomic.Uint64
	kind   string
	parent *Ref
	free   func() error
}

// Open starts the handle's life. It keeps parent, which must be alive or nil, until free has run.
// kind names the handle in errors.
func (r *Ref) Open(kind string, parent *Ref, free func() error) {
	r.kind, r.parent, r.free = kind, parent, free
	if parent != nil {
		parent.Retain()
	}
	r.state.Store(open)
	if tracking.Load() > 0 {
		track(r)
	}
}

// Untrack keeps a handle out of leak reports, for one that its parent closes.
func (r *Ref) Untrack() {
	if tracking.Load() > 0 {
		untrack(r, nil)
	}
}

// Hold keeps the handle alive until Release. It fails with ErrClosed after Close.
func (r *Ref) Hold() error {
	for {
		state := r.state.Load()
		if state&open == 0 {
			return r.closed()
		}
		if r.state.CompareAndSwap(state, state+holder) {
			return nil
		}
	}
}

// IsOpen reports whether Close has yet to be called. It keeps nothing alive.
func (r *Ref) IsOpen() bool { return r.state.Load()&open != 0 }

// Err returns nil while the handle is open, and then the error of a Hold.
func (r *Ref) Err() error {
	if r.IsOpen() {
		return nil
	}
	return r.closed()
}

func (r *Ref) closed() error {
	if r.kind == "" {
		return fmt.Errorf("the handle was never opened, so it is %w", ErrClosed)
	}
	return fmt.Errorf("the %s is %w", r.kind, ErrClosed)
}

// Retain is Hold for a caller that knows the handle to be alive, closed or not: it holds it, or one of its children.
func (r *Ref) Retain() { r.state.Add(holder) }

// RetainIfAlive is Retain for a caller that does not know. It fails once the handle is being freed.
func (r *Ref) RetainIfAlive() bool {
	for {
		state := r.state.Load()
		if state == 0 || r.state.CompareAndSwap(state, state+holder) {
			return state != 0
		}
	}
}

// Release ends a Hold or a Retain. If that frees the handle, only a leak report hears of a failure.
func (r *Ref) Release() {
	if r.state.Add(^uint64(holder-1)) == 0 {
		_ = r.finish()
	}
}

// ReleaseLater is Release for a caller with a deadline: a free that follows runs on a goroutine of its own.
func (r *Ref) ReleaseLater() {
	if r.state.Add(^uint64(holder-1)) == 0 {
		go r.finish() //nolint:errcheck // as in Release
	}
}

// Drop is Release for a caller that can pass on the error of the free.
func (r *Ref) Drop() error {
	if r.state.Add(^uint64(holder-1)) == 0 {
		return r.finish()
	}
	return nil
}

// Close refuses further holds. If there are none it frees the handle, and then any closed parent that only it kept.
func (r *Ref) Close() error {
	if r.state.And(^uint64(open)) == open {
		return r.finish()
	}
	return nil
}

func (r *Ref) finish() error {
	var err error
	if r.free != nil {
		err = r.free()
	}
	if tracking.Load() > 0 {
		untrack(r, err)
	}
	if r.parent != nil {
		if parentErr := r.parent.Drop(); parentErr != nil {
			return errors.Join(err, parentErr)
		}
	}
	return err
}
