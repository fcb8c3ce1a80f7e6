package core

import (
	"cmp"
	"errors"
	"io"
	"sync/atomic"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/owner"
)

// A Domain is one context of the driver. Every [Context] that wraps it shares its faults, its events and its stalls.
type Domain struct {
	in          cu.In
	device      cu.Device
	streamsBind bool // a call on a stream needs no current context
	prints      atomic.Bool

	// The domain's own streams never wait for anything. They are made at once, as making one later can stall.
	life     owner.Ref
	idle     *Timeline // for frees whose work has finished
	transfer *Timeline // for the chunks of large transfers

	contexts  int
	ended     bool
	fault     error
	suspects  suspects // of the fault; they never change after it
	failure   error    // of something that no caller was left to hear of
	timelines map[*Timeline]struct{}
	opens     int

	marks    []*mark // all that were made
	spare    []*mark
	pinned   int // uses of their events, and probes, outside mu
	unpinned signal

	shared   map[any]io.Closer
	reserves map[Reserve]struct{}

	takenBack  []takenBack
	takingBack bool

	*post
	poller
	parking
	truce
}

var domains = map[cu.In]*Domain{}

// joinDomain is called in a section, without mu.
func joinDomain(in cu.In, device cu.Device) (*Domain, error) {
	if d := adopt(in, nil); d != nil {
		return d, nil
	}
	var version int32
	_ = cu.DriverGetVersion(&version) // without it, every call binds the context
	// 13.0 is the oldest driver that has been seen to take the context from the stream.
	made := &Domain{in: in, device: device, streamsBind: version >= 13000, timelines: map[*Timeline]struct{}{}}
	made.post = postOfNewDomain()
	made.life.Open("context", nil, nil)
	made.life.Untrack()
	for _, own := range []**Timeline{&made.idle, &made.transfer} {
		var raw cu.Stream
		if err := in.StreamCreate(&raw, uint32(cu.StreamNonBlocking)); err != nil {
			return nil, errors.Join(err, made.destroy())
		}
		*own = newTimeline(made, raw, &made.life, new(atomic.Bool))
		made.timelines[*own] = struct{}{}
	}
	d := adopt(in, made)
	if d != made {
		mu.Lock()
		defer mu.Unlock()
		d.report(unlocked(made.destroy))
	}
	return d, nil
}

// adopt takes mu, and counts one more context in the domain of in, which is made if there is none.
func adopt(in cu.In, made *Domain) *Domain {
	mu.Lock()
	defer mu.Unlock()
	d := cmp.Or(domains[in], made)
	if d != nil {
		domains[in] = d
		d.contexts++
	}
	return d
}

// leave ends the domain with its last context.
func (d *Domain) leave() error {
	d.contexts--
	if d.contexts > 0 {
		return nil
	}
	delete(domains, d.in)
	_ = d.life.Close() // it has nothing to free
	err := cmp.Or(d.idle.inTurn(d.idle.retire), d.transfer.inTurn(d.transfer.retire), d.idle.end().persist(), d.transfer.end().persist())
	d.ended = true
	d.unpinned.until(func() bool { return d.pinned == 0 && !d.looking })
	d.parkShared()
	err = cmp.Or(err, unlocked(d.Flush), unlocked(func() error { return Call(d.destroy) }))
	return cmp.Or(err, d.failure)
}

// destroy is called without mu, when nothing else has the domain.
func (d *Domain) destroy() (err error) {
	for _, t := range []*Timeline{d.idle, d.transfer} {
		if t != nil {
			err = cmp.Or(err, d.in.StreamDestroy(t.raw))
		}
	}
	for _, m := range d.marks {
		err = cmp.Or(err, d.in.EventDestroy(m.event))
	}
	return err
}

// In makes driver calls in the domain.
func (d *Domain) In() cu.In { return d.in }

// Device returns the domain's GPU.
func (d *Domain) Device() cu.Device { return d.device }

// OnStream is In for a launch, an allocation or a free on a stream. It binds no context where the driver takes that
// from the stream, which saves a twentieth of a launch.
func (d *Domain) OnStream(raw cu.Stream) cu.In {
	if d.streamsBind && raw > cu.StreamPerThread {
		return 0
	}
	return d.in
}

// Transfers returns a stream on which nothing ever waits for other work.
func (d *Domain) Transfers() *Timeline { return d.transfer }

// MayPrint says that kernels here may call printf. Its text comes out only at a synchronize, which every wait then adds.
func (d *Domain) MayPrint() { d.prints.Store(true) }

func (d *Domain) report(err error) {
	err = d.note(err)
	d.failure = cmp.Or(d.failure, err)
}

// FreeNow gives back plain device memory whose work has finished. Unlike cuMemFree it waits for no other work.
func (d *Domain) FreeNow(address cu.Deviceptr) error {
	return Call(func() error {
		err := d.in.MemFreeAsync(address, d.idle.raw)
		if errors.Is(err, cu.ErrNotSupported) { // a device without pools
			return d.Park(Parked{Address: address, Free: func() error { return d.in.MemFree(address) }})
		}
		if err != nil {
			return err
		}
		return d.in.StreamSynchronize(d.idle.raw) // only now does the device have it again
	})
}
