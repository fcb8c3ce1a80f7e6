package jit

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
)

// ownHeaders are those that a compile finds without an installation.
type ownHeaders struct {
	standIns string   // their folder; empty if there is no place to write them
	bundled  []string // the folders of NVRTC's own copy of the toolkit's headers, where it is needed
	err      error    // why some are missing
}

// installHeaders writes them into the first store that takes them. cache is a Cache.Folder.
func (c *compiler) installHeaders(cache string) (own ownHeaders) {
	var errs []error
	for _, open := range headerStores(cache) {
		store, err := open()
		var dir string
		if err == nil {
			dir, err = installStandIns(store)
		}
		if err == nil {
			own.standIns = dir
			own.bundled, err = c.installBundled(store)
		}
		if err == nil {
			return own
		}
		errs = append(errs, err)
	}
	own.err = errors.Join(errs...)
	return own
}

// headerStores ends with shared memory, the one place that a container with a read-only disk can write to.
func headerStores(cache string) (stores []func() (string, error)) {
	if cache != "" {
		stores = append(stores, func() (string, error) { return filepath.Abs(filepath.Join(cache, "headers")) })
	}
	stores = append(stores, func() (string, error) { return privateFolder(os.TempDir()) })
	if runtime.GOOS == "linux" {
		stores = append(stores, func() (string, error) { return privateFolder("/dev/shm") })
	}
	return stores
}

// privateFolder returns this user's folder in a shared one. Whoever could write to it would choose the GPU's code.
func privateFolder(shared string) (string, error) {
	dir, err := filepath.Abs(filepath.Join(shared, fmt.Sprint("cudagen-headers-", max(0, os.Geteuid()))))
	if err != nil {
		return "", err
	}
	if err := os.Mkdir(dir, 0o700); err != nil && !errors.Is(err, os.ErrExist) {
		return "", err
	}
	info, err := os.Lstat(dir)
	if err == nil && (!info.IsDir() || !isPrivate(info)) {
		err = fmt.Errorf("%s is not a folder that only this user can write to", dir)
	}
	return dir, err
}

// searching returns r with the folders that are no part of its key, in which the cache still follows every file.
// The user's folders come first, and the stand-ins before the toolkit's, which on Debian hold the host's C headers too.
func (c *compiler) searching(r *request, own ownHeaders) *request {
	standIn := func(name string) []string { return when(own.standIns != "", filepath.Join(own.standIns, name)) }
	at := len(r.flags) - len(c.headers.dirs)
	full := *r
	full.flags = slices.Concat(
		r.flags[:at],
		includeFlags(standIn(standardFolder)),
		includeFlags(own.bundled),
		when(len(own.bundled) > 0 || !c.headers.hasWholeRuntime(), includeFlags(standIn(runtimeFolder))...),
		r.flags[at:],
		includeFlags(c.headers.libraries),
	)
	// Users often name the toolkit's folder themselves. Its cuda.h compiles only where all functions are the device's.
	at = slices.IndexFunc(full.flags, namesDriverHeaders)
	if at < 0 || slices.ContainsFunc(r.flags, named("default-device", "device-as-default-execution-space")) {
		at = len(full.flags)
	}
	full.flags = slices.Insert(full.flags, at, includeFlags(standIn(driverFolder))...)
	return &full
}

// namesDriverHeaders reports whether flag adds a folder with NVIDIA's cuda.h, which has cudaTypedefs.h beside it.
func namesDriverHeaders(flag string) bool {
	return slices.ContainsFunc(readFlags([]string{flag}).includeDirs, func(dir string) bool {
		return dir != "" && holds(dir, "cudaTypedefs.h")
	})
}
