package core

import (
	"cmp"
	"fmt"
	"slices"
	"unsafe"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/owner"
)

// A listing is a range whose addresses a user has asked for, and may pass to a kernel inside a struct.
type listing struct {
	lo, hi uint64
	view   *View  // nil once it is closed
	closed uint64 // when that was
}

// The directory remembers at least this many closed ranges.
const keptClosed = 8192

var directory struct {
	listings []listing // by address; none overlap
	aliases  []listing // live ones that overlap another, as a borrowed buffer does its owner
	ranges   map[*Object][]uint64
	closings uint64
	closed   int
}

// find returns the index of the first listing that ends after an address.
func find(address uint64) int {
	i, _ := slices.BinarySearchFunc(directory.listings, address+1, func(l listing, end uint64) int { return cmp.Compare(l.hi, end) })
	return i
}

// Publish lets [Work.UseAddress] find the view's object by any of its addresses.
func (v *View) Publish() {
	whole := v.Whole
	if whole == nil || whole.Object == nil || whole.state.Load()&published != 0 || whole.Size() == 0 {
		return
	}
	mu.Lock()
	defer mu.Unlock()
	if whole.state.Load()&published != 0 { // by another goroutine
		return
	}
	o, fresh := whole.Object, listing{lo: whole.Span.Lo, hi: whole.Span.Hi, view: whole}
	first := find(fresh.lo)
	end := first
	for ; end < len(directory.listings) && directory.listings[end].lo < fresh.hi; end++ {
		if directory.listings[end].view != nil {
			directory.aliases = append(directory.aliases, fresh)
			o.noteListed(whole)
			return
		}
	}
	directory.closed -= end - first
	directory.listings = slices.Replace(directory.listings, first, end, fresh)
	if directory.ranges == nil {
		directory.ranges = map[*Object][]uint64{}
	}
	directory.ranges[o] = append(directory.ranges[o], fresh.lo)
	o.noteListed(whole)
}

func (o *Object) noteListed(whole *View) {
	whole.state.Or(published)
	o.published = true
	if o.withdrawn {
		o.withdraw()
	}
}

// withdraw marks a closed object's ranges as that.
func (o *Object) withdraw() {
	o.withdrawn = true
	if !o.published {
		return
	}
	for _, lo := range directory.ranges[o] {
		i := find(lo)
		directory.closings++
		directory.closed++
		directory.listings[i].view, directory.listings[i].closed = nil, directory.closings
	}
	delete(directory.ranges, o)
	directory.aliases = slices.DeleteFunc(directory.aliases, func(l listing) bool { return l.view.Object == o })
	if directory.closed >= 2*keptClosed {
		before := len(directory.listings)
		directory.listings = slices.DeleteFunc(directory.listings, func(l listing) bool {
			return l.view == nil && l.closed+keptClosed <= directory.closings
		})
		directory.closed -= before - len(directory.listings)
	}
}

// UseAddress is Use for a bare address, which leads to the whole of its buffer. If the work already has a view that
// holds the address, that view says what is used and how. An address that is none of ours is left alone.
func (w *Work) UseAddress(address uint64, mode Mode, named int) error {
	if address == 0 {
		return nil
	}
	for _, u := range w.uses()[:named] {
		if s := u.View.Span; s != Everything && s.Lo <= address && address < s.Hi {
			return nil
		}
	}
	mu.Lock()
	l, found := lookUp(address)
	aliases := aliasesAt(address)
	mu.Unlock()
	for _, v := range aliases {
		if err := w.Use(v, mode); err != nil && v.Ref.IsOpen() {
			return err
		}
	}
	switch {
	case !found || len(aliases) > 0 && (l.view == nil || !l.view.Ref.IsOpen()):
		return nil
	case l.view != nil:
		return w.Use(l.view, mode)
	}
	if again, err := inUseAgain(l, address); again || err != nil {
		return err
	}
	return fmt.Errorf("the buffer at %#x is %w", address, owner.ErrClosed)
}

// Named returns the number of uses so far, for UseAddress.
func (w *Work) Named() int { return len(w.uses()) }

func aliasesAt(address uint64) (views []*View) {
	for _, l := range directory.aliases {
		if l.lo <= address && address < l.hi && l.view.Ref.IsOpen() {
			views = append(views, l.view)
		}
	}
	return views
}

func lookUp(address uint64) (listing, bool) {
	all, i := directory.listings, find(address)
	inside := i < len(all) && all[i].lo <= address
	if inside && all[i].view != nil {
		return all[i], true
	}
	if i > 0 && all[i-1].hi == address && all[i-1].view != nil { // a pointer to the end of a buffer
		return all[i-1], true
	}
	if inside {
		return all[i], true
	}
	return listing{}, false
}

// inUseAgain reports whether somebody has memory at the address of a closed buffer. It is called without mu.
func inUseAgain(l listing, address uint64) (bool, error) {
	mu.Lock()
	waiting := awaitsFree(cu.Deviceptr(l.lo))
	mu.Unlock()
	if waiting {
		return false, nil
	}
	var kind cu.Memorytype
	err := Brief(func() error {
		attribute, into := cu.PointerAttributeMemoryType, unsafe.Pointer(&kind)
		return cu.PointerGetAttributes(1, &attribute, &into, cu.Deviceptr(address))
	})
	return kind != 0, err
}

// awaitsFree reports whether the driver has yet to hear of the free of the memory at an address.
func awaitsFree(address cu.Deviceptr) bool {
	for r := range retirements {
		if r.object.address == address {
			return true
		}
	}
	for _, t := range stashing {
		if slices.ContainsFunc(t.unsent, func(f unsentFree) bool { return f.address == address }) {
			return true
		}
	}
	for _, d := range domains {
		if slices.ContainsFunc(d.parked, func(p Parked) bool { return p.Address == address }) {
			return true
		}
	}
	return false
}
