//go:build cgo && (linux || windows)

package jit

/*
#cgo linux LDFLAGS: -pthread
#include <stddef.h>
#include <stdint.h>

int cudagen_jit_start_thread(uintptr_t work, size_t stack, uintptr_t *started);
void cudagen_jit_join_thread(uintptr_t thread);
*/
import "C"

import (
	"fmt"
	"runtime"
	"runtime/cgo"
	"syscall"
)

// NVIDIA's compilers recurse as deeply as the source nests, about 1 KiB for each "else if", on the calling
// thread's stack. Go's threads have 2 to 8 MiB. Only the pages that are touched cost memory.
const (
	largestStack  = 1 << 30
	smallestStack = 16 << 20
	// On Windows, Go ends the process if it is called on a stack of more than 64 MiB.
	largestWindowsStack = 63 << 20
)

// onNewThread runs work on a new thread, which also runs the C functions that work calls.
// It returns when the thread has ended.
func onNewThread(work func()) error {
	done := make(chan struct{})
	handle := cgo.NewHandle(func() {
		defer close(done)
		work()
	})
	defer handle.Delete()
	var thread C.uintptr_t
	var status C.int
	stack := largestStack
	if runtime.GOOS == "windows" {
		stack = largestWindowsStack
	}
	for ; stack >= smallestStack; stack /= 4 { // address space may be limited
		status = C.cudagen_jit_start_thread(C.uintptr_t(handle), C.size_t(stack), &thread)
		if status == 0 {
			<-done // in Go, since waiting in C would take a second thread
			C.cudagen_jit_join_thread(thread)
			return nil
		}
	}
	return fmt.Errorf("start a thread with a stack of %d MiB: %w", smallestStack>>20, syscall.Errno(status))
}

//export cudagen_jit_run
func cudagen_jit_run(work C.uintptr_t) { cgo.Handle(work).Value().(func())() }
