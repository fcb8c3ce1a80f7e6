package jit

import (
	"errors"
	"regexp"

	"github.com/cudagen/cudagen/bindings/nvjitlink"
	"github.com/cudagen/cudagen/wrappers/kernel"
)

var (
	unresolvedVariable = regexp.MustCompile(`Unresolved extern variable '([^']+)'`)
	// sizedExternShared leaves out "extern __shared__ T name[]", which the launch supplies.
	sizedExternShared = regexp.MustCompile(`(?m)^\.extern \.shared .*(\w|\d\]);`)
)

// linkStrictly links to a cubin, and fails for a variable that nothing defines. Where all inputs are LTO-IR, the linker
// would only warn, and make one up that holds zeros.
//
// To read the warning is not enough: nvJitLink keeps what succeeds in the driver's cache, and does not warn again.
// So warnings are errors at first, and the link is repeated if they were all of another kind.
func (j *linkJob) linkStrictly() (kernel.Image, error) {
	if j.compiled.count > 0 {
		return runLinker(j.inputs, j.flags(), Cubin)
	}
	im, err := runLinker(j.inputs, append(j.flags(), "-Xptxas=--warning-as-error"), Cubin)
	refused := errors.Is(err, nvjitlink.ErrPtxCompile) && !undefinedComplaint.MatchString(im.Log)
	if refused && !unresolvedVariable.MatchString(im.Log) {
		im, err = runLinker(j.inputs, j.flags(), Cubin)
	}
	var missing []string
	for _, m := range unresolvedVariable.FindAllStringSubmatch(im.Log, -1) {
		missing = append(missing, m[1])
	}
	if len(missing) > 0 {
		return im, undefinedError(nvjitlink.ErrInternal, missing) // the status that a cubin would get
	}
	return im, err
}
