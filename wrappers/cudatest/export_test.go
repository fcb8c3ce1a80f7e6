package cudatest

import (
	"testing"
	"time"
)

// ShortenStuckLimit spares a test the full wait for a callback that never returns.
func ShortenStuckLimit(t testing.TB) {
	saved := stuckAfter
	stuckAfter = 300 * time.Millisecond
	t.Cleanup(func() { stuckAfter = saved })
}
