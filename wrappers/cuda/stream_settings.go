package cuda

import (
	"slices"

	"github.com/cudagen/cudagen/bindings/cu"
)

// StreamSettings are the attributes of a stream that can change. The zero value is the driver's default.
type StreamSettings struct {
	Schedule Schedule
	// RemoteDomain marks kernels that write to other GPUs, so that the fences of other kernels do not wait for
	// those slow writes. It has an effect from sm_90.
	RemoteDomain bool
}

// schedules is in the order of the driver's policies, from cu.SyncPolicyAuto.
var schedules = []Schedule{ScheduleAuto, ScheduleSpin, ScheduleYield, ScheduleBlock}

// Settings returns the stream's attributes.
func (s *Stream) Settings() (settings StreamSettings, err error) {
	err = s.call("get the stream's settings", func(in cu.In) error {
		var policy, domain cu.LaunchAttributeValue
		if err := in.StreamGetAttribute(s.raw, cu.LaunchAttributeSynchronizationPolicy, &policy); err != nil {
			return err
		}
		if i := int(*policy.SyncPolicy() - cu.SyncPolicyAuto); i >= 0 && i < len(schedules) {
			settings.Schedule = schedules[i]
		}
		err := in.StreamGetAttribute(s.raw, cu.LaunchAttributeMemSyncDomain, &domain)
		settings.RemoteDomain = *domain.MemSyncDomain() == cu.LaunchMemSyncDomainRemote
		return err
	})
	return settings, err
}

// SetSettings changes them for later work.
func (s *Stream) SetSettings(settings StreamSettings) error {
	return s.call("change the stream's settings", func(in cu.In) error {
		if err := settings.Schedule.check(); err != nil {
			return err
		}
		var policy, domain cu.LaunchAttributeValue
		*policy.SyncPolicy() = cu.SyncPolicyAuto + cu.SynchronizationPolicy(slices.Index(schedules, settings.Schedule))
		if settings.RemoteDomain {
			*domain.MemSyncDomain() = cu.LaunchMemSyncDomainRemote
		}
		if err := in.StreamSetAttribute(s.raw, cu.LaunchAttributeSynchronizationPolicy, &policy); err != nil {
			return err
		}
		return in.StreamSetAttribute(s.raw, cu.LaunchAttributeMemSyncDomain, &domain)
	})
}

// CopySettings gives s all the attributes of from, which must be of the same context.
func (s *Stream) CopySettings(from *Stream) error {
	return s.call("copy a stream's settings", func(in cu.In) error {
		if err := from.hold(); err != nil {
			return err
		}
		defer from.ref.Release()
		if from.context.raw != s.context.raw {
			return ErrWrongContext
		}
		return in.StreamCopyAttributes(s.raw, from.raw)
	})
}

// Priority returns the stream's priority.
func (s *Stream) Priority() (int, error) {
	var n int32
	err := s.call("get the stream's priority", func(in cu.In) error { return in.StreamGetPriority(s.raw, &n) })
	return int(n), err
}
