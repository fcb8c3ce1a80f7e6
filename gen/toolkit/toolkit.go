// Package toolkit finds the headers and the version of a CUDA installation.
//
//	t, err := toolkit.Open("/usr/local/cuda")
//	path, ok := t.Find("cuda.h", nil)
package toolkit

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cudagen/cudagen/gen/model"
)

// Toolkit is an installation's headers.
type Toolkit struct {
	Root    string
	Version model.Version // zero if nothing in Root tells it
	Include []string      // the folders that hold headers
}

// layouts are where headers lie below a root: a toolkit or conda prefix, /usr, and pip's nvidia/ tree or its parent.
var layouts = []string{
	"targets/x86_64-linux/include", "targets/*/include", "include", "Library/include",
	"cu[0-9]*/include", "*/include", "nvidia/*/include",
}

// Open takes a toolkit root, a conda prefix, /usr, pip's nvidia folder or a plain include folder.
// "13.0=DIR" states the version.
func Open(arg string) (*Toolkit, error) {
	t := &Toolkit{Root: arg}
	if label, dir, ok := strings.Cut(arg, "="); ok {
		if v, err := model.ParseVersion(label); err == nil {
			t.Version, t.Root = v, dir
		}
	}
	if info, err := os.Stat(t.Root); err != nil {
		return nil, fmt.Errorf("toolkit: %w", err)
	} else if !info.IsDir() {
		return nil, fmt.Errorf("toolkit %s: not a folder", t.Root)
	}
	t.Root = filepath.Clean(t.Root)
	for _, layout := range layouts {
		// The wildcard layouts are pip's; in a full installation they would reach other products.
		if layout == "cu[0-9]*/include" && len(t.Include) > 0 {
			break
		}
		for _, dir := range glob(t.Root, layout) {
			if !slices.Contains(t.Include, dir) {
				t.Include = append(t.Include, dir)
			}
		}
	}
	// A plain include folder comes first: what lies below it is part of it.
	if len(glob(t.Root, "*.h")) > 0 || len(t.Include) == 0 {
		t.Include = slices.Insert(t.Include, 0, t.Root)
	}
	if t.Version.IsZero() {
		t.Version = t.detectVersion()
	}
	return t, nil
}

// Folders returns the search path: extra first, where a relative folder lies inside each of the toolkit's.
func (t *Toolkit) Folders(extra []string) []string {
	var folders []string
	for _, e := range extra {
		if filepath.IsAbs(e) {
			folders = append(folders, e)
			continue
		}
		for _, dir := range t.Include {
			folders = append(folders, filepath.Join(dir, e))
		}
	}
	return append(folders, t.Include...)
}

// Find returns the path of a header in Folders(extra).
func (t *Toolkit) Find(header string, extra []string) (string, bool) {
	for _, dir := range t.Folders(extra) {
		path := filepath.Join(dir, header)
		if filepath.IsAbs(header) {
			path = header
		}
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			return path, true
		}
	}
	return "", false
}
