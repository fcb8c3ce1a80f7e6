package cuda

import (
	"errors"

	"github.com/cudagen/cudagen/bindings/cu"
)

// EnablePeerAccess lets work on c's streams use peer's memory. It is no error that it already may.
func (c *Context) EnablePeerAccess(peer *Context) error {
	return c.setPeer("enable peer access", peer, true)
}

// DisablePeerAccess takes that back.
func (c *Context) DisablePeerAccess(peer *Context) error {
	return c.setPeer("disable peer access", peer, false)
}

func (c *Context) setPeer(op string, peer *Context, enable bool) error {
	return c.call(op, func(in cu.In) error {
		if err := peer.hold(); err != nil {
			return err
		}
		defer peer.ref.Release()
		return c.core.SetPeer(peer.core.Domain, enable, func() error {
			var err error
			if enable {
				err = in.CtxEnablePeerAccess(peer.raw, 0)
			} else {
				err = in.CtxDisablePeerAccess(peer.raw)
			}
			if errors.Is(err, ErrPeerAccessAlreadyEnabled) || errors.Is(err, ErrPeerAccessNotEnabled) {
				return nil
			}
			return err
		})
	})
}
