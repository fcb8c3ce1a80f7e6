package mem

import (
	"slices"
	"unsafe"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/core"
	"github.com/cudagen/cudagen/wrappers/internal/memop"
)

// Advice is what holds for every page of a range of managed memory. Where pages differ, a field has its zero value.
type Advice struct {
	ReadMostly   bool
	Preferred    Location
	AccessedBy   []Location // the host first, then devices by ordinal
	LastPrefetch Location   // as last requested; the pages may not be there yet
}

// ifManaged calls f for managed memory, does nothing for an empty buffer, and refuses the rest.
func ifManaged(v *core.View, f func() error) error {
	switch {
	case v.Size() == 0:
		return nil
	case v.Place != core.Managed:
		return invalid("the buffer is not managed memory")
	case v.Whole.Owner:
		memop.Advise(v.Whole.Address())
	}
	return f()
}

func holdManaged(v *core.View, op string, f func(in cu.In) error) error {
	return withView(v, op, func() error {
		return ifManaged(v, func() error { return f(contextOf(v).In()) })
	})
}

func advise(v *core.View, advice cu.MemAdviseType, l Location) error {
	return holdManaged(v, "give advice", func(in cu.In) error {
		if err := l.check(); err != nil {
			return err
		}
		at, size := v.Address(), uint64(v.Size())
		return l.pass(
			func(d cu.Device) error { return in.MemAdvise(at, size, advice, d) },
			func(l cu.MemLocation) error { return in.MemAdviseV2(at, size, advice, l) })
	})
}

// SetReadMostly lets each processor that reads the managed buffer keep a copy of its pages, which makes writes slow.
// Like all advice it covers whole pages, and never changes a result.
func (b *Buffer[T]) SetReadMostly(on bool) error { return setReadMostly(b.view(), on) }

func setReadMostly(v *core.View, on bool) error {
	if on {
		return advise(v, cu.MemAdviseSetReadMostly, OnHost())
	}
	return advise(v, cu.MemAdviseUnsetReadMostly, OnHost())
}

// SetPreferredLocation asks that the managed buffer's pages stay at l once they are there. The zero Location takes that back.
func (b *Buffer[T]) SetPreferredLocation(l Location) error { return setPreferredLocation(b.view(), l) }

func setPreferredLocation(v *core.View, l Location) error {
	if l == (Location{}) {
		return advise(v, cu.MemAdviseUnsetPreferredLocation, OnHost())
	}
	return advise(v, cu.MemAdviseSetPreferredLocation, l)
}

// SetAccessedBy keeps the managed buffer mapped for a device or the host, which then uses the pages where they are.
func (b *Buffer[T]) SetAccessedBy(l Location, on bool) error { return setAccessedBy(b.view(), l, on) }

func setAccessedBy(v *core.View, l Location, on bool) error {
	switch {
	case l.kind == cu.MemLocationTypeHostNuma:
		return cuda.Wrap("give advice", invalid("memory is accessed by a device or the host, not by %v", l))
	case on:
		return advise(v, cu.MemAdviseSetAccessedBy, l)
	}
	return advise(v, cu.MemAdviseUnsetAccessedBy, l)
}

// Advice returns the advice that holds for the managed buffer.
func (b *Buffer[T]) Advice() (a Advice, err error) { return adviceOf(b.view()) }

func adviceOf(v *core.View) (a Advice, err error) {
	err = holdManaged(v, "get the advice", func(in cu.In) error {
		a, err = readAdvice(in, blockOf(v))
		return err
	})
	return a, err
}

func readAdvice(in cu.In, block Block) (Advice, error) {
	version, err := cuda.DriverVersion()
	if err != nil {
		return Advice{}, err
	}
	devices, err := cuda.DeviceCount()
	read := func(attribute cu.MemRangeAttribute, n int) []int32 {
		values := make([]int32, n)
		if err == nil {
			err = in.MemRangeGetAttribute(unsafe.Pointer(&values[0]), uint64(4*n), attribute, block.Address, uint64(block.Size))
		}
		return values
	}
	// The older attribute takes a NUMA node for the host.
	location := func(older, kind, id cu.MemRangeAttribute) Location {
		if version.AtLeast(12, 2) && cu.MemLocationType(read(kind, 1)[0]) == cu.MemLocationTypeHostNuma {
			return OnNUMANode(int(read(id, 1)[0]))
		}
		return locationOfOrdinal(read(older, 1)[0])
	}
	a := Advice{
		ReadMostly:   read(cu.MemRangeAttributeReadMostly, 1)[0] != 0,
		Preferred:    location(cu.MemRangeAttributePreferredLocation, cu.MemRangeAttributePreferredLocationType, cu.MemRangeAttributePreferredLocationId),
		LastPrefetch: location(cu.MemRangeAttributeLastPrefetchLocation, cu.MemRangeAttributeLastPrefetchLocationType, cu.MemRangeAttributeLastPrefetchLocationId),
	}
	for _, ordinal := range slices.Sorted(slices.Values(read(cu.MemRangeAttributeAccessedBy, devices+1))) {
		if l := locationOfOrdinal(ordinal); l != (Location{}) {
			a.AccessedBy = append(a.AccessedBy, l)
		}
	}
	if err != nil {
		return Advice{}, err
	}
	return a, nil
}

// PrefetchAsync queues the move of the managed buffer's pages to l, which spares later work their faults.
// A graph cannot hold a prefetch, so in a capture it is left out, and the pages move when they are used.
func (b *Buffer[T]) PrefetchAsync(s *cuda.Stream, l Location) error { return prefetch(s, b.view(), l) }

func prefetch(s *cuda.Stream, v *core.View, l Location) error {
	return enqueue(s, "prefetch", core.Task, core.Use{View: v, Mode: core.Unordered}, func(q memop.Queue) error {
		return ifManaged(v, func() error {
			if err := OnDevice(s.Context().Device()).check(); err != nil {
				return err
			}
			if err := l.check(); err != nil {
				return err
			}
			if q.Capturing {
				return nil
			}
			at, size := v.Address(), uint64(v.Size())
			return l.pass(
				func(d cu.Device) error { return q.In.MemPrefetchAsync(at, size, d, q.Stream) },
				func(l cu.MemLocation) error { return q.In.MemPrefetchAsyncV2(at, size, l, 0, q.Stream) })
		})
	})
}

// Attachment is a promise about who uses managed memory. It matters on a device without ConcurrentManagedAccess,
// where the CPU may touch the memory only while no work that could use it runs.
type Attachment int

// The promises.
const (
	AttachGlobal Attachment = iota // work on any stream may use it, as at first
	AttachStream                   // only work on this stream
	AttachHost                     // no work
)

// AttachAsync queues a change of who may use the managed buffer, which must be a whole allocation.
func (b *Buffer[T]) AttachAsync(s *cuda.Stream, to Attachment) error { return attach(s, b.view(), to) }

func attach(s *cuda.Stream, v *core.View, to Attachment) error {
	flags := [...]cu.MemAttachFlags{cu.MemAttachGlobal, cu.MemAttachSingle, cu.MemAttachHost}
	return enqueue(s, "attach", core.Pause, core.Use{View: v, Mode: core.MayWrite}, func(q memop.Queue) error {
		if to < 0 || int(to) >= len(flags) {
			return invalid("%d is not an Attachment", to)
		}
		return ifManaged(v, func() error {
			whole, err := locate(q.In, v.Address())
			switch {
			case err != nil:
				return err
			case whole.Base != v.Address() || whole.Size != v.Size():
				return invalid("the buffer is %d bytes of an allocation of %d, which can only be attached whole", v.Size(), whole.Size)
			case to == AttachStream && (q.Stream == 0 || q.Stream == cu.StreamLegacy):
				return invalid("memory cannot be attached to the default stream")
			case q.Capturing:
				return uncapturable("a graph cannot attach memory; attach it before the capture")
			}
			return q.In.StreamAttachMemAsync(q.Stream, v.Address(), 0, uint32(flags[to]))
		})
	})
}
