package jit

import (
	"slices"
	"strings"
)

// flagFacts is what NVRTC's options mean for the cache.
type flagFacts struct {
	includeDirs []string
	preIncludes []string
	defines     []string // NAME or NAME=VALUE
	// recordsFolder is set when the output may hold the working folder's name.
	recordsFolder bool
	// opaque is set when an option reads or writes files that the cache cannot follow.
	opaque bool
}

var (
	opaqueFlags = []string{
		"pch", "create-pch", "use-pch", "time", "fdevice-time-trace", "device-time-trace", "Xcudafe", "options-file", "optf",
		"apply-controls", "no-source-include",
	}
	debugFlags = []string{"G", "device-debug", "lineinfo", "generate-line-info"}
)

func readFlags(flags []string) (f flagFacts) {
	for i := 0; i < len(flags); i++ {
		flag := strings.TrimLeft(strings.TrimSpace(flags[i]), "-")
		// take adds the value of an option with one of these names. It follows "=", a space or nothing, or is the next flag.
		take := func(list *[]string, names ...string) bool {
			for _, name := range names {
				value, ok := strings.CutPrefix(flag, name)
				if !ok {
					continue
				}
				if value == "" && i+1 < len(flags) {
					i++
					value = "=" + flags[i]
				}
				*list = append(*list, strings.TrimPrefix(strings.TrimLeft(value, " \t"), "="))
				return true
			}
			return false
		}
		switch {
		case take(&f.includeDirs, "include-path", "I"):
		case take(&f.preIncludes, "pre-include", "preinclude", "include"):
		case take(&f.defines, "define-macro", "D"):
		case slices.Contains(debugFlags, flag):
			f.recordsFolder = true
		case strings.Contains(flag, "options-file"), strings.Contains(flag, "apply-controls"), strings.HasPrefix(flag, "@"),
			slices.ContainsFunc(opaqueFlags, func(name string) bool { return strings.HasPrefix(flag, name) }):
			f.opaque = true
		}
	}
	return f
}
