// Package kernels turns a .cu file into a Go package with a typed function for each kernel.
//
//	changes, err := kernels.Generate(ctx, kernels.Options{File: "nbody.cu", Package: "sim", Out: "sim"})
//
// It needs NVRTC and nvFatbin. The signatures come from the DWARF of a debug build, which is then thrown away.
// Unlike the rest of gen, it imports the wrappers, so nothing that go generate needs may import it.
package kernels

import (
	"context"
	"errors"
	"fmt"
	"go/token"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/cudagen/cudagen/gen"
	"github.com/cudagen/cudagen/gen/textfile"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/jit"
)

const codeFile, imageFile = "kernels_gen.go", "fatbin_gen.go"

// Options are the argument and the flags of "cudagen kernels".
type Options struct {
	File        string      // the source
	Package     string      // the Go package's name
	Out         string      // its folder
	Archs       []cuda.Arch // as for jit.CompileFatbin
	Instances   []string    // C++ expressions such as "scale<float>", each with an optional "GoName=" in front
	IncludeDirs []string
	Defines     []string  // NAME or NAME=VALUE
	Flags       []string  // for NVRTC, as they are
	Check       bool      // write nothing
	Log         io.Writer // for warnings and notices; nil drops them
}

// Generate writes the package, and returns what differed. If it fails, no file has changed.
func Generate(ctx context.Context, opts Options) ([]gen.Change, error) {
	if opts.Log == nil {
		opts.Log = io.Discard
	}
	if !token.IsIdentifier(opts.Package) || opts.Package == "_" {
		return nil, fmt.Errorf("%q is not a Go package's name", opts.Package)
	}
	if err := checkNeighbours(opts.Out, opts.Package); err != nil {
		return nil, err
	}
	instances, err := parseInstances(opts.Instances)
	if err != nil {
		return nil, err
	}
	text, err := readSource(opts.File)
	if err != nil {
		return nil, err
	}
	b, err := source{text + anchor, opts.forCompiler(instances)}.build(ctx, opts.Archs, opts.Log)
	if err != nil {
		return nil, err
	}
	given, err := givenNames(instances, b.fatbin.Names)
	if err != nil {
		return nil, err
	}
	api, err := b.plan(given)
	if err != nil {
		return nil, err
	}
	for _, notice := range append(api.notices, unusedTemplates(opts.File, text, b.units[0])...) {
		fmt.Fprintln(opts.Log, notice)
	}
	code, image, err := b.emit(opts.Package, api)
	if err != nil {
		return nil, err
	}
	return gen.WriteFiles(map[string][]byte{
		filepath.Join(opts.Out, codeFile):  code,
		filepath.Join(opts.Out, imageFile): image,
	}, opts.Check)
}

// anchor gives the source a definition with external linkage. Without one, NVRTC names an anonymous namespace
// differently in each compile.
const anchor = "\n__device__ void cudagen_anchor() {}\n"

func (o *Options) forCompiler(instances []instance) jit.Options {
	c := jit.Options{FileName: o.File, IncludeDirs: o.IncludeDirs, Flags: o.Flags, Defines: map[string]string{}}
	for _, define := range o.Defines {
		name, value, ok := strings.Cut(define, "=")
		if !ok {
			value = "1"
		}
		c.Defines[name] = value
	}
	for _, in := range instances {
		c.Names = append(c.Names, in.expression)
	}
	return c
}

func readSource(path string) (string, error) {
	switch info, err := os.Stat(path); {
	case err != nil:
		return "", fmt.Errorf("cannot read %s: %w", path, errors.Unwrap(err))
	case !info.Mode().IsRegular():
		return "", fmt.Errorf("cannot read %s: it is not a plain file", path)
	case info.Size() > jit.MaxSourceBytes:
		return "", fmt.Errorf("%s has %d bytes, and the limit is %d", path, info.Size(), jit.MaxSourceBytes)
	}
	text, err := os.ReadFile(path)
	return string(textfile.Clean(text)), err
}
