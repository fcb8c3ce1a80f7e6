package cli

import (
	"os"
	"syscall"
)

// restrict makes writes fail, also for root: by the files' permissions, or by their size as on a full disk.
func restrict(how string) error {
	const nobody = 65534
	switch {
	case how == "permissions" && os.Geteuid() == 0:
		return syscall.Setuid(nobody)
	case how == "size":
		return syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 2000, Max: 2000})
	}
	return nil
}
