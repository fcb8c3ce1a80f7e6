package jit

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
)

// toolkitHeaders is the result of the search for NVIDIA's headers.
type toolkitHeaders struct {
	dirs      []string
	libraries []string // the folders of other packages, such as cuRAND
	missing   []string // the sets that were not found
	searched  []string
}

const nvrtcVariable = "CUDAGEN_NVRTC_LIBRARY"

const ccclSet = "CCCL"

// headerSets are packaged separately by conda and pip. Each is known by one of its files.
var headerSets = []struct{ name, marker string }{
	{ccclSet, "cuda/std/type_traits"},
	{"the CUDA runtime", "cuda_fp16.h"},
	{"the CUDA compiler", "crt/host_defines.h"},
}

// includeLayouts are where headers lie in a toolkit, a conda prefix, or pip's nvidia folder.
// pip may hold several major versions side by side: 12 in a folder for each package, later ones in a folder each.
func includeLayouts(major int) []string {
	return []string{
		"include", "targets/*/include", "Library/include", "Library/include/targets/*", "cu" + strconv.Itoa(major) + "/include",
		"cuda_runtime/include", "cuda_cccl/include", "cuda_nvcc/include", "cu[0-9]*/include",
	}
}

// glob matches patterns inside root, whose own name may hold any character. Later versions come first.
func glob(root string, patterns ...string) (paths []string) {
	if root == "" {
		return nil
	}
	for _, pattern := range patterns {
		matches, _ := fs.Glob(os.DirFS(root), pattern) // it fails only on a malformed pattern
		slices.Reverse(matches)
		for _, match := range matches {
			paths = append(paths, filepath.Join(root, match))
		}
	}
	return paths
}

// headerRoots lists installations in order of preference: the one that holds the library,
// then others of its major version, then the rest.
func headerRoots(library string, major int) []string {
	roots := ownRoots(library, nvrtcVariable)
	var others []string
	for _, root := range installations() {
		if hasRuntime(root, major) {
			roots = append(roots, root)
		} else {
			others = append(others, root)
		}
	}
	return append(roots, others...)
}

// ownRoots are the installations that hold a library, itself or as a symbolic link. Nix, Spack, Bazel and uv keep each
// package apart, and join them in a tree of links, while the loader tells only the library's real path.
func ownRoots(library, variable string) (roots []string) {
	for _, path := range append([]string{library}, linksTo(library, variable)...) {
		// It is in ROOT/lib, or one deeper: ROOT/bin/x64, /usr/lib/x86_64-linux-gnu, nvidia/cuda_nvrtc/lib.
		root := filepath.Dir(filepath.Dir(path))
		roots = append(roots, root, filepath.Dir(root))
	}
	return roots
}

// linksTo finds a library's other names in the places that the environment gives the loader. variable is its override.
func linksTo(library, variable string) (links []string) {
	const name = "libnv*"
	loaded, err := os.Stat(library)
	if err != nil {
		return nil
	}
	for _, place := range append(filepath.SplitList(os.Getenv("LD_LIBRARY_PATH")), os.Getenv(variable)) {
		for _, path := range append(glob(place, name, "lib*/"+name, "*/lib/"+name, "targets/*/lib/"+name), place) {
			if info, err := os.Stat(path); err == nil && os.SameFile(info, loaded) {
				path, _ = filepath.Abs(path) // it has just been found
				links = append(links, path)
			}
		}
	}
	return links
}

func installations() []string {
	const pip = "[Ll]ib/python3*/*-packages/nvidia"
	roots := []string{os.Getenv("CUDA_HOME"), os.Getenv("CUDA_PATH"), os.Getenv("CONDA_PREFIX")}
	for _, prefix := range []string{os.Getenv("VIRTUAL_ENV"), os.Getenv("CONDA_PREFIX")} {
		roots = append(roots, glob(prefix, pip, "Lib/site-packages/nvidia")...)
	}
	if runtime.GOOS == "windows" {
		return append(roots, glob(os.Getenv("ProgramFiles"), "NVIDIA GPU Computing Toolkit/CUDA/v*")...)
	}
	return slices.Concat(roots, []string{"/usr/local/cuda"}, glob("/usr/local", "cuda-*"), []string{"/opt/cuda"},
		glob(os.Getenv("HOME"), ".local/"+pip), glob("/usr/local", pip), []string{"/usr"})
}

var runtimeVersion = regexp.MustCompile(`#define\s+CUDART_VERSION\s+(\d+)`)

// hasRuntime reports whether the runtime's headers in root are of a major version.
func hasRuntime(root string, major int) bool {
	for _, dir := range glob(root, includeLayouts(major)...) {
		text, _ := os.ReadFile(filepath.Join(dir, "cuda_runtime_api.h")) // most folders lack it
		if m := runtimeVersion.FindSubmatch(text); m != nil {
			version, _ := strconv.Atoi(string(m[1]))
			return version/1000 == major
		}
	}
	return false
}

// findHeaders takes each set of headers from the first root that has it.
func findHeaders(roots []string, major int) (h toolkitHeaders) {
	var candidates []string
	for _, root := range roots {
		if root == "" || slices.Contains(h.searched, root) {
			continue
		}
		h.searched = append(h.searched, root)
		for _, dir := range glob(root, includeLayouts(major)...) {
			candidates = append(candidates, filepath.Join(dir, "cccl"), dir) // CUDA 13 moved CCCL down
		}
	}
	for _, set := range headerSets {
		i := slices.IndexFunc(candidates, func(dir string) bool { return holds(dir, set.marker) })
		if i < 0 {
			h.missing = append(h.missing, set.name)
		} else if !slices.Contains(h.dirs, candidates[i]) {
			h.dirs = append(h.dirs, candidates[i])
		}
	}
	for _, dir := range libraryFolders(h.searched, candidates, major) {
		if !slices.Contains(h.dirs, dir) && !slices.Contains(h.libraries, dir) {
			h.libraries = append(h.libraries, dir)
		}
	}
	return h
}

// libraryFolders are those of each of pip's packages, and the first with cuRAND, the one library made for kernels.
func libraryFolders(roots, candidates []string, major int) (dirs []string) {
	for _, root := range roots {
		if filepath.Base(root) == "nvidia" {
			dirs = append(dirs, glob(root, "cu"+strconv.Itoa(major)+"/include", "*/include")...)
		}
	}
	if i := slices.IndexFunc(candidates, func(dir string) bool { return holds(dir, "curand_kernel.h") }); i >= 0 {
		dirs = append(dirs, candidates[i])
	}
	return dirs
}

func holds(dir, name string) bool {
	_, err := os.Stat(filepath.Join(dir, name))
	return err == nil
}

// hasWholeRuntime reports whether the real cuda_runtime.h would compile. It needs the compiler's headers too.
func (h toolkitHeaders) hasWholeRuntime() bool {
	return !slices.ContainsFunc(h.missing, func(set string) bool { return set != ccclSet })
}

// explain says where a missing header was looked for.
func (h toolkitHeaders) explain(userDirs []string) string {
	text := "There are no include folders; add yours to Options.IncludeDirs."
	if dirs := slices.Concat(userDirs, h.dirs, h.libraries); len(dirs) > 0 {
		text = "Include folders searched: " + strings.Join(dirs, ", ") + "."
	}
	if len(h.missing) > 0 {
		text += "\nThe headers of " + strings.Join(h.missing, " and of ") + " are not under any of " +
			strings.Join(h.searched, ", ") + "; install them, or set CUDA_HOME."
	}
	return text
}
