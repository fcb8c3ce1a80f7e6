package toolkit

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strconv"

	"github.com/cudagen/cudagen/gen/model"
)

var (
	versionMacro = regexp.MustCompile(`(?m)^\s*#\s*define\s+CUDA_VERSION\s+(\d{4,6})\b`)
	versionJSON  = regexp.MustCompile(`"cuda"\s*:\s*\{[^}]*"version"\s*:\s*"(\d+\.\d+)`)
	// These packages carry the toolkit's own version; the math libraries do not.
	versionPackage = regexp.MustCompile(`^(?:cuda-version|cuda-nvrtc|cuda-nvtx|libnvjitlink|libnvfatbin|nvidia_(?:cuda_nvrtc|nvtx|nvjitlink|nvfatbin))[a-z_0-9-]*?-(\d+\.\d+)[.-]`)
)

// detectVersion asks cuda.h, then version.json, then conda's and pip's lists of packages.
func (t *Toolkit) detectVersion() model.Version {
	if path, ok := t.Find("cuda.h", nil); ok {
		if m := versionMacro.FindSubmatch(head(path)); m != nil {
			n, _ := strconv.Atoi(string(m[1])) // at most six digits
			return model.Version{Major: n / 1000, Minor: n % 1000 / 10}
		}
	}
	if m := versionJSON.FindSubmatch(head(filepath.Join(t.Root, "version.json"))); m != nil {
		if v, err := model.ParseVersion(string(m[1])); err == nil {
			return v
		}
	}
	lists := []string{filepath.Join(t.Root, "conda-meta"), t.Root}
	if abs, err := filepath.Abs(t.Root); err == nil && filepath.Base(abs) == "nvidia" {
		lists = append(lists, filepath.Dir(abs))
	}
	for _, dir := range lists {
		for _, path := range glob(dir, "*") {
			if m := versionPackage.FindStringSubmatch(filepath.Base(path)); m != nil {
				if v, err := model.ParseVersion(m[1]); err == nil {
					return v
				}
			}
		}
	}
	return model.Version{}
}

// head returns the start of a regular file, or nothing: an unreadable header is the parser's to report.
func head(path string) []byte {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil
	}
	f, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer f.Close()
	text, _ := io.ReadAll(io.LimitReader(f, 128<<10))
	return text
}

// glob matches pattern below root, whose own name may hold wildcard characters.
func glob(root, pattern string) []string {
	matches, _ := fs.Glob(os.DirFS(root), pattern) // the patterns are well formed
	for i, m := range matches {
		matches[i] = filepath.Join(root, filepath.FromSlash(m))
	}
	return matches
}
