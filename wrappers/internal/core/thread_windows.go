package core

import "syscall"

var getCurrentThreadID = syscall.NewLazyDLL("kernel32.dll").NewProc("GetCurrentThreadId")

// ThreadID names the calling thread.
func ThreadID() uint32 {
	id, _, _ := getCurrentThreadID.Call() // it cannot fail
	return uint32(id)
}
