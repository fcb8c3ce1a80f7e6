package core

import (
	"runtime"
	"syscall"
	"time"
)

// pause sleeps in the kernel: an idle Go runtime rounds time.Sleep up to a millisecond.
func pause(d time.Duration) {
	runtime.Gosched() // a short system call keeps its processor
	spec := syscall.NsecToTimespec(int64(d))
	_ = syscall.Nanosleep(&spec, nil) // waking early does no harm
}
