package jit

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
	"time"
)

// A fileState is what was at a path that a compile may have read or looked for.
type fileState struct {
	Path string
	// Content is a digest, or absent, or folder.
	Content string
	// Stamp changes whenever the file does. While it matches, the file need not be read. It may be empty.
	Stamp string
}

const (
	absent = "absent"
	folder = "folder"
)

// settleTime covers the coarsest file system clock. A file changed within it could change again under one stamp.
const settleTime = 2 * time.Second

// observe returns the state of last.Path, and the file's text unless last's stamp shows that it has not changed.
// It reports false for what cannot be read, or cannot be read twice, such as a pipe.
func observe(last fileState) (now fileState, text []byte, ok bool) {
	now.Path = last.Path
	info, err := os.Stat(now.Path)
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		now.Content = absent
		return now, nil, true
	case err != nil:
		return now, nil, false
	case info.IsDir():
		now.Content = folder
		return now, nil, true
	case !info.Mode().IsRegular() || info.Size() > MaxSourceBytes:
		return now, nil, false
	}
	stamp, changed := fileStamp(info)
	if stamp != "" && stamp == last.Stamp {
		return last, nil, true
	}
	if time.Since(changed) > settleTime {
		now.Stamp = stamp
	}
	text, err = os.ReadFile(now.Path)
	now.Content = digest(text)
	return now, text, err == nil
}

// recheck reports whether every file is as it was, and whether it gave any of them a new stamp.
func recheck(files []fileState) (same, restamped bool) {
	for i, last := range files {
		now, _, ok := observe(last)
		if !ok || now.Content != last.Content {
			return false, false
		}
		if now.Stamp != "" && now.Stamp != last.Stamp {
			files[i], restamped = now, true
		}
	}
	return true, restamped
}
