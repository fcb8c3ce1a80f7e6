package kernels

import (
	"context"
	"fmt"
	"slices"

	"github.com/cudagen/cudagen/wrappers/jit"
	"github.com/cudagen/cudagen/wrappers/kernel"
)

// An outline is what the optimised code of a task defines for the package.
type outline struct {
	task
	ptx     kernel.Image
	symbols kernel.Symbols
	wanted  map[string]request // by symbol
}

func (o outline) hasKernels() bool { return len(o.symbols.Kernels) > 0 }

// outlineAll returns the outlines by source, and then by architecture.
func (b *build) outlineAll(ctx context.Context, instances []request) ([][]outline, error) {
	wanted, err := inParallel(ctx, b.sources, func(ctx context.Context, s source) (map[string]request, error) {
		return b.wantedSymbols(ctx, s, instances)
	})
	if err != nil {
		return nil, err
	}
	outlines, err := inParallel(ctx, b.tasks(b.sources), func(ctx context.Context, t task) (outline, error) {
		ptx, err := b.compile(ctx, t, jit.PTX)
		b.warn(ptx.Log)
		o := outline{t, ptx, symbolsOf(ptx), wanted[t.index]}
		o.symbols.Variables = slices.DeleteFunc(o.symbols.Variables, func(link string) bool { return b.isOnlyDeclared(t.source, link) })
		return o, err
	})
	return slices.Collect(slices.Chunk(outlines, len(b.archs))), err
}

// describe returns the kernels and variables of an outline, with the types that a debug build gives them.
func (b *build) describe(ctx context.Context, o outline) (*unit, error) {
	t, symbols := o.task, o.symbols
	if !o.hasKernels() && (len(symbols.Variables) == 0 || !t.relocatable) {
		return new(unit), nil
	}
	var debug kernel.Image
	u, err := complete(ctx, func(probe string) (*unit, error) {
		cubin, err := b.tools.compile(ctx, t.source, job{arch: t.arch, debug: true, probe: probe})
		if err != nil {
			return nil, fmt.Errorf("the debug build, which gives the signatures: %w", err)
		}
		debug = cubin
		u, err := readUnit(cubin.Code, symbols, func(link, path string) bool {
			_, asked := o.wanted[link]
			_, isKernel := symbols.Kernels[link]
			return !asked && (isCCCLs(link, path) || !isKernel && isUnder(path, b.headerDirs))
		})
		if err != nil {
			return nil, fmt.Errorf("%s: reading the debug build: %w", t.file, err)
		}
		return u, nil
	})
	if err != nil {
		return nil, err
	}
	signatures, err := b.tools.signatures(o.ptx, debug)
	for _, s := range slices.Concat(u.kernels, u.variables) {
		s.source, s.signature = t.file, signatures[s.link]
		r, wanted := o.wanted[s.link]
		s.goName, s.wanted, s.ofItsFile = r.goName, wanted, r.file != ""
		s.path = realPath(s.path)
		s.exported = slices.Contains(symbols.Exported, s.link)
	}
	return u, err
}
