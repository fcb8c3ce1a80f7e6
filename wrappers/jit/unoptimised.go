package jit

import (
	"slices"
	"strings"
)

// From 12.4, a compile with no optimisation turns one of NVRTC's passes off for the whole process. Later compiles then
// copy struct parameters to local memory, and the same source gives other code. Each thread can set that switch only
// once, so a thread that has first set it to what it is does no harm.
//
// The switch has no public name. An NVRTC that does not know it refuses it, which changes nothing.
var keepPass = []string{"-Xnvvm=-Xopt", "-Xnvvm=-lsa-opt=1"}

// guardOptimiser must run before a compile with flags, on the same thread.
func (c *compiler) guardOptimiser(flags []string) {
	if slices.ContainsFunc(flags, named("G", "device-debug", "Ofc", "Ofast-compile")) {
		// The pass belongs to the optimiser for GPUs before sm_100.
		oldest := "--gpu-architecture=" + strings.Replace(string(c.archs[0]), "sm_", "compute_", 1)
		_, _ = compileNothing(slices.Concat(c.quietFlags(), []string{oldest}, keepPass)...)
	}
}
