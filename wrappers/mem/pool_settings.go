package mem

import (
	"cmp"
	"math"
	"unsafe"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/core"
)

// KeepAll is the release threshold of a pool that gives memory back only when it is trimmed.
const KeepAll = math.MaxInt

// ReusePolicy limits when a pool gives one stream the memory that another has freed. The zero value allows every way.
type ReusePolicy struct {
	// NoFollowEvents forbids it where events order the allocation after the free.
	NoFollowEvents bool
	// NoOpportunistic forbids it where the free happens to have finished, which varies from run to run.
	NoOpportunistic bool
	// NoInternalDependencies forbids making the allocating stream wait for the free.
	NoInternalDependencies bool
}

func (r *ReusePolicy) fields() map[cu.MemPoolAttribute]*bool {
	return map[cu.MemPoolAttribute]*bool{
		cu.MempoolAttrReuseFollowEventDependencies:   &r.NoFollowEvents,
		cu.MempoolAttrReuseAllowOpportunistic:        &r.NoOpportunistic,
		cu.MempoolAttrReuseAllowInternalDependencies: &r.NoInternalDependencies,
	}
}

// PoolStats counts a pool's bytes.
type PoolStats struct {
	Used, PeakUsed         int // in buffers
	Reserved, PeakReserved int // taken from the device
}

func (p *Pool) call(op string, f func() error) error {
	if err := p.hold(); err != nil {
		return cuda.Wrap(op, err)
	}
	defer p.ref.Release()
	if err := p.stash.Empty(); err != nil {
		return cuda.Wrap(op, err)
	}
	return cuda.Wrap(op, core.Call(f))
}

func (p *Pool) getBytes(attribute cu.MemPoolAttribute, into *int) error {
	var n uint64
	err := cu.MemPoolGetAttribute(p.raw, attribute, unsafe.Pointer(&n))
	*into = int(min(n, math.MaxInt))
	return err
}

func (p *Pool) setBytes(attribute cu.MemPoolAttribute, n uint64) error {
	return cu.MemPoolSetAttribute(p.raw, attribute, unsafe.Pointer(&n))
}

// ReleaseThreshold returns what SetReleaseThreshold has set.
func (p *Pool) ReleaseThreshold() (bytes int, err error) {
	err = p.call("get the pool's release threshold", func() error { return p.getBytes(cu.MempoolAttrReleaseThreshold, &bytes) })
	return bytes, err
}

// SetReleaseThreshold sets how many bytes the pool keeps. The driver gives unused memory beyond that back to the device
// at a download or a [cuda.Context.Wait], and taking it again is slow. It starts at 0; a busy service wants [KeepAll].
func (p *Pool) SetReleaseThreshold(bytes int) error {
	return p.call("set the pool's release threshold", func() error {
		if bytes < 0 {
			return invalid("%d bytes is negative", bytes)
		}
		return p.setBytes(cu.MempoolAttrReleaseThreshold, uint64(bytes))
	})
}

// Reuse returns what SetReuse has set.
func (p *Pool) Reuse() (policy ReusePolicy, err error) {
	err = p.call("get the pool's reuse policy", func() error {
		for attribute, forbidden := range policy.fields() {
			var allowed int32
			if err := cu.MemPoolGetAttribute(p.raw, attribute, unsafe.Pointer(&allowed)); err != nil {
				return err
			}
			*forbidden = allowed == 0
		}
		return nil
	})
	return policy, err
}

// SetReuse sets when freed memory may pass from one stream to another.
func (p *Pool) SetReuse(policy ReusePolicy) error {
	return p.call("set the pool's reuse policy", func() error {
		for attribute, forbidden := range policy.fields() {
			allowed := int32(1)
			if *forbidden {
				allowed = 0
			}
			if err := cu.MemPoolSetAttribute(p.raw, attribute, unsafe.Pointer(&allowed)); err != nil {
				return err
			}
		}
		return nil
	})
}

// Stats returns the pool's counts. They are read one by one, while other goroutines may allocate.
func (p *Pool) Stats() (s PoolStats, err error) {
	err = p.call("get the pool's statistics", func() error {
		return cmp.Or(
			p.getBytes(cu.MempoolAttrUsedMemCurrent, &s.Used), p.getBytes(cu.MempoolAttrUsedMemHigh, &s.PeakUsed),
			p.getBytes(cu.MempoolAttrReservedMemCurrent, &s.Reserved), p.getBytes(cu.MempoolAttrReservedMemHigh, &s.PeakReserved),
		)
	})
	s.PeakUsed, s.PeakReserved = max(s.PeakUsed, s.Used), max(s.PeakReserved, s.Reserved)
	return s, err
}

// ResetPeaks starts the peaks of Stats again from the present counts.
func (p *Pool) ResetPeaks() error {
	return p.call("reset the pool's peaks", func() error {
		return cmp.Or(p.setBytes(cu.MempoolAttrUsedMemHigh, 0), p.setBytes(cu.MempoolAttrReservedMemHigh, 0))
	})
}

// Trim gives unused memory back to the device, down to keep reserved bytes. A closed buffer is unused once the work on
// it has finished and [cuda.Context.Wait] has seen that; a stream's Wait is not enough.
func (p *Pool) Trim(keep int) error {
	return p.call("trim the pool", func() error {
		if keep < 0 {
			return invalid("%d bytes is negative", keep)
		}
		return cu.MemPoolTrimTo(p.raw, uint64(keep))
	})
}

// Access returns what d may do with the pool's memory.
func (p *Pool) Access(d cuda.Device) (Access, error) {
	var flags cu.MemAccessFlags
	err := p.call("get the access to the pool", func() error { return cu.MemPoolGetAccess(&flags, p.raw, placedOn(d)) })
	return Access(flags), err
}

// SetAccess sets what another device may do with the pool's memory; [cuda.Context.EnablePeerAccess] has no say in that.
func (p *Pool) SetAccess(d cuda.Device, access Access) error {
	return p.call("set the access to the pool", func() error {
		rule, err := access.rule(d)
		if err != nil {
			return err
		}
		if d == p.device && access != ReadWrite {
			return invalid("the pool's own device always has read-write access")
		}
		return cu.MemPoolSetAccess(p.raw, rule, 1)
	})
}
