package kernels

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/cudagen/cudagen/wrappers/jit"
)

// placeInstances gives each instance to the sources that define its template.
func (b *build) placeInstances(ctx context.Context, requests []request) error {
	if len(b.sources) == 1 {
		for _, r := range requests {
			b.sources[0].instances = append(b.sources[0].instances, r.expression)
		}
		return nil
	}
	answers, err := askAround(ctx, b.sources, requests, b.definedInstances)
	if err != nil {
		return err
	}
	for i, r := range requests {
		for _, a := range answers[i] {
			b.sources[a.source].instances = append(b.sources[a.source].instances, r.expression)
		}
	}
	return nil
}

// definedInstances leaves out those whose template the source only declares.
func (b *build) definedInstances(ctx context.Context, s source, expressions []string) (map[string]string, error) {
	s.instances, s.relocatable = expressions, true
	symbols, err := b.tools.instances(ctx, s, b.archs[0])
	if err != nil {
		return nil, err
	}
	ptx, err := b.tools.compile(ctx, s, job{arch: b.archs[0], output: jit.PTX})
	defined, found := symbolsOf(ptx), map[string]string{}
	for expression, symbol := range symbols {
		if _, isKernel := defined.Kernels[symbol]; isKernel || slices.Contains(defined.Variables, symbol) {
			found[expression] = symbol
		}
	}
	return found, err
}

// wantedSymbols returns the symbols of a source's instances, each with the Go name that the user chose, or "".
func (b *build) wantedSymbols(ctx context.Context, s source, requests []request) (map[string]string, error) {
	if len(s.instances) == 0 {
		return nil, nil
	}
	symbols, err := b.tools.instances(ctx, s, b.archs[0])
	if err != nil {
		return nil, err
	}
	wanted := map[string]string{}
	for _, r := range requests {
		symbol, ok := symbols[r.expression]
		if !ok || r.file != "" && r.file != s.file {
			continue
		}
		if other := wanted[symbol]; other == "" {
			wanted[symbol] = r.goName
		} else if r.goName != "" && r.goName != other {
			return nil, fmt.Errorf("%v: it cannot be both %s and %s", r, other, r.goName)
		}
	}
	return wanted, nil
}

var (
	templateKernel = regexp.MustCompile(`(?m)^\s*(template\s*<[^;{}]*?)\b__global__\b[^;{}(]*?(?:__\w+__\s*\([^()]*\)[^;{}(]*?)*\b([A-Za-z]\w*)\s*\(`)
	templateHead   = regexp.MustCompile(`(?s)<.*>`)
	cComment       = regexp.MustCompile(`(?s)//[^\n]*|/\*.*?\*/`)
)

// unusedTemplates lists a source's kernel templates that have no instance among the kernels, as "scale<class T>".
// The compiled code has no trace of them.
func unusedTemplates(s source, kernels []*symbol) (list []string) {
	for _, m := range templateKernel.FindAllStringSubmatch(cComment.ReplaceAllString(s.text, " "), -1) {
		mangled := fmt.Sprint(len(m[2]), m[2], "I")
		name := m[2] + strings.Join(strings.Fields(templateHead.FindString(m[1])), " ")
		if !slices.Contains(list, name) && !slices.ContainsFunc(kernels, func(k *symbol) bool { return strings.Contains(k.link, mangled) }) {
			list = append(list, name)
		}
	}
	return list
}
