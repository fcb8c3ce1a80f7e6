package jit

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cudagen/cudagen/bindings/nvjitlink"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/kernel"
)

// LinkOptions say how to link. Only Arch is needed.
type LinkOptions struct {
	// Arch is the architecture of the cubin to make.
	Arch cuda.Arch
	// Debug and LineInfo keep that information from inputs that were compiled with it.
	Debug, LineInfo bool
	// Flags go to nvJitLink as they are, one option each, such as "-maxrregcount=32".
	Flags []string
}

// Link joins relocatable cubins, PTX, LTO-IR and fatbins of them into one cubin, which has the Names and Signatures of
// them all. LTO-IR is optimised across its sources. A failure is an [*Error] with the linker's log.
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
	inputs, merged, err := copyInputs(images)
	if err != nil {
		return kernel.Image{}, err
	}
	opts.Flags = slices.Clone(opts.Flags)
	im, err := onLinkerThread(ctx, func() (kernel.Image, error) { return linkInputs(inputs, to, opts) })
	im.Names, im.Signatures = merged.Names, merged.Signatures
	return im, err
}

func linkInputs(inputs []input, to target, opts LinkOptions) (im kernel.Image, err error) {
	if err := checkInputs(inputs); err != nil {
		return im, err
	}
	lto, defined := false, definitions{}
	for _, in := range inputs {
		usable, err := in.linkableParts(to)
		hasLTO := slices.ContainsFunc(usable, func(p kernel.Part) bool { return p.Format == kernel.LTOIR })
		if !hasLTO && slices.ContainsFunc(usable, func(p kernel.Part) bool { return p.Code == nil }) {
			usable, err = in.unpack(opts.Arch)
		}
		if err == nil {
			err = defined.add(in.name, usable)
		}
		if err != nil {
			return im, fmt.Errorf("%s: %w", in.name, err)
		}
		lto = lto || hasLTO
	}
	flags := slices.Concat([]string{"-arch=" + string(opts.Arch)},
		when(lto, "-lto"), when(opts.Debug, "-g"), when(opts.LineInfo && !opts.Debug, "-lineinfo"), opts.Flags)
	if im, err = runLinker(inputs, flags); err != nil {
		return im, err
	}
	if strings.Contains(im.Log, "Multiple definition of") { // between LTO-IR and the rest, only the log tells
		return im, fmt.Errorf("a symbol is %w", ErrDefinedTwice)
	}
	if !cubinHas(im.Code, isKernel) {
		return im, fmt.Errorf("%w; one of the images must define a __global__ function", ErrNoKernels)
	}
	return im, nil
}

// linkableParts refuses what nvJitLink would pass over in silence.
func (in input) linkableParts(to target) (usable []kernel.Part, err error) {
	var archs []cuda.Arch
	for _, p := range in.parts {
		archs = append(archs, p.Arch)
		if !to.accepts(p) {
			continue
		}
		if p.Linked {
			return nil, fmt.Errorf("%w: its cubin is already linked; compile it with Options.Relocatable", kernel.ErrBadImage)
		}
		usable = append(usable, p)
	}
	if len(usable) == 0 {
		return nil, fmt.Errorf("%w: the %v is for %v, and cannot be linked for %s", kernel.ErrBadImage, in.format, archs, to.plain())
	}
	return usable, nil
}

// unpack returns the code that the linker takes from a compressed fatbin, so that it can be checked like the rest.
func (in input) unpack(arch cuda.Arch) ([]kernel.Part, error) {
	im, err := runLinker([]input{in}, []string{"-arch=" + string(arch), "-r"})
	switch {
	case errors.Is(err, nvjitlink.ErrUnrecognizedOption):
		return nil, fmt.Errorf("%w: linking a compressed fatbin needs nvJitLink 13; make it without Compress, or with nvcc -no-compress", kernel.ErrBadImage)
	case err != nil:
		return nil, &Error{Op: "unpack", Err: err, Log: im.Log}
	case !cubinHas(im.Code, isExported):
		return nil, fmt.Errorf("%w: it has nothing to link; compile it with Options.Relocatable", kernel.ErrBadImage)
	}
	return im.Parts()
}
