package core

import (
	"fmt"
	"sync"
	"unsafe"

	"github.com/cudagen/cudagen/bindings/cu"
)

// Reach says which other contexts may use an object.
type Reach uint8

// The reaches.
const (
	ReachPeers    Reach = iota // those with peer access; for a pool's memory, those that the pool allows
	ReachMapped                // those whose device the mapping allows
	ReachNone                  // none: it is a handle of its own context, such as a texture
	ReachAnywhere              // all
)

// A link is two contexts by their IDs. The driver uses a handle's value again, but never an ID.
type link struct{ from, to uint64 }

// links holds those with peer access, which the driver cannot be asked about.
var links sync.Map

func (d *Domain) linkTo(peer *Domain) (l link, err error) {
	if err = cu.CtxGetId(cu.Context(d.in), &l.from); err == nil {
		err = cu.CtxGetId(cu.Context(peer.in), &l.to)
	}
	return l, err
}

// SetPeer has change turn d's access to peer on or off, and remembers that.
func (d *Domain) SetPeer(peer *Domain, on bool, change func() error) error {
	l, err := d.linkTo(peer)
	if err == nil {
		err = change()
	}
	switch {
	case err != nil:
	case on:
		links.Store(l, nil)
	default:
		links.Delete(l)
	}
	return err
}

// checkReach is for a view of another domain than the stream's. It is called without mu.
func (t *Timeline) checkReach(v *View) error {
	if v.Reach == ReachAnywhere {
		return nil
	}
	stream, err := t.Hold()
	if err != nil {
		return err
	}
	defer stream.ReleaseLater()
	if err := v.Hold(); err != nil {
		return err
	}
	defer v.Ref.ReleaseLater()
	return Brief(func() error {
		mend, err := t.domain.reaches(v)
		if mend == "" || err != nil {
			return err
		}
		return fmt.Errorf("%w, on device %d; the stream is on device %d; %s", ErrWrongContext, v.Object.context.device, t.domain.device, mend)
	})
}

// reaches returns what would bring the view within d's reach, or "" if it is. It is called without mu.
func (d *Domain) reaches(v *View) (mend string, err error) {
	home := v.Object.context.Domain
	here := cu.MemLocation{Type: cu.MemLocationTypeDevice, Id: int32(d.device)}
	var pool cu.MemoryPool
	if v.Reach == ReachPeers && v.Object.address != 0 {
		attribute, into := cu.PointerAttributeMempoolHandle, unsafe.Pointer(&pool)
		if err := home.in.PointerGetAttributes(1, &attribute, &into, v.Object.address); err != nil {
			return "", err
		}
	}
	var allowed bool
	switch {
	case v.Reach == ReachNone:
		mend = "make one in the stream's context"
	case v.Reach == ReachMapped:
		var flags uint64
		err = home.in.MemGetAccess(&flags, &here, v.Address())
		allowed, mend = flags != 0, "see Mapping.SetAccess"
	case pool != 0:
		var flags cu.MemAccessFlags
		err = cu.MemPoolGetAccess(&flags, pool, &here)
		allowed, mend = flags != 0, "see Pool.SetAccess"
	default:
		var l link
		l, err = d.linkTo(home)
		_, allowed = links.Load(l)
		mend = "see Context.EnablePeerAccess"
	}
	if allowed {
		return "", err
	}
	return mend, err
}
