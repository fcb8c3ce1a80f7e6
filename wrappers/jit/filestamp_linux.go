package jit

import (
	"io/fs"
	"strconv"
	"syscall"
	"time"
)

// fileStamp uses the inode's change time, which tools that restore the modification time cannot set.
func fileStamp(info fs.FileInfo) (stamp string, changed time.Time) {
	st, ok := info.Sys().(*syscall.Stat_t)
	if !ok {
		return "", time.Time{}
	}
	text := strconv.AppendUint(make([]byte, 0, 80), st.Ino, 10)
	for _, n := range []int64{st.Size, st.Mtim.Nano(), st.Ctim.Nano()} {
		text = strconv.AppendInt(append(text, ','), n, 10)
	}
	return string(text), time.Unix(st.Ctim.Unix())
}
