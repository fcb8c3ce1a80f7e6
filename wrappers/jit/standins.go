package jit

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// NVRTC comes with no standard headers. Ours must be files: a header in memory comes before every file of its name,
// even one beside the file that includes it, and CCCL 12.0 includes its own "type_traits" in that way.
//
//go:embed standins
var standInFiles embed.FS

// The folders of stand-ins, which stand at different places in the search.
const (
	standardFolder = "std"     // C's and C++'s
	driverFolder   = "driver"  // cuda.h
	runtimeFolder  = "runtime" // cuda_runtime.h and its kin, for when the real ones are not all there
)

// twins are the C++ headers that only lead to CCCL's of the same name.
var twins = strings.Fields(`array atomic barrier bit bitset charconv chrono concepts expected functional inplace_vector
	iterator latch limits linalg mdspan memory numbers numeric optional ranges ratio semaphore source_location span
	string_view tuple type_traits utility variant`)

const twinText = "#pragma once\n#include <cuda/std/%s>\nnamespace std { using namespace ::cuda::std; }\n"

// standIns maps a path such as "std/stdint.h" to its text.
var standIns = sync.OnceValue(func() map[string][]byte {
	files := map[string][]byte{}
	_ = fs.WalkDir(standInFiles, ".", func(path string, entry fs.DirEntry, _ error) error { // embedded files do not fail
		if !entry.IsDir() {
			files[strings.TrimPrefix(path, "standins/")], _ = standInFiles.ReadFile(path)
		}
		return nil
	})
	for _, name := range twins {
		files[standardFolder+"/"+name] = fmt.Appendf(nil, twinText, name)
	}
	for path, text := range files { // so that no log and no line table depends on where they were written
		files[path] = fmt.Appendf(nil, "#line 1 \"%s/%s\"\n%s", standInsPrefix, path, text)
	}
	return files
})

// standInsName names their folder by its content, so that programs of different releases can run side by side.
var standInsName = sync.OnceValue(func() string {
	var all []byte
	for _, path := range slices.Sorted(maps.Keys(standIns())) {
		all = fmt.Appendf(all, "%s\x00%s\x00", path, standIns()[path])
	}
	return standInsPrefix + "-" + digest(all)[:16]
})

const standInsPrefix = "cudagen-standins"

// installStandIns writes what is missing or damaged, and returns the folder. It runs for every compile that uses them,
// since a program may outlive its temporary files.
func installStandIns(store string) (string, error) {
	dir := filepath.Join(store, standInsName())
	for name, text := range standIns() {
		path := filepath.Join(dir, name)
		if isInstalled(path, text) {
			continue
		}
		// Windows does not replace a file that is open, which another writer's may be by now.
		if err := replaceFile(path, text); err != nil && !isInstalled(path, text) {
			return "", err
		}
	}
	return dir, nil
}

func isInstalled(path string, text []byte) bool {
	present, err := os.ReadFile(path)
	return err == nil && bytes.Equal(present, text)
}

// replaceFile lets no reader see a part of text. The cache knows its temporary files by their names: see ownFile.
func replaceFile(path string, text []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(filepath.Dir(path), filepath.Base(path)+".*.tmp")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name()) //nolint:errcheck // it is gone if all went well
	_, err = file.Write(text)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}

var (
	// CCCL defines INT_MAX and the like without asking whether they are, with the same values in other words.
	redefinition = regexp.MustCompile(`(?m)^.*[/\\]cuda[/\\]std[/\\].*: warning #47-D: .*\n?.*` + standInsPrefix + `.*\n(.+\n)*\n?`)
	lonelyRemark = regexp.MustCompile(`^\s*Remark: .*\s*$`)
)

// withoutOwnWarnings drops the warnings that the stand-ins cause, and that the user could do nothing about.
func withoutOwnWarnings(log string) string {
	if !strings.Contains(log, standInsPrefix) {
		return log
	}
	return lonelyRemark.ReplaceAllString(redefinition.ReplaceAllString(log, ""), "")
}
