package profile

import "syscall"

func threadID() uint32 { return uint32(syscall.Gettid()) }
