package cuda

import (
	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/owner"
)

// AdoptEventFunc is [Context.AdoptEvent] for an event that is given back in another way. Once the result is closed and
// no call uses it, release runs in place of cuEventDestroy, while the context is still alive.
func (c *Context) AdoptEventFunc(raw cu.Event, release func() error) (*Event, error) {
	return c.wrapEvent("adopt an event", raw, func(e *Event, raw cu.Event, context *owner.Ref) {
		lender := new(owner.Ref)
		lender.Open("event's release", context, release)
		e.borrow(raw, lender)
		_ = lender.Close() // e holds it, so nothing is freed yet
	})
}
