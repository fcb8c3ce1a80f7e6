package toolkit

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A place is a pattern for installations, below the folder in an environment variable or else below the file system's root.
type place struct{ variable, pattern string }

var places = []place{
	{"CUDA_HOME", "."}, {"CUDA_PATH", "."},
	{"", "usr/local/cuda"}, {"", "usr/local/cuda?*"}, {"", "opt/cuda"}, {"", "usr"},
	{"CONDA_PREFIX", "."}, {"VIRTUAL_ENV", "."},
	{"HOME", ".local/lib/python*/site-packages/nvidia"}, {"", "usr/local/lib/python*/*-packages/nvidia"},
	{"ProgramFiles", "NVIDIA GPU Computing Toolkit/CUDA/v*"},
}

// Discover returns this machine's installations that have cuda.h, the preferred one first.
// If there is none, the error lists where it looked.
func Discover() ([]*Toolkit, error) { return discover("/", os.Getenv) }

func discover(root string, getenv func(string) string) ([]*Toolkit, error) {
	var found []*Toolkit
	looked := []string{"toolkit auto: found no installation with cuda.h; give its folder instead. Looked in:"}
	for _, p := range places {
		base, label := root, ""
		if p.variable != "" {
			if base, label = getenv(p.variable), "$"+p.variable+": "; base == "" {
				looked = append(looked, label+"not set")
				continue
			}
		}
		looked = append(looked, label+filepath.Join(base, filepath.FromSlash(p.pattern)))
		for _, t := range installations(glob(base, p.pattern)) {
			if !slices.ContainsFunc(found, func(other *Toolkit) bool { return sameFolder(t.Root, other.Root) }) {
				found = append(found, t)
			}
		}
	}
	if len(found) == 0 {
		return nil, errors.New(strings.Join(looked, "\n\t"))
	}
	return found, nil
}

// installations opens those of dirs that have cuda.h, the newest first.
func installations(dirs []string) (list []*Toolkit) {
	for _, dir := range dirs {
		t := &Toolkit{Root: dir}
		t.Include = includeFolders(dir, t.Version)
		if _, ok := t.Find("cuda.h", nil); ok {
			t.Version, list = t.detectVersion(), append(list, t)
		}
	}
	slices.SortStableFunc(list, func(a, b *Toolkit) int { return b.Version.Compare(a.Version) })
	return list
}

func sameFolder(a, b string) bool {
	x, errA := os.Stat(a)
	y, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(x, y)
}
