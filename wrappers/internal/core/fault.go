package core

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/cudagen/cudagen/bindings/cu"
)

var (
	// kernelFaults are those that a kernel's code can cause.
	kernelFaults = []error{
		cu.ErrContained, cu.ErrIllegalAddress, cu.ErrLaunchTimeout, cu.ErrAssert, cu.ErrHardwareStackError,
		cu.ErrIllegalInstruction, cu.ErrMisalignedAddress, cu.ErrInvalidAddressSpace, cu.ErrInvalidPc,
		cu.ErrLaunchFailed, cu.ErrTensorMemoryLeak,
	}
	otherFaults = []error{
		cu.ErrMpsClientTerminated, cu.ErrExternalDevice, cu.ErrEccUncorrectable, cu.ErrNvlinkUncorrectable,
	}
)

// IsFault reports whether a context can do no more work after err.
func IsFault(err error) bool { return isAny(err, kernelFaults) || isAny(err, otherFaults) }

func isAny(err error, statuses []error) bool {
	return err != nil && slices.ContainsFunc(statuses, func(status error) bool { return errors.Is(err, status) })
}

// A faultError is the error of a fault, with the kernels that may have caused it.
type faultError struct {
	error
	suspects
}

func (f *faultError) Unwrap() error { return f.error }

func (f *faultError) Error() string {
	const hint = `to find the line, compile with jit.Options.LineInfo or "cudagen kernels --line-info", ` +
		"and run the program under compute-sanitizer"
	if errors.Is(f.error, cu.ErrLaunchTimeout) { // no line is at fault
		return f.error.Error() + "; " + f.describe()
	}
	return f.error.Error() + "; " + f.describe() + "; " + hint
}

// maxNamed bounds the kernels in one error.
const maxNamed = 16

func (s suspects) describe() string {
	names := slices.Compact(slices.Sorted(slices.Values(s.kernels)))
	if len(names) == 0 {
		return "no kernel is known to have been in flight"
	}
	if len(names) > maxNamed {
		names = append(names[:maxNamed], fmt.Sprintf("and %d more", len(names)-maxNamed))
	}
	if s.others {
		names = append(names, "and perhaps others")
	}
	return "kernels that may have been in flight: " + strings.Join(names, ", ")
}

func lacksSuspects(err error) bool {
	return isAny(err, kernelFaults) && !errors.As(err, new(*faultError))
}

// note remembers err if it is the first fault, after which no work runs and no wait may pass for a success.
// It returns err, with the kernels that were then in flight if it is a kernel's fault.
func (d *Domain) note(err error) error {
	if !IsFault(err) {
		return err
	}
	if d.fault == nil {
		for t := range d.timelines {
			d.suspects.addStream(t)
		}
	}
	if lacksSuspects(err) {
		err = &faultError{err, d.suspects}
	}
	if d.fault == nil {
		d.fault = err
		for t := range d.timelines {
			t.wake(err)
			t.changed.raise()
		}
	}
	return err
}

// ranAndFaulted reports whether a launch that returned err may be its cause. As a rule the driver has refused it for
// an earlier fault, but it can be told to wait for each kernel.
func ranAndFaulted(err error) bool { return IsFault(err) && os.Getenv("CUDA_LAUNCH_BLOCKING") == "1" }

// Explain is note for an error from any driver call, whose domain is not known. A kernel's fault gets the kernels of
// every domain that has had one, which is nearly always a single domain.
func Explain(err error) error {
	if !lacksSuspects(err) {
		return err
	}
	mu.Lock()
	defer mu.Unlock()
	patience, cancel := context.WithTimeout(forever, probePatience)
	defer cancel()
	fault := &faultError{error: err}
	for _, d := range slices.Collect(maps.Values(domains)) {
		if d.fault == nil && !d.ended {
			d.probe(patience)
		}
		if isAny(d.fault, kernelFaults) {
			fault.kernels = append(fault.kernels, d.suspects.kernels...)
			fault.others = fault.others || d.suspects.others
		}
	}
	return fault
}

// probePatience is how long an error waits for a driver that others may be stalling. Its call may have a deadline.
const probePatience = 4 * time.Millisecond

// probe asks the driver whether the domain has had a fault. The pin keeps its stream, also once ctx has ended.
func (d *Domain) probe(ctx context.Context) {
	d.pinned++
	ask := func() error {
		_ = d.note(unlocked(func() error { return d.in.StreamQuery(d.idle.raw) }))
		d.pinned--
		d.unpinned.raise()
		return nil
	}
	switch {
	case inSection():
		_ = ask()
	case hurry():
		_ = ask()
		calm()
	default:
		done := make(chan struct{})
		go func() {
			mu.Lock()
			defer mu.Unlock()
			_ = briefly(ask)
			close(done)
		}()
		_ = receive(ctx, done) // the error is still true without the names
	}
}
