package jit

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"time"
)

// A slot is the place of one entry in a cache folder.
type slot struct {
	dir, key string
	search   string // the compiler's searchID
	limit    int64  // of the whole folder
}

const (
	touchAfter     = time.Minute // how finely an entry's time follows its use
	abandonedAfter = time.Hour   // when a temporary file's writer must be dead
)

// ownFile matches entries and their temporary files. Nothing else is ever removed.
var ownFile = regexp.MustCompile(`^[0-9a-f]{64}\.jit(\.\d+\.tmp)?$`)

func (s slot) path() string { return filepath.Join(s.dir, s.key+".jit") }

// load returns nil unless there is an entry that is whole and current.
func (s slot) load() *entry {
	info, err := os.Stat(s.path())
	if err != nil || !info.Mode().IsRegular() || info.Size() > s.limit {
		return nil
	}
	data, err := os.ReadFile(s.path())
	if err != nil {
		return nil
	}
	e, ok := decodeEntry(data)
	if !ok || e.Key != s.key || e.Search != "" && e.Search != s.search {
		return nil
	}
	same, restamped := recheck(e.Files)
	switch now := time.Now(); {
	case !same:
		return nil
	case restamped && !e.LacksSignatures:
		s.store(e) // so that the next hit need not read those headers
	case now.Sub(info.ModTime()) > touchAfter:
		_ = os.Chtimes(s.path(), now, now) // a read-only cache still serves
	}
	return e
}

// store keeps e if it can. Readers see the old entry or the new one. There is no sync: the checksum
// catches what a power cut leaves.
func (s slot) store(e *entry) {
	data := e.encode()
	if int64(len(data)) > s.limit || os.MkdirAll(s.dir, 0o700) != nil {
		return
	}
	s.makeRoom(int64(len(data)))
	_ = replaceFile(s.path(), data) // the cache fails no compile, and a later trim removes what is left
}

// allowance is how many bytes this process may add to each folder before it looks at the folder's size again.
var allowance = struct {
	sync.Mutex
	left map[slot]int64
}{left: map[slot]int64{}}

// makeRoom frees a sixteenth of the limit at a time, since listing a full cache can take longer than a compile.
func (s slot) makeRoom(size int64) {
	allowance.Lock()
	defer allowance.Unlock()
	folder := slot{dir: s.dir, limit: s.limit}
	if allowance.left[folder] < size {
		allowance.left[folder] = max(size, s.limit/16)
		_ = trim(s.dir, s.limit-allowance.left[folder]) // what cannot be removed now is tried again next time
	}
	allowance.left[folder] -= size
}

// trim removes abandoned temporary files, and the least recently used entries until keep bytes are left.
func trim(dir string, keep int64) error {
	list, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	var files []fs.FileInfo
	for _, item := range list {
		if !item.Type().IsRegular() || !ownFile.MatchString(item.Name()) {
			continue
		}
		if info, err := item.Info(); err == nil { // another process may have removed it
			files = append(files, info)
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var total int64
	for _, info := range files {
		if abandoned := filepath.Ext(info.Name()) == ".tmp" && time.Since(info.ModTime()) > abandonedAfter; !abandoned {
			if total += info.Size(); total <= keep && keep > 0 {
				continue
			}
		}
		if failed := os.Remove(filepath.Join(dir, info.Name())); err == nil && !errors.Is(failed, fs.ErrNotExist) {
			err = failed
		}
	}
	return err
}
