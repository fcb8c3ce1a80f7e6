package jit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/image"
)

// A target is an architecture taken apart.
type target struct {
	major, minor int
	suffix       string // "a" for one chip's own features, "f" for its family's
}

func parseArch(arch cuda.Arch) (target, error) {
	major, minor, err := arch.Capability()
	if err != nil {
		return target{}, fmt.Errorf("%w: Arch: %w", ErrBadOption, err)
	}
	return target{major, minor, strings.TrimLeft(string(arch), "sm_0123456789")}, nil
}

func (t target) number() int { return t.major*10 + t.minor }

func (t target) plain() cuda.Arch { return cuda.Arch(fmt.Sprintf("sm_%d", t.number())) }

// accepts reports whether p can become part of a program for t.
func (t target) accepts(p image.Part) bool {
	from, err := parseArch(cuda.Arch(p.Arch))
	switch {
	case err != nil:
		return p.Format != image.UnknownFormat // the linker will judge
	case from.suffix == "a":
		return from.number() == t.number()
	case from.suffix == "f" || p.Format == image.Cubin:
		return from.major == t.major && from.minor <= t.minor
	}
	return from.number() <= t.number()
}

// bestCubin returns the newest readable cubin for t, of parts that t accepts.
func (t target) bestCubin(parts []image.Part) (best image.Part, ok bool) {
	newest := 0
	for _, p := range parts {
		from, err := parseArch(cuda.Arch(p.Arch))
		if err != nil || p.Format != image.Cubin || p.Code == nil {
			continue
		}
		fits := from.number() == t.number() || !from.isJetson() && !t.isJetson()
		if fits && (from.number() > newest || from == t) {
			best, newest = p, from.number()
		}
	}
	return best, newest > 0
}

// isJetson reports whether t is a Jetson that runs no cubin of the other GPUs of its major version.
// sm_53 and sm_62 are such too, but have no driver for CUDA 12.
func (t target) isJetson() bool { return slices.Contains([]int{72, 87, 101}, t.number()) }

// DefaultArchs picks, from the architectures that a compiler supports, those for a fatbin that runs anywhere: the
// first of each major version, whose cubin runs on the rest of it, and the Jetsons that need their own (sm_72, sm_87
// and sm_101). The result is oldest first. Architectures with a suffix, such as "sm_90a", are never picked.
func DefaultArchs(supported []cuda.Arch) ([]cuda.Arch, error) {
	var targets []target
	for _, arch := range supported {
		t, err := parseArch(arch)
		if err != nil {
			return nil, err
		}
		if t.suffix == "" {
			targets = append(targets, t)
		}
	}
	slices.SortFunc(targets, func(a, b target) int { return a.number() - b.number() })
	var picked []cuda.Arch
	covered := map[int]bool{}
	for _, t := range slices.Compact(targets) {
		switch {
		case t.isJetson():
			picked = append(picked, t.plain())
		case !covered[t.major]:
			covered[t.major] = true
			picked = append(picked, t.plain())
		}
	}
	return picked, nil
}
