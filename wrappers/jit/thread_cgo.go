//go:build cgo && (linux || windows)

package jit

/*
#cgo linux LDFLAGS: -pthread
#include <stddef.h>
#include <stdint.h>

int cudagen_jit_start_thread(uintptr_t work, size_t stack);
*/
import "C"

import (
	"fmt"
	"runtime/cgo"
	"syscall"
)

// NVIDIA's compilers recurse as deeply as the source nests, about 1 KiB for each "else if", on the calling
// thread's stack. Go's threads have 2 to 8 MiB. Only the pages that are touched cost memory.
const (
	largestStack  = 1 << 30
	smallestStack = 16 << 20
)

// startThread runs work on a new thread, which also runs the C functions that work calls.
func startThread(work func()) error {
	handle := cgo.NewHandle(work)
	var status C.int
	for stack := largestStack; stack >= smallestStack; stack /= 4 { // address space may be limited
		if status = C.cudagen_jit_start_thread(C.uintptr_t(handle), C.size_t(stack)); status == 0 {
			return nil
		}
	}
	handle.Delete()
	return fmt.Errorf("start a thread with a stack of %d MiB: %w", smallestStack>>20, syscall.Errno(status))
}

//export cudagen_jit_run
func cudagen_jit_run(work C.uintptr_t) {
	handle := cgo.Handle(work)
	defer handle.Delete()
	handle.Value().(func())()
}
