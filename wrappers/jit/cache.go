package jit

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/cudagen/cudagen/wrappers/kernel"
)

// Cache says where Compile keeps its results. The zero value is the user's cache folder.
//
// A result is used again only for the same source, headers, options and compiler. Processes may share a folder.
// The cache never fails a compile: a damaged entry is a miss, and a result that cannot be written is not kept.
type Cache struct {
	// Dir is the folder. The default is $CUDAGEN_CACHE, or else cudagen/jit in os.UserCacheDir.
	Dir string
	// MaxBytes bounds the entries' total size; the least recently used go first. The default is 1 GiB.
	MaxBytes int64
	// Off turns the cache off. So does CUDAGEN_CACHE=off, where Dir is empty.
	Off bool
}

const defaultCacheBytes = 1 << 30

// Folder returns the folder in use, or "" if the cache is off or the user has no cache folder.
func (c Cache) Folder() string {
	dir := cmp.Or(c.Dir, os.Getenv("CUDAGEN_CACHE"))
	if c.Off || c.Dir == "" && dir == "off" {
		return ""
	}
	if dir != "" {
		return dir
	}
	base, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(base, "cudagen", "jit")
}

// Clear removes every entry, and leaves any other file in the folder.
func (c Cache) Clear() error {
	dir := c.Folder()
	if dir == "" {
		return nil
	}
	_, err := chore(context.Background(), func() (struct{}, error) { return struct{}{}, trim(dir, 0) })
	if err != nil {
		return fmt.Errorf("clear the compile cache: %w", err)
	}
	return nil
}

// compiling maps an entry's path to a channel that is closed when this process has finished making it.
var compiling sync.Map

// through returns the kept result of r, or else compiles it and keeps that.
func (c Cache) through(ctx context.Context, compiler *compiler, r *request) (kernel.Image, error) {
	dir, flags := c.Folder(), readFlags(r.flags)
	if dir == "" || flags.opaque {
		return compiler.withHeaders(ctx, r, dir, compiler.build)
	}
	s, err := chore(ctx, func() (slot, error) {
		key := r.key(compiler.identity, flags.recordsFolder)
		return slot{dir: dir, key: key, search: compiler.searchID(), limit: cmp.Or(c.MaxBytes, defaultCacheBytes)}, nil
	})
	if err != nil {
		return kernel.Image{}, err
	}
	if im, hit, err := s.lookUp(ctx); hit || err != nil {
		return im, err
	}
	done := make(chan struct{})
	if other, busy := compiling.LoadOrStore(s.path(), done); busy {
		select {
		case <-other.(chan struct{}):
		case <-ctx.Done():
			return kernel.Image{}, ctx.Err()
		}
		if im, hit, err := s.lookUp(ctx); hit || err != nil {
			return im, err
		}
	} else {
		defer close(done)
		defer compiling.Delete(s.path())
	}
	return compiler.withHeaders(ctx, r, dir, func(ctx context.Context, r *request) (kernel.Image, error) {
		return s.produce(ctx, compiler, r)
	})
}

// lookUp finds an entry that needs no compiler.
func (s slot) lookUp(ctx context.Context) (im kernel.Image, hit bool, err error) {
	e, err := chore(ctx, func() (*entry, error) { return s.load(), nil })
	if err != nil || e == nil || e.LacksSignatures {
		return kernel.Image{}, false, err
	}
	return e.image(), true, nil
}

// produce makes the entry, or adds the signatures to one of format 1.
func (s slot) produce(ctx context.Context, compiler *compiler, r *request) (im kernel.Image, err error) {
	var files []fileState
	known := true
	switch e := s.load(); {
	case e == nil:
		// The headers are read before the compile and checked after it, so an edit in between is never kept as current.
		files, known = findIncludes(ctx, r)
		files = slices.DeleteFunc(files, func(f fileState) bool {
			return r.store != "" && strings.HasPrefix(f.Path, r.store+string(filepath.Separator))
		})
		im, err = compiler.build(ctx, r)
	case e.LacksSignatures:
		files, im = e.Files, e.image()
		im.Signatures, err = compiler.signatures(ctx, r, product{Image: im})
	default: // it was made while this call stood in line
		return e.image(), nil
	}
	if err != nil || !known {
		return im, err
	}
	if same, _ := recheck(files); same {
		s.store(&entry{Key: s.key, Search: r.search, Files: files, Names: im.Names, Signatures: im.Signatures, Log: im.Log, Code: im.Code})
	}
	return im, nil
}

// keySeed changes only with what a key covers, and not with the format, so that older entries are still found.
const keySeed = "cudagen-jit-cache 1"

// key is a digest of all that decides r's result, apart from the files that it includes.
func (r *request) key(compilerID string, withFolder bool) string {
	var folder string
	if withFolder {
		folder, _ = os.Getwd() // NVRTC cannot record what cannot be found either
	}
	hash := sha256.New()
	fixed := []string{keySeed, compilerID, folder, strconv.Itoa(int(r.output)), r.fileName, r.source}
	fixed = append(fixed, when(r.headerUse != HeadersIfNeeded, strconv.Itoa(int(r.headerUse)))...)
	for _, list := range [][]string{fixed, r.headerNames, r.headerTexts, r.names, r.flags} {
		for _, text := range slices.Concat([]string{strconv.Itoa(len(list))}, list) {
			hash.Write(fmt.Appendf(nil, "%d:%s", len(text), text))
		}
	}
	return hex.EncodeToString(hash.Sum(nil))
}
