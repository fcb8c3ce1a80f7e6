//go:build unix

package jit

import (
	"io/fs"
	"os"
	"syscall"
)

// isPrivate reports whether this user owns a folder, and nobody else may write to it.
func isPrivate(info fs.FileInfo) bool {
	st, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(st.Uid) == os.Geteuid() && info.Mode().Perm()&0o022 == 0
}
