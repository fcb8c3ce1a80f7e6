package jit

import (
	"fmt"
	"slices"
)

// archs lists the architectures that a release links for, or nil for one that is too new to be listed.
// nvJitLink cannot be asked, and 12.9 may crash on one that it does not know.
func (r release) archs() []int {
	before100 := []int{50, 52, 53, 60, 61, 62, 70, 72, 75, 80, 86, 87, 89, 90}
	switch {
	case r.before(12, 7):
		return before100
	case r.before(12, 9):
		return append(before100, 100, 101, 120)
	case r.before(13, 0):
		return append(before100, 100, 101, 103, 120, 121)
	case r.before(13, 3):
		return []int{75, 80, 86, 87, 88, 89, 90, 100, 103, 110, 120, 121}
	}
	return nil
}

// retarget turns a link for a GPU that came after nvJitLink into one to the PTX of the last before it.
// If it does, unknown is the error for inputs that cannot be linked so.
func (j *linkJob) retarget() (unknown, err error) {
	linker := linkerRelease()
	known := linker.archs()
	at, found := slices.BinarySearch(known, j.to.number())
	if found || known == nil {
		return nil, nil
	}
	unknown = fmt.Errorf("%w: nvJitLink %v does not know %s", ErrUnsupportedArch, linker, j.opts.Arch)
	if at == 0 || j.to.suffix != "" {
		return nil, unknown
	}
	j.to = target{major: known[at-1] / 10, minor: known[at-1] % 10}
	j.opts.Arch, j.opts.Output = j.to.plain(), PTX
	return unknown, nil
}
