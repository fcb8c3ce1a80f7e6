package cuda

import (
	"errors"
	"sync"

	"github.com/cudagen/cudagen/bindings/cu"
)

// A link is two contexts by their IDs. The driver uses a handle's value again, but never an ID.
type link struct{ from, to uint64 }

// links holds those with peer access, which the driver cannot be asked about. It is shared by all Opens of a device.
var links sync.Map

func (c *Context) linkTo(peer *Context) (l link, err error) {
	if err = cu.CtxGetId(c.raw, &l.from); err == nil {
		err = cu.CtxGetId(peer.raw, &l.to)
	}
	return l, err
}

// EnablePeerAccess lets work on c's streams use peer's memory. It is no error that it already may.
func (c *Context) EnablePeerAccess(peer *Context) error {
	return c.setPeer("enable peer access", peer, true)
}

// DisablePeerAccess takes that back.
func (c *Context) DisablePeerAccess(peer *Context) error {
	return c.setPeer("disable peer access", peer, false)
}

func (c *Context) setPeer(op string, peer *Context, enable bool) error {
	return c.Call(op, func(in cu.In) error {
		if err := peer.hold(); err != nil {
			return err
		}
		defer peer.ref.Release()
		l, err := c.linkTo(peer)
		if err != nil {
			return err
		}
		if enable {
			if err := in.CtxEnablePeerAccess(peer.raw, 0); err != nil && !errors.Is(err, ErrPeerAccessAlreadyEnabled) {
				return err
			}
			links.Store(l, nil)
			return nil
		}
		if err := in.CtxDisablePeerAccess(peer.raw); err != nil && !errors.Is(err, ErrPeerAccessNotEnabled) {
			return err
		}
		links.Delete(l)
		return nil
	})
}

func (c *Context) hasPeer(peer *Context) bool {
	l, err := c.linkTo(peer)
	_, linked := links.Load(l)
	return linked && err == nil
}
