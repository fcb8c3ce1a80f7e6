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
	store    string   // the folder that has them all
	standIns string   // their folder; empty if they are not wanted, or there is no place to write them
	bundled  []string // the folders of NVRTC's own copy of the toolkit's headers, where it is needed
	err      error    // why some are missing
}

// installHeaders writes them into the first store that takes them. cache is a Cache.Folder.
func (c *compiler) installHeaders(cache string, withStandIns bool) (own ownHeaders) {
	if !withStandIns && !c.needsBundled() {
		return own
	}
	var errs []error
	for _, open := range headerStores(cache) {
		store, err := open()
		if err == nil && withStandIns {
			own.standIns, err = installStandIns(store)
		}
		if err == nil {
			own.store = store
			own.bundled, err = c.installBundled(store)
		}
		if err == nil {
			return own
		}
		errs = append(errs, err)
	}
	return ownHeaders{err: errors.Join(errs...)}
}

// headerStores has the cache last, since users delete that while programs run. Shared memory is the one place that
// a container with a read-only disk can write to.
func headerStores(cache string) []func() (string, error) {
	stores := []func() (string, error){func() (string, error) { return privateFolder(os.TempDir()) }}
	if runtime.GOOS == "linux" {
		stores = append(stores, func() (string, error) { return privateFolder("/dev/shm") })
	}
	if cache != "" {
		stores = append(stores, func() (string, error) { return filepath.Abs(filepath.Join(cache, "headers")) })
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

// searchID stands in the cache for all that searching adds, whose folders are no part of a key.
func (c *compiler) searchID() string {
	return digest(fmt.Appendf(nil, "%s %q %v %v", standInsName(), c.headers.libraries, c.headers.hasWholeRuntime(), c.needsBundled()))
}

// searching returns r with more folders: NVRTC's bundled headers, and if wide, the stand-ins and the libraries' too.
// The user's folders come first, and the stand-ins before the toolkit's, which on Debian hold the host's C headers too.
func (c *compiler) searching(r *request, own ownHeaders, wide bool) *request {
	standIn := func(name string) []string { return when(own.standIns != "", filepath.Join(own.standIns, name)) }
	at := len(r.flags) - len(c.headers.dirs)
	full := *r
	if wide || len(own.bundled) > 0 {
		full.search, full.store = c.searchID(), own.store
	}
	full.flags = slices.Concat(
		r.flags[:at],
		includeFlags(standIn(standardFolder)),
		includeFlags(own.bundled),
		when(len(own.bundled) > 0 || !c.headers.hasWholeRuntime(), includeFlags(standIn(runtimeFolder))...),
		r.flags[at:],
		when(wide, includeFlags(c.headers.libraries)...),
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
