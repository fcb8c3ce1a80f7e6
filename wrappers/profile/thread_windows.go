package profile

import "syscall"

var getCurrentThreadID = syscall.NewLazyDLL("kernel32.dll").NewProc("GetCurrentThreadId")

func threadID() uint32 {
	id, _, _ := getCurrentThreadID.Call() // it cannot fail
	return uint32(id)
}
