package jit

import (
	"context"
	"debug/dwarf"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/cudagen/cudagen/wrappers/internal/image"
	"github.com/cudagen/cudagen/wrappers/kernel"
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
	rec.readPTX(rec.ptx(ctx, made))
	rec.probe(ctx, made.Names)
	rec.readDebugBuild(ctx)
	if err := ctx.Err(); err != nil || len(rec.found) == 0 {
		return nil, err
	}
	return rec.found, nil
}

// Signatures returns the Signatures for code that another compiler made, such as nvcc. It needs the source's PTX, and
// its cubin with debug information (-G) for the kernels whose symbols have no types. It loads no library.
func Signatures(ptx, debug kernel.Image) (map[string][]string, error) {
	if ptx.Format() != kernel.PTX {
		return nil, fmt.Errorf("signatures: %w: the first image is not PTX", kernel.ErrBadImage)
	}
	data, err := kernel.Part{Format: debug.Format(), Code: debug.Code}.DWARF()
	if err != nil {
		return nil, fmt.Errorf("signatures: %w", err)
	}
	rec := recording{kernels: map[string]*image.Kernel{}, found: map[string][]string{}}
	rec.readPTX(ptx.Code)
	rec.readDWARF(data)
	return rec.found, nil
}

// readPTX lists the kernels, and notes what their symbols tell.
func (rec *recording) readPTX(code []byte) {
	for _, s := range (image.Part{Format: image.PTX, Code: code}).Symbols() {
		if s.Kernel == nil || s.Kernel.Damaged {
			continue
		}
		rec.kernels[s.Name] = s.Kernel
		if types, ok := image.MangledParams(s.Name); ok || len(s.Kernel.Params) == 0 {
			rec.note(s.Name, types)
		}
	}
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
	if len(rec.left()) == 0 || ctx.Err() != nil {
		return
	}
	r := rec.request.as(Cubin)
	r.flags = append(withoutFlags(r.flags, named(optimiserFlags...)), "--device-debug")
	for _, form := range r.harmlessForms() {
		made, _, err := rec.compiler.runMended(ctx, form)
		if err != nil {
			continue
		}
		data, err := image.Part{Format: image.Cubin, Code: made.Code}.DWARF()
		if err == nil && rec.readDWARF(data) {
			return
		}
	}
}

// readDWARF reports whether data describes every kernel that was left.
func (rec *recording) readDWARF(data *dwarf.Data) (whole bool) {
	functions, whole := image.DebugParams(data), true
	for _, symbol := range rec.left() {
		types, ok := functions[symbol]
		if ok {
			rec.note(symbol, types)
		}
		whole = whole && ok
	}
	return whole
}
