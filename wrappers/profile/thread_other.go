//go:build !linux && !windows

package profile

// threadID is never called: no profiler attaches on this system.
func threadID() uint32 { return 0 }
