package kernels

import (
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/jit"
	"github.com/cudagen/cudagen/wrappers/kernel"
)

// A source is a text with the options that all its compiles share.
type source struct {
	text string
	opts jit.Options
}

// A build is the code to embed, and what it declares for each of its architectures.
type build struct {
	file   string
	fatbin kernel.Image
	ptx    cuda.Arch // empty if it has none
	archs  []cuda.Arch
	units  []*unit
}

func (s source) build(ctx context.Context, archs []cuda.Arch, log io.Writer) (*build, error) {
	fatbin, err := jit.CompileFatbin(ctx, s.text, archs, s.opts)
	if err != nil {
		return nil, err
	}
	if warnings := strings.TrimSpace(fatbin.Log); warnings != "" {
		fmt.Fprintln(log, warnings)
	}
	parts, err := fatbin.Parts()
	if err != nil {
		return nil, err
	}
	b := &build{file: s.opts.FileName, fatbin: fatbin}
	for _, arch := range archs { // the parts have lost the "f" of sm_100f
		if !slices.Contains(b.archs, arch) {
			b.archs = append(b.archs, arch)
		}
	}
	for _, part := range parts {
		if part.Format == kernel.PTX {
			b.ptx = part.Arch
		} else if len(archs) == 0 {
			b.archs = append(b.archs, part.Arch)
		}
	}
	b.units = make([]*unit, len(b.archs))
	errs := make([]error, len(b.archs))
	var wg sync.WaitGroup
	for i, arch := range b.archs {
		wg.Go(func() { b.units[i], errs[i] = s.describe(ctx, arch) })
	}
	wg.Wait()
	for _, err := range errs {
		if err != nil {
			return nil, err
		}
	}
	return b, nil
}

// describe returns the kernels and variables of the optimised code, with the types that a debug build gives them.
func (s source) describe(ctx context.Context, arch cuda.Arch) (*unit, error) {
	s.opts.Arch = arch
	opts := s.opts
	opts.Output = jit.PTX
	ptx, err := jit.Compile(ctx, s.text, opts)
	if err != nil {
		return nil, err
	}
	symbols := kernel.Part{Format: kernel.PTX, Code: ptx.Code}.Symbols() // what the optimiser has left
	u, err := s.debugBuild(ctx, "", symbols)
	if err != nil {
		return nil, err
	}
	return s.complete(ctx, u, symbols)
}

func (s source) debugBuild(ctx context.Context, probe string, symbols kernel.Symbols) (*unit, error) {
	s.opts.Debug = true
	cubin, err := jit.Compile(ctx, s.text+probe, s.opts)
	if err != nil {
		return nil, fmt.Errorf("the debug build, which gives the signatures: %w", err)
	}
	compiler, err := jit.Info()
	if err != nil {
		return nil, err
	}
	u, err := readUnit(cubin.Code, symbols, compiler.IncludeDirs)
	if err != nil {
		return nil, fmt.Errorf("%s: reading the debug build: %w", s.opts.FileName, err)
	}
	return u, nil
}

// plan decides the Go package, which must be the same for every architecture. given has the user's names, by symbol.
func (b *build) plan(given map[string]string) (*api, error) {
	var first *api
	for i, u := range b.units {
		a, err := newAPI(u, given)
		if err != nil {
			return nil, err
		}
		if first == nil {
			first = a
		} else if name := firstDifference(first, a); name != "" {
			return nil, fmt.Errorf("%s: %s is not the same for %s and %s; test __CUDA_ARCH__ only inside functions, or choose other architectures",
				b.file, name, b.archs[0], b.archs[i])
		}
	}
	if first == nil || len(first.Kernels) == 0 {
		return nil, errors.New(b.file + " has no kernels; it needs a __global__ function, or for a template an --instance such as scale<float>")
	}
	return first, nil
}

// firstDifference names a declaration that only one of the two has in that form.
func firstDifference(a, b *api) string {
	x, y := a.declarations(), b.declarations()
	for _, pair := range [][2][]declaration{{x, y}, {y, x}} {
		forms := map[string][]declaration{}
		for _, d := range pair[1] {
			forms[d.cName()] = append(forms[d.cName()], d)
		}
		for _, d := range pair[0] {
			if !slices.ContainsFunc(forms[d.cName()], func(other declaration) bool { return reflect.DeepEqual(d, other) }) {
				return d.cName()
			}
		}
	}
	return ""
}
