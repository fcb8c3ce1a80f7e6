package jit

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/cudagen/cudagen/wrappers/internal/image"
)

// A recording finds the parameter types of the kernels in one compile. Each way is dearer than the one before, and is
// taken only for the kernels that are left: the mangled name, a probe after the source, and a debug build.
// The further compiles are thrown away with their logs and errors, so none can change or fail the user's.
type recording struct {
	compiler *compiler
	request  *request
	kernels  map[string]*image.Kernel // from PTX, by symbol
	found    map[string][]string
}

// signatures fails only if ctx ends, so that a result with some missing is never kept.
func (c *compiler) signatures(ctx context.Context, r *request, made product) (map[string][]string, error) {
	rec := recording{c, r.withoutFiles(), map[string]*image.Kernel{}, map[string][]string{}}
	for _, s := range (image.Part{Format: image.PTX, Code: rec.ptx(ctx, made)}).Symbols() {
		if s.Kernel == nil || s.Kernel.Damaged {
			continue
		}
		rec.kernels[s.Name] = s.Kernel
		if types, ok := image.MangledParams(s.Name); ok || len(s.Kernel.Params) == 0 {
			rec.note(s.Name, types)
		}
	}
	rec.probe(ctx, made.Names)
	rec.readDebugBuild(ctx)
	if err := ctx.Err(); err != nil || len(rec.found) == 0 {
		return nil, err
	}
	return rec.found, nil
}

// ptx returns the PTX of what was made. LTO-IR and a cubin from the cache come without.
func (rec *recording) ptx(ctx context.Context, made product) []byte {
	switch {
	case rec.request.output == PTX:
		return made.Code
	case len(made.ptx) > 0:
		return made.ptx
	}
	again, ran, _ := rec.compiler.runMended(ctx, rec.request.as(PTX)) // without it there are no signatures
	rec.request = ran
	return again.Code
}

// note keeps types, unless they contradict the code.
func (rec *recording) note(symbol string, types []string) {
	params := rec.kernels[symbol].Params
	if !slices.EqualFunc(types, params, func(name string, p image.Param) bool { return image.ParseType(name).Fits(p.Size) }) {
		return
	}
	refined := make([]string, len(types))
	for i, name := range types {
		refined[i] = image.Refine(name, params[i].Type)
	}
	rec.found[symbol] = refined
}

// left returns the symbols of the kernels whose types are not all known.
func (rec *recording) left() []string {
	isUnknown := func(name string) bool { return strings.Contains(name, image.UnknownType) }
	return slices.DeleteFunc(slices.Sorted(maps.Keys(rec.kernels)), func(symbol string) bool {
		types, ok := rec.found[symbol]
		return ok && !slices.ContainsFunc(types, isUnknown)
	})
}

func (rec *recording) readDebugBuild(ctx context.Context) {
	left := rec.left()
	if len(left) == 0 || ctx.Err() != nil {
		return
	}
	r := rec.request.as(Cubin)
	r.flags = append(withoutFlags(r.flags, named(optimiserFlags...)), "--device-debug")
	made, _, err := rec.compiler.runMended(ctx, r)
	if err != nil {
		return
	}
	data, err := image.Part{Format: image.Cubin, Code: made.Code}.DWARF()
	if err != nil {
		return
	}
	functions := image.DebugParams(data)
	for _, symbol := range left {
		if types, ok := functions[symbol]; ok {
			rec.note(symbol, types)
		}
	}
}
