package jit

import (
	"slices"
	"strings"
)

var (
	// fileFlags make NVRTC write files, or read ones that suit only the user's own options.
	fileFlags = []string{"pch", "create-pch", "use-pch", "time", "fdevice-time-trace", "device-time-trace"}
	// optimiserFlags are those that a debug build repeats or contradicts.
	optimiserFlags = []string{"G", "device-debug", "lineinfo", "generate-line-info", "dopt", "Ofc", "Ofast-compile"}
)

// named matches the options whose names start with one of these.
func named(names ...string) func(flag string) bool {
	return func(flag string) bool {
		name, isOption := strings.CutPrefix(strings.TrimSpace(flag), "-")
		name = strings.TrimPrefix(name, "-")
		return isOption && slices.ContainsFunc(names, func(start string) bool { return strings.HasPrefix(name, start) })
	}
}

// withoutFlags drops the options that match, and a value that follows one as a flag of its own.
func withoutFlags(flags []string, matches func(flag string) bool) (kept []string) {
	dropping := false
	for _, flag := range flags {
		if strings.HasPrefix(strings.TrimSpace(flag), "-") {
			dropping = matches(flag)
		}
		if !dropping {
			kept = append(kept, flag)
		}
	}
	return kept
}

// withoutFiles returns r for a further compile, which must leave no trace.
func (r *request) withoutFiles() *request {
	quiet := *r
	quiet.flags = withoutFlags(r.flags, named(fileFlags...))
	return &quiet
}

// as returns r with PTX or a cubin as its output. The first flag is the architecture.
func (r *request) as(output Output) *request {
	other := *r
	other.output, other.flags = output, withoutFlags(r.flags, named("dlto", "dlink-time-opt"))
	from, to := "compute_", "sm_"
	if output == PTX {
		from, to = to, from
	}
	other.flags[0] = strings.Replace(other.flags[0], from, to, 1)
	return &other
}
