//go:build !linux

package jit

import (
	"io/fs"
	"time"
)

// fileStamp gives no stamp, so headers are always read: a size and a modification time can both survive an edit.
func fileStamp(fs.FileInfo) (stamp string, changed time.Time) { return "", time.Time{} }
