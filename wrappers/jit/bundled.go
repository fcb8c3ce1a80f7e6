package jit

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// needsBundled reports whether NVRTC carries the runtime's and CCCL's headers, as it does from 13.3, and has none
// beside it. They suit it better than those of another installation.
func (c *compiler) needsBundled() bool { return c.major*100+c.minor >= 1303 && !c.hasOwnHeaders() }

const (
	unpackedMark = ".nvrtc_headers_version" // NVRTC unpacks nothing while this file is there
	tallyFile    = ".cudagen_tally"
)

// installBundled has NVRTC unpack its headers into store, under a lock of its own.
func (c *compiler) installBundled(store string) ([]string, error) {
	if !c.needsBundled() {
		return nil, nil
	}
	dir := filepath.Join(store, fmt.Sprintf("nvrtc-%d.%d-%s", c.major, c.minor, digest([]byte(c.identity))[:16]))
	if !holds(dir, unpackedMark) || !holds(dir, tallyFile) {
		if log, err := compileNothing(append([]string{"--use-bundled-headers=" + dir, syntaxOnly}, c.quietFlags()...)...); err != nil {
			return nil, fmt.Errorf("unpacking NVRTC's headers: %w: %s", err, strings.TrimSpace(log))
		}
		if err := replaceFile(filepath.Join(dir, tallyFile), tally(dir)); err != nil && !holds(dir, tallyFile) {
			return nil, err
		}
	}
	return []string{filepath.Join(dir, "cccl"), dir}, nil
}

// isBundleDamaged reports whether a header is gone or cut short, as a cleaner of old files leaves them. If so, the next
// install unpacks them again. It reads thousands of names, so it is only for after a failure.
func (own ownHeaders) isBundleDamaged() bool {
	if len(own.bundled) == 0 {
		return false
	}
	dir := own.bundled[1]
	if isInstalled(filepath.Join(dir, tallyFile), tally(dir)) {
		return false
	}
	_ = os.Remove(filepath.Join(dir, unpackedMark)) // another may have done so
	return true
}

// tally counts the headers below dir, and their bytes.
func tally(dir string) []byte {
	var files, bytes int64
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, _ error) error { // what cannot be read is not counted
		if entry == nil || entry.IsDir() || strings.HasPrefix(entry.Name(), ".") {
			return nil
		}
		if info, err := entry.Info(); err == nil {
			files, bytes = files+1, bytes+info.Size()
		}
		return nil
	})
	return fmt.Appendf(nil, "%d files, %d bytes\n", files, bytes)
}
