package jit

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cudagen/cudagen/internal/devicecode"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/image"
	"github.com/cudagen/cudagen/wrappers/kernel"
)

// LinkOptions say how to link. Only Arch is needed.
type LinkOptions struct {
	// Arch is the architecture to link for.
	Arch cuda.Arch
	// Debug and LineInfo keep that information from inputs that were compiled with it.
	Debug, LineInfo bool
	// Flags go to nvJitLink as they are, one option each, such as "-maxrregcount=32".
	Flags []string
	// Output is Cubin or PTX. PTX also runs on later GPUs, but every input must then have LTO-IR.
	Output Output
}

// Link joins relocatable cubins, PTX, LTO-IR, fatbins of them, and object files and archives from nvcc -dc, into one
// image, which has the Names and Signatures of them all. LTO-IR is optimised across its sources. Code that launches
// kernels gets the device runtime from a CUDA installation. A failure is an [*Error] with the linker's log.
//
// When ctx ends, Link returns its error at once, and the linker finishes unseen.
func Link(ctx context.Context, images []kernel.Image, opts LinkOptions) (kernel.Image, error) {
	im, err := link(ctx, images, opts)
	if err != nil {
		return kernel.Image{}, &Error{Op: "link", Err: err, Log: im.Log, Hint: linkHint(err, im.Log)}
	}
	return im, nil
}

func link(ctx context.Context, images []kernel.Image, opts LinkOptions) (kernel.Image, error) {
	to, err := parseArch(opts.Arch)
	if err != nil {
		return kernel.Image{}, err
	}
	if opts.Output != Cubin && opts.Output != PTX {
		return kernel.Image{}, fmt.Errorf("%w: a link's Output is Cubin or PTX", ErrBadOption)
	}
	inputs, merged, err := copyInputs(images)
	if err != nil {
		return kernel.Image{}, err
	}
	opts.Flags = slices.Clone(opts.Flags)
	im, err := onLinkerThread(ctx, func() (kernel.Image, error) {
		job := linkJob{opts: opts, to: to, defined: definitions{}, compiled: compiled{defined: definitions{}}}
		unknown, err := job.retarget()
		if err != nil {
			return kernel.Image{}, err
		}
		im, err := job.link(inputs)
		if err != nil && unknown != nil {
			err = fmt.Errorf("%w, and as PTX: %w", unknown, err)
		}
		return im, err
	})
	im.Names, im.Signatures = merged.Names, merged.Signatures
	return im, err
}

// A linkJob is one call of Link. It lives on the linker's thread.
type linkJob struct {
	opts LinkOptions
	to   target

	inputs    []input
	lto       []input     // those that have LTO-IR
	compiled  compiled    // the others
	defined   definitions // these two cover only the inputs that can be read
	undefined []string
	opaque    bool   // an input cannot be read
	warnings  string // ours, for the log
}

func (j *linkJob) link(inputs []input) (kernel.Image, error) {
	for _, in := range inputs {
		if err := j.add(in); err != nil {
			return kernel.Image{}, err
		}
	}
	if err := j.checkLTODefinitions(); err != nil {
		return kernel.Image{}, err
	}
	j.keepLTOOpen()
	return j.run()
}

func (j *linkJob) flags() []string {
	o := j.opts
	return slices.Concat([]string{"-arch=" + string(o.Arch)},
		when(j.hasLTO(), "-lto"), when(o.Debug, "-g"), when(o.LineInfo && !o.Debug, "-lineinfo"), o.Flags)
}

func (j *linkJob) run() (im kernel.Image, err error) {
	if j.opts.Output == PTX {
		im, err = j.makePTX()
	} else {
		im, err = j.makeCubin()
	}
	im.Log = j.warnings + im.Log
	switch {
	case err != nil:
		return im, j.explain(err, im.Log)
	case strings.Contains(im.Log, "Multiple definition of"): // between LTO-IR and the rest, only the log tells
		return im, fmt.Errorf("a symbol is %w", ErrDefinedTwice)
	}
	if err := hiddenFailure(im); err != nil {
		return im, err
	}
	if !slices.ContainsFunc(partOf(im).Symbols(), isKernel) {
		return im, fmt.Errorf("%w; one of the images must define a __global__ function", ErrNoKernels)
	}
	return im, nil
}

// makeCubin adds the device runtime only to code that calls it, since it brings 200 KB.
func (j *linkJob) makeCubin() (kernel.Image, error) {
	// Where the inputs show the need, a first try is spared: older linkers complain on standard error.
	if call := j.knownRuntimeCall(); call != "" {
		im, err := j.withDeviceRuntime(call)
		if !errors.Is(err, ErrNoDeviceRuntime) {
			return im, err
		}
		// The call may yet be in code that no kernel uses.
		if without, failed := runLinker(j.inputs, j.flags(), Cubin); failed == nil && missingRuntimeCall(without) == "" {
			return without, nil
		}
		return im, err
	}
	im, err := j.linkStrictly()
	if call := missingRuntimeCall(im); call != "" {
		return j.withDeviceRuntime(call)
	}
	if !j.isMixed() || !isUntold(err) {
		return im, err
	}
	missing := j.undefinedElsewhere(j.undefinedInLTO())
	if at := slices.IndexFunc(missing, devicecode.IsOfRuntime); at >= 0 {
		return j.withDeviceRuntime(missing[at])
	}
	return im, err
}

// makePTX makes up for the linker, which leaves what is undefined in the PTX and reports success.
func (j *linkJob) makePTX() (kernel.Image, error) {
	im, err := runLinker(j.inputs, append(j.flags(), "-ptx"), PTX)
	doubtful := func(symbol string) bool { return !devicecode.IsOfLibC(symbol) }
	if err != nil {
		return im, err
	}
	if !slices.ContainsFunc(partOf(im).Undefined(), doubtful) && !sizedExternShared.Match(im.Code) {
		return im, nil
	}
	// The driver supplies more than those, and only a link to a cubin knows which.
	trial, err := j.linkStrictly()
	if call := missingRuntimeCall(trial); call != "" {
		return kernel.Image{}, fmt.Errorf("%w: the code calls %s of the device runtime, which links only into a cubin",
			ErrBadOption, call)
	}
	im.Log = trial.Log
	return im, err
}

// partOf reads the linker's cubin or PTX.
func partOf(im kernel.Image) image.Part {
	return image.Part{Format: image.FormatOf(im.Code), Code: im.Code}
}
