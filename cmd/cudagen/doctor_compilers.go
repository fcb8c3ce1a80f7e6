package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/cudagen/cudagen/bindings/nvfatbin"
	"github.com/cudagen/cudagen/bindings/nvjitlink"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/jit"
	"github.com/cudagen/cudagen/wrappers/kernel"
)

const (
	emptyKernel  = `extern "C" __global__ void empty() {}`
	trialTimeout = time.Minute
)

// uncached makes every trial run the compiler.
var uncached = jit.Cache{Off: true}

func (c *checkup) checkCompilers(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, trialTimeout)
	defer cancel()
	compiler, works := c.checkNVRTC(ctx)
	c.checkLibrary("nvJitLink", "jit.Link", compiler, nvjitlink.LoadedPath, nvjitlink.Version)
	c.checkLibrary("nvFatbin", "jit.Fatbin and cudagen kernels", compiler, nvfatbin.LoadedPath, nvfatbin.Version)
	if works {
		for _, d := range c.devices {
			c.checkLaunch(ctx, d)
		}
	}
}

func (c *checkup) missing(library, users string, err error) {
	c.warn(library, err.Error(), fmt.Sprintf("for %s, install %s or set CUDAGEN_%s_LIBRARY.", users, library, strings.ToUpper(library)))
}

// checkNVRTC returns its version, and whether the driver should be able to run what it compiles.
func (c *checkup) checkNVRTC(ctx context.Context) (cuda.Version, bool) {
	info, err := jit.Info()
	if err != nil {
		c.missing("NVRTC", "jit.Compile and cudagen kernels", err)
		return cuda.Version{}, false
	}
	version := cuda.Version{Major: info.Major, Minor: info.Minor}
	found := fmt.Sprintf("%v, for %s to %s, %s", version, info.Archs[0], info.Archs[len(info.Archs)-1], info.Path)
	if _, err := jit.Compile(ctx, emptyKernel, jit.Options{Output: jit.PTX, Cache: uncached}); err != nil {
		c.warn("NVRTC", found+"\n"+err.Error(), "install NVRTC whole: its builtins library must lie beside it.")
		return version, false
	}
	older := fmt.Sprintf("upgrade the driver, or set CUDAGEN_NVRTC_LIBRARY to NVRTC %v or an older one.", c.driver)
	switch {
	case c.hasDriver() && version.Major > c.driver.Major:
		c.warn("NVRTC", found+"\nThe driver is too old for anything that it compiles.", older)
	case c.hasDriver() && !c.driver.AtLeast(version.Major, version.Minor):
		c.warn("NVRTC", found+"\nThe driver runs its cubins, which are the default, but not its PTX.", older)
	default:
		c.ok("NVRTC", "%s", found)
	}
	c.checkHeaders(ctx, info.IncludeDirs)
	return version, version.Major <= c.driver.Major
}

func (c *checkup) checkHeaders(ctx context.Context, dirs []string) {
	const source = "#include <cuda_fp16.h>\n#include <cuda/std/cstdint>\n"
	if _, err := jit.Compile(ctx, source, jit.Options{Output: jit.PTX, Cache: uncached}); err != nil {
		c.warn("headers", err.Error(), "for kernels that include NVIDIA's headers, install those of this NVRTC's version, or set CUDA_HOME.")
		return
	}
	c.ok("headers", "%s", strings.Join(dirs, "\n"))
}

func (c *checkup) checkLibrary(name, users string, compiler cuda.Version, loadedPath func() (string, error), getVersion func(major, minor *uint32) error) {
	path, err := loadedPath()
	if err != nil {
		c.missing(name, users, err)
		return
	}
	var major, minor uint32
	err = getVersion(&major, &minor)
	switch version := (cuda.Version{Major: int(major), Minor: int(minor)}); {
	case err != nil: // early releases cannot tell
		c.ok(name, "of unknown version, %s", path)
	case !version.AtLeast(compiler.Major, compiler.Minor):
		c.warn(name, fmt.Sprintf("%v, %s\nIt is older than NVRTC, and may refuse what that compiles.", version, path),
			fmt.Sprintf("for %s, set CUDAGEN_%s_LIBRARY to version %v.", users, strings.ToUpper(name), compiler))
	default:
		c.ok(name, "%v, %s", version, path)
	}
}

func (c *checkup) checkLaunch(ctx context.Context, d cuda.Device) {
	image, err := jit.Compile(ctx, emptyKernel, jit.Options{Arch: d.Arch(), Cache: uncached})
	if err != nil {
		c.warn("launch", fmt.Sprintf("%v: %v", d, err), fmt.Sprintf("set CUDAGEN_NVRTC_LIBRARY to an NVRTC that compiles for %s.", d.Arch()))
		return
	}
	err = withContext(d, func(gpu *cuda.Context) error {
		mod, err := kernel.Load(gpu, image)
		if err != nil {
			return err
		}
		k, err := mod.Kernel("empty")
		if err == nil {
			err = gpu.Run(ctx, func(s *cuda.Stream) error { return k.Grid(1).Block(1).Launch(s) })
		}
		return errors.Join(err, mod.Close())
	})
	if err != nil {
		c.fail("launch", fmt.Sprintf("%v: %v", d, err), remedy(err))
		return
	}
	c.ok("launch", "%v ran a kernel that NVRTC compiled", d)
}
