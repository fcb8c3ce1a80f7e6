package core

import "syscall"

// ThreadID names the calling thread.
func ThreadID() uint32 { return uint32(syscall.Gettid()) }
