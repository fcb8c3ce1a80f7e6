package kernels

import (
	"fmt"
	"go/token"
	"regexp"
	"slices"
	"strings"
)

// An instance is a kernel or a variable that the user asked for by its C++ expression.
type instance struct{ goName, expression string }

func parseInstances(args []string) (list []instance, err error) {
	for _, arg := range args {
		in := instance{expression: strings.TrimSpace(arg)}
		if name, rest, ok := strings.Cut(in.expression, "="); ok && !strings.ContainsAny(name, "<(") {
			in = instance{strings.TrimSpace(name), strings.TrimSpace(rest)}
			if !token.IsIdentifier(in.goName) || !token.IsExported(in.goName) {
				return nil, fmt.Errorf("instance %q: %q is not an exported Go name", arg, in.goName)
			}
		}
		if in.expression == "" {
			return nil, fmt.Errorf("instance %q: it needs an expression such as scale<float>", arg)
		}
		list = append(list, in)
	}
	return list, nil
}

// givenNames returns the Go names that the user chose, by symbol.
func givenNames(instances []instance, symbols map[string]string) (map[string]string, error) {
	given := map[string]string{}
	for _, in := range instances {
		symbol := symbols[in.expression]
		if other := given[symbol]; other == "" {
			given[symbol] = in.goName
		} else if in.goName != "" && in.goName != other {
			return nil, fmt.Errorf("instance %s: it cannot be both %s and %s", in.expression, other, in.goName)
		}
	}
	return given, nil
}

var templateKernel = regexp.MustCompile(`(?m)^\s*template\s*<[^;{}]*?\b__global__\b[^;{}(]*?(?:__\w+__\s*\([^()]*\)[^;{}(]*?)*\b([A-Za-z]\w*)\s*\(`)

// unusedTemplates names the file's kernel templates that have no instance. The compiled code has no trace of them.
func unusedTemplates(file, text string, u *unit) (notices []string) {
	for _, m := range templateKernel.FindAllStringSubmatch(text, -1) {
		mangled := fmt.Sprint(len(m[1]), m[1], "I")
		if !slices.ContainsFunc(u.kernels, func(k *symbol) bool { return strings.Contains(k.link, mangled) }) {
			notices = append(notices, fmt.Sprintf("%s: the template %s is left out, since no --instance names it", file, m[1]))
		}
	}
	return slices.Compact(notices)
}
