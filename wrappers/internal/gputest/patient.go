package gputest

import (
	"testing"

	"github.com/cudagen/cudagen/wrappers/internal/core"
)

// PatientCloses keeps each free inside its Close until the test ends, so that the driver's calls come in one order.
func PatientCloses(t testing.TB) {
	before := core.PatientCloses.Swap(true)
	t.Cleanup(func() { core.PatientCloses.Store(before) })
}
