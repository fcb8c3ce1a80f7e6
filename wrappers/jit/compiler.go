package jit

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/cudagen/cudagen/bindings/nvrtc"
	"github.com/cudagen/cudagen/wrappers/cuda"
)

// Compiler describes the NVRTC in use.
type Compiler struct {
	Major, Minor int
	// Path is the library's file.
	Path string
	// Archs are the architectures that it compiles for, oldest first.
	Archs []cuda.Arch
	// IncludeDirs are the folders of NVIDIA's headers, which every compile searches.
	IncludeDirs []string
}

// Info loads NVRTC and describes it.
func Info() (Compiler, error) {
	c, err := loadCompiler(context.Background())
	if err != nil {
		return Compiler{}, err
	}
	var own ownHeaders
	if c.needsBundled() {
		own, err = offload(context.Background(), func() (ownHeaders, error) { return c.installHeaders(Cache{}.Folder(), false), nil })
	}
	dirs := slices.Concat(own.bundled, c.headers.dirs, c.headers.libraries)
	return Compiler{c.major, c.minor, c.path, slices.Clone(c.archs), dirs}, err
}

type compiler struct {
	major, minor  int
	path          string
	identity      string // tells patch releases apart, which the version does not
	archs         []cuda.Arch
	headers       toolkitHeaders
	hasOwnHeaders func() bool // its installation has every set
	quietFlags    func() []string
	checksSyntax  func() bool // it knows syntaxOnly
}

var loaded atomic.Pointer[compiler]

// loadCompiler does not keep a failure, since nvrtc.SetPath may mend it.
func loadCompiler(ctx context.Context) (*compiler, error) {
	if c := loaded.Load(); c != nil {
		return c, nil
	}
	return chore(ctx, openCompiler)
}

func openCompiler() (*compiler, error) {
	if c := loaded.Load(); c != nil { // while this call stood in line
		return c, nil
	}
	path, err := nvrtc.LoadedPath()
	if err != nil {
		return nil, err
	}
	var major, minor, count int32
	if err := errors.Join(nvrtc.Version(&major, &minor), nvrtc.GetNumSupportedArchs(&count)); err != nil {
		return nil, err
	}
	if count <= 0 {
		return nil, fmt.Errorf("%w: %s supports none", ErrUnsupportedArch, path)
	}
	numbers := make([]int32, count)
	if err := nvrtc.GetSupportedArchs(&numbers[0]); err != nil {
		return nil, err
	}
	c := &compiler{major: int(major), minor: int(minor), path: path, quietFlags: sync.OnceValue(findQuietFlags)}
	for _, n := range numbers {
		c.archs = append(c.archs, cuda.Arch(fmt.Sprintf("sm_%d", n)))
	}
	c.identity = fmt.Sprintf("%d.%d %s", major, minor, filepath.Base(path))
	if info, err := os.Stat(path); err == nil {
		c.identity += fmt.Sprintf(" %d", info.Size())
	}
	c.headers = findHeaders(headerRoots(path, c.major), c.major)
	c.hasOwnHeaders = sync.OnceValue(func() bool {
		return len(findHeaders(ownRoots(path, nvrtcVariable), c.major).missing) == 0
	})
	c.checksSyntax = sync.OnceValue(func() bool { return !rejects(syntaxOnly) })
	loaded.CompareAndSwap(nil, c)
	return loaded.Load(), nil
}

// findQuietFlags returns the options, of those that this NVRTC knows, that keep it from starting the driver
// and from raising the whole process's stack limit.
func findQuietFlags() (known []string) {
	for _, flag := range []string{"--no-cache", "--modify-stack-limit=false"} {
		// NVRTC stops at the first option that it does not know and names it, before it does anything else.
		if !rejects(flag) {
			known = append(known, flag)
		}
	}
	return known
}

// target returns what to compile for arch. A GPU that came after NVRTC runs the PTX of the last one before it.
func (c *compiler) target(arch cuda.Arch, output Output) (cuda.Arch, Output, error) {
	err := c.checkArch(arch)
	if !errors.Is(err, ErrUnsupportedArch) {
		return arch, output, err
	}
	var nearest target
	want, _ := parseArch(arch) // checkArch has read it
	for _, known := range c.archs {
		if t, _ := parseArch(known); t.number() < want.number() && t.number() > nearest.number() {
			nearest = t
		}
	}
	if nearest == (target{}) {
		return "", 0, fmt.Errorf("%w; install an older NVRTC", err)
	}
	if want.suffix != "" {
		return "", 0, err
	}
	if output == Cubin {
		output = PTX
	}
	return nearest.plain(), output, nil
}

func (c *compiler) checkArch(arch cuda.Arch) error {
	t, err := parseArch(arch)
	if err != nil {
		return err
	}
	if !slices.Contains(c.archs, t.plain()) {
		return fmt.Errorf("%w: NVRTC %d.%d does not know %s; it compiles for %v", ErrUnsupportedArch, c.major, c.minor, arch, c.archs)
	}
	return nil
}
