package kernels

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var ccclName = regexp.MustCompile(`^(cub|thrust|cuda|nv)::`)

// isCCCLs reports whether CCCL declares a symbol, in the file at path. A program's host code instantiates Thrust's
// kernels by the dozen. Users have namespaces and folders of those names too, so it looks for CCCL's own files.
func isCCCLs(link, path string) bool {
	if !ccclName.MatchString(sourceName(link)) {
		return false
	}
	if path == "" || strings.Contains(path, "nvrtc_builtin") {
		return true
	}
	for dir := filepath.Dir(path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		for _, mark := range []string{"cub/version.cuh", "thrust/version.h", "cuda/std/version", "nv/target"} {
			folder, file, _ := strings.Cut(mark, "/")
			if filepath.Base(dir) != folder {
				continue
			}
			if _, err := os.Stat(filepath.Join(dir, file)); err == nil {
				return true
			}
		}
	}
	return false
}

func isUnder(path string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool {
		rel, err := filepath.Rel(realPath(dir), realPath(path))
		return err == nil && filepath.IsLocal(rel)
	})
}

func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return filepath.Clean(path)
}
