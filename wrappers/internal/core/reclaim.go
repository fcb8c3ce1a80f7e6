package core

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/cudagen/cudagen/bindings/cu"
)

func isOutOfMemory(err error) bool { return err != nil && errors.Is(err, cu.ErrOutOfMemory) }

// Reclaim calls allocate. While that is out of memory, it waits for one of the frees that were waiting for their work, and
// calls it again. helps, which is called without mu, picks the frees to wait for.
func Reclaim(ctx context.Context, helps func(d *Domain, address cu.Deviceptr) bool, allocate func() error) error {
	if err := allocate(); !isOutOfMemory(err) {
		return err
	}
	mu.Lock()
	waiting := slices.Collect(maps.Keys(retirements))
	mu.Unlock()
	useless := func(r *retirement) bool { return !helps(r.object.context.Domain, r.object.address) }
	waiting = slices.DeleteFunc(waiting, useless)
	for { // with none to wait for, one may still have ended since the first try
		err := allocate()
		if !isOutOfMemory(err) || len(waiting) == 0 {
			return err
		}
		rest, heirs, err := awaitAny(ctx, waiting)
		if err != nil {
			return err
		}
		waiting = slices.Concat(rest, slices.DeleteFunc(heirs, useless))
	}
}

// awaitAny takes mu. Once some of waiting have finished, it returns the rest, and the heirs of those.
func awaitAny(ctx context.Context, waiting []*retirement) (rest, heirs []*retirement, err error) {
	mu.Lock()
	defer mu.Unlock()
	finished := func(r *retirement) bool {
		_, pending := retirements[r]
		return !pending
	}
	for !slices.ContainsFunc(waiting, finished) {
		if err := freed.wait(ctx); err != nil {
			return nil, nil, err
		}
	}
	for _, r := range waiting {
		if finished(r) {
			heirs = r.outstanding(heirs)
		} else {
			rest = append(rest, r)
		}
	}
	return rest, heirs, nil
}

// A Need is what an allocation asks for.
type Need struct {
	Device cu.Device
	Bytes  int
	Host   bool // it is pinned or managed memory
}

// hopeless reports whether not even the whole device would do. It is called without mu.
func (n Need) hopeless(ctx context.Context) bool {
	if n.Host {
		return false
	}
	total, err := Ask(ctx, func() (total uint64, err error) {
		err = cu.DeviceTotalMem(&total, n.Device)
		return total, err
	})
	return err == nil && uint64(n.Bytes) > total
}

// Allocate calls the driver through allocate. Before that fails for lack of memory, all that was closed on the device is
// freed: first what stalls nobody, then the reserves, and then what is parked.
func Allocate(ctx context.Context, need Need, allocate func() error) error {
	device := need.Device
	mu.Lock()
	before := finishedFrees
	mu.Unlock()
	err := allocate()
	if !isOutOfMemory(err) || need.hopeless(ctx) {
		return err
	}
	mu.Lock()
	here := slices.DeleteFunc(slices.Collect(maps.Values(domains)), func(d *Domain) bool { return d.device != device })
	hope := len(retirements)+len(stashing) > 0 || finishedFrees != before
	mu.Unlock()
	if hope {
		err = Reclaim(ctx, func(d *Domain, _ cu.Deviceptr) bool { return d.device == device }, func() error {
			if err := eachWithin(ctx, here, (*Domain).SendFrees); err != nil {
				return err
			}
			return allocate()
		})
	}
	// Others may fill the reserves again at any time, so there is a limit.
	for round := 0; round < reserveRounds && isOutOfMemory(err); round++ {
		freed, failed := drawReserves(ctx, here)
		if failed != nil {
			return failed
		}
		if !freed {
			break
		}
		err = allocate()
	}
	if !isOutOfMemory(err) || !slices.ContainsFunc(here, func(d *Domain) bool { return d.hasParkedFor(need) }) {
		return err
	}
	if err := eachWithin(ctx, here, (*Domain).Flush); err != nil {
		return err
	}
	return allocate()
}

// eachWithin is eachOf with a deadline, after which f goes on.
func eachWithin(ctx context.Context, domains []*Domain, f func(*Domain) error) error {
	_, err := Await(ctx, func() (struct{}, error) { return struct{}{}, eachOf(domains, f) }, nil)
	return err
}

func eachOf(domains []*Domain, f func(*Domain) error) (err error) {
	for _, d := range domains {
		err = cmp.Or(err, f(d))
	}
	return err
}
