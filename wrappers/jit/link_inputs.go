package jit

import (
	"errors"
	"fmt"
	"slices"

	"github.com/cudagen/cudagen/bindings/nvjitlink"
	"github.com/cudagen/cudagen/wrappers/internal/image"
	"github.com/cudagen/cudagen/wrappers/kernel"
)

// add checks one image of a link. Of an object file or an archive the linker gets only the fatbins, which are then
// checked like any other.
func (j *linkJob) add(in input) error {
	if in.format != kernel.Object && in.format != kernel.Archive {
		return j.addChecked(in)
	}
	units, err := image.Units(in.code)
	if err != nil {
		return fmt.Errorf("%s: %w: %w", in.name, kernel.ErrBadImage, err)
	}
	if !slices.ContainsFunc(units, func(u image.Unit) bool { return u.Relocatable }) {
		return fmt.Errorf("%s: %w: the code in the %v is already linked; compile it with nvcc -dc",
			in.name, kernel.ErrBadImage, in.format)
	}
	seen := map[string]int{}
	for _, u := range units {
		name := in.name
		if u.Member != "" {
			name += "(" + u.Member + ")"
		}
		seen[name]++
		if seen[name] > 1 {
			name += fmt.Sprintf(" no. %d", seen[name])
		}
		if !u.Relocatable {
			j.warnings += "warning: " + name + " is left out, since it was compiled without -dc\n"
			continue
		}
		unit := input{name: name, format: kernel.Fatbin, code: privateCopy(u.Fatbin), relocatable: true}
		if err := j.addChecked(unit); err != nil {
			return err
		}
	}
	return nil
}

func (j *linkJob) addChecked(in input) error {
	parts, err := in.linkableParts(j.to)
	if err == nil {
		err = j.check(in, parts)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", in.name, err)
	}
	j.inputs = append(j.inputs, j.safeForm(in, parts))
	return nil
}

// safeForm takes the cubin out of a fatbin for nvJitLink 12.0, which would free it and then write to it.
// parts are the input's linkableParts.
func (j *linkJob) safeForm(in input, parts []image.Part) input {
	if in.format != kernel.Fatbin || slices.ContainsFunc(parts, isLTO) || !linkerRelease().before(12, 3) {
		return in
	}
	if cubin, ok := j.to.bestCubin(parts); ok {
		return input{name: in.name, format: kernel.Cubin, code: privateCopy(cubin.Code)}
	}
	return in
}

func isLTO(p image.Part) bool { return p.Format == image.LTOIR }

// check refuses what nvJitLink would pass over in silence or crash on, and notes the input's symbols.
func (j *linkJob) check(in input, parts []image.Part) (err error) {
	hasLTO := slices.ContainsFunc(parts, isLTO)
	if !hasLTO && j.opts.Output == PTX {
		return fmt.Errorf("%w: a link to PTX takes only LTO-IR; compile it with Output: jit.LTOIR, or with nvcc -dlto",
			kernel.ErrBadImage)
	}
	if hasLTO {
		j.lto = append(j.lto, in)
	} else {
		j.compiled.count++
	}
	if !hasLTO && slices.ContainsFunc(parts, func(p image.Part) bool { return p.Code == nil }) {
		if parts, err = j.unpackWithLinker(in); err != nil {
			return err
		}
	}
	// The parts are forms of the same code, so one tells all.
	at := slices.IndexFunc(parts, func(p image.Part) bool { return p.Code != nil && !isLTO(p) })
	if at < 0 {
		j.opaque = j.opaque || !hasLTO
		return nil
	}
	symbols, undefined := parts[at].Symbols(), parts[at].Undefined()
	j.undefined = append(j.undefined, undefined...)
	if err := j.defined.add(in.name, symbols); err != nil || hasLTO {
		return err
	}
	j.compiled.undefined = append(j.compiled.undefined, undefined...)
	return j.compiled.defined.add(in.name, symbols)
}

// linkableParts returns the parts that fit the target, unpacked where package image can do that.
func (in input) linkableParts(to target) (usable []image.Part, err error) {
	parts, err := image.Parts(in.code)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", kernel.ErrBadImage, err)
	}
	var archs []string
	for _, p := range parts {
		archs = append(archs, p.Arch)
		if !to.accepts(p) {
			continue
		}
		if p, err = p.Unpack(); err != nil {
			return nil, fmt.Errorf("%w: %w", kernel.ErrBadImage, err)
		}
		if p.Linked {
			return nil, fmt.Errorf("%w: its cubin is already linked; compile it with Options.Relocatable", kernel.ErrBadImage)
		}
		usable = append(usable, p)
	}
	if len(usable) == 0 {
		return nil, fmt.Errorf("%w: the %v is for %v, and cannot be linked for %s",
			kernel.ErrBadImage, in.format, slices.Compact(archs), to.plain())
	}
	return usable, nil
}

// unpackWithLinker returns the code that the linker takes from a fatbin that is compressed with Zstandard.
// Only nvJitLink 13 can give it back. From 12.9 on its log tells of a second definition, so what is known to be
// relocatable may go unread there; 12.0 crashes on such input.
func (j *linkJob) unpackWithLinker(in input) ([]image.Part, error) {
	if r := linkerRelease(); r.before(13, 0) && in.relocatable && !r.before(12, 9) {
		return nil, nil
	}
	im, err := runLinker([]input{in}, []string{"-arch=" + string(j.opts.Arch), "-r"}, Cubin)
	switch {
	case errors.Is(err, nvjitlink.ErrUnrecognizedOption):
		return nil, fmt.Errorf("%w: linking a fatbin that is compressed with Zstandard needs nvJitLink 13, and this one is %v; "+
			"make it without Compress, or with nvcc -no-compress", kernel.ErrBadImage, linkerRelease())
	case err != nil:
		return nil, &Error{Op: "unpack", Err: err, Log: im.Log}
	case !in.relocatable && !slices.ContainsFunc(partOf(im).Symbols(), isExported):
		return nil, fmt.Errorf("%w: it has nothing to link; compile it with Options.Relocatable", kernel.ErrBadImage)
	}
	return []image.Part{partOf(im)}, nil
}
