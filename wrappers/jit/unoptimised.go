package jit

import (
	"regexp"
	"slices"
	"strings"
)

// From 12.4, a compile with no optimisation turns one of NVRTC's passes off for the whole process. Later compiles then
// copy struct parameters to local memory, and the same source gives other code. Each thread can set that switch only
// once, so a thread that has first set it to what it is does no harm.
//
// The switch has no public name. An NVRTC that does not know it refuses it, which changes nothing.
// The optimiser for sm_100 and later has a milder fault of the kind, and no such switch.
var keepPass = []string{"-Xnvvm=-Xopt", "-Xnvvm=-lsa-opt=1"}

// guardOptimiser must run before a compile with flags, on the same thread.
func (c *compiler) guardOptimiser(flags []string) {
	if slices.ContainsFunc(flags, named("G", "device-debug", "Ofc", "Ofast-compile")) {
		oldest := "--gpu-architecture=" + strings.Replace(string(c.archs[0]), "sm_", "compute_", 1)
		_, _ = compileNothing(slices.Concat(c.quietFlags(), []string{oldest}, keepPass)...)
	}
}

var newOptimiser = regexp.MustCompile(`sm_\d{3}\w*`)

// harmlessForms returns a debug build that is only read, first for an architecture for which guardOptimiser works.
// CUDA has a kernel's parameters be the same for all.
func (r *request) harmlessForms() []*request {
	if !newOptimiser.MatchString(r.flags[0]) {
		return []*request{r}
	}
	older := *r
	older.flags = slices.Concat([]string{newOptimiser.ReplaceAllString(r.flags[0], "sm_90")}, r.flags[1:])
	return []*request{&older, r}
}
