package jit

import (
	"fmt"
	"strings"

	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/kernel"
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
func (t target) accepts(p kernel.Part) bool {
	from, err := parseArch(p.Arch)
	switch {
	case err != nil:
		return p.Format != kernel.UnknownFormat // the linker will judge
	case from.suffix == "a":
		return from.number() == t.number()
	case from.suffix == "f" || p.Format == kernel.Cubin:
		return from.major == t.major && from.minor <= t.minor
	}
	return from.number() <= t.number()
}
