package toolkit

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/cudagen/cudagen/gen/model"
)

// prefixLayouts are where headers lie below a toolkit's root, a conda prefix or /usr.
var prefixLayouts = []string{"targets/x86_64-linux/include", "targets/*/include", "include", "include/cuda", "Library/include"}

// pipTrees are where pip's nvidia folder lies below site-packages or a Python environment.
var pipTrees = []string{"nvidia", "lib/python*/site-packages/nvidia", "lib/python*/dist-packages/nvidia", "Lib/site-packages/nvidia"}

// includeFolders returns root's folders of headers; at least one. stated picks between the toolkits of one pip tree.
func includeFolders(root string, stated model.Version) []string {
	var folders []string
	if len(glob(root, "*.h")) > 0 { // a plain include folder
		folders = []string{root}
	}
	for _, dir := range glob(root, prefixLayouts...) {
		if !slices.Contains(folders, dir) {
			folders = append(folders, dir)
		}
	}
	// A Python environment has an include folder of its own, and a conda prefix may have a toolkit from either source.
	if !slices.ContainsFunc(folders, func(dir string) bool { return len(glob(dir, "cuda.h")) > 0 }) {
		if trees := glob(root, pipTrees...); len(trees) > 0 {
			folders = append(folders, pipFolders(trees[0], stated)...)
		} else if len(folders) == 0 {
			folders = pipFolders(root, stated)
		}
	}
	if len(folders) == 0 {
		return []string{root}
	}
	return folders
}

// pipFolders never mixes two toolkits: from 13 on each has one folder, such as cu13, and before that each package had its own.
func pipFolders(tree string, stated model.Version) []string {
	whole := glob(tree, "cu[1-9][0-9]/include")
	if own := glob(tree, "cu"+strconv.Itoa(stated.Major)+"/include"); len(own) > 0 {
		return own
	}
	parts := slices.DeleteFunc(glob(tree, "*/include"), func(dir string) bool { return slices.Contains(whole, dir) })
	if len(whole) > 0 && (stated.Major != 12 || len(parts) == 0) {
		return whole[len(whole)-1:]
	}
	return parts
}

// glob matches patterns below root, whose own name may hold wildcard characters.
func glob(root string, patterns ...string) (paths []string) {
	for _, pattern := range patterns {
		matches, _ := fs.Glob(os.DirFS(root), pattern) // the patterns are well formed
		for _, m := range matches {
			paths = append(paths, filepath.Join(root, filepath.FromSlash(m)))
		}
	}
	return paths
}
