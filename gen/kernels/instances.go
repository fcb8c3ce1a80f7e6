package kernels

import (
	"cmp"
	"context"
	"fmt"
	"slices"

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

// wantedSymbols returns the symbols of a source's instances, each with what the user asked of it.
func (b *build) wantedSymbols(ctx context.Context, s source, requests []request) (map[string]request, error) {
	if len(s.instances) == 0 {
		return nil, nil
	}
	symbols, err := b.tools.instances(ctx, s, b.archs[0])
	if err != nil {
		return nil, err
	}
	wanted := map[string]request{}
	for _, r := range requests {
		symbol, ok := symbols[r.expression]
		if !ok || r.file != "" && r.file != s.file {
			continue
		}
		other := wanted[symbol]
		if r.goName != "" && other.goName != "" && r.goName != other.goName {
			return nil, fmt.Errorf("%v: it cannot be both %s and %s", r, other.goName, r.goName)
		}
		r.goName, r.file = cmp.Or(r.goName, other.goName), cmp.Or(r.file, other.file)
		wanted[symbol] = r
	}
	return wanted, nil
}
