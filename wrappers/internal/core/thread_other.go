//go:build !linux && !windows

package core

// ThreadID is of no use on this system, which has no driver.
func ThreadID() uint32 { return 0 }
