package kernels

import (
	"go/ast"
	"go/parser"
	"go/printer"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cudagen/cudagen/bindings/nvfatbin"
	"github.com/cudagen/cudagen/bindings/nvrtc"
	"github.com/cudagen/cudagen/internal/testenv"
	"github.com/cudagen/cudagen/wrappers/cuda"
)

func TestMain(m *testing.M) {
	testenv.UseCompiler()
	os.Exit(m.Run())
}

// A result is a run of Generate.
type result struct {
	code, log string
	err       error
}

// run generates from source, in a folder of its own, for one architecture unless opts has others.
func run(t *testing.T, source string, opts Options) (r result) {
	t.Helper()
	if nvrtc.Load() != nil || nvfatbin.Load() != nil {
		testenv.Missing(t, "NVRTC and nvFatbin; run make toolkits")
	}
	var log strings.Builder
	dir := t.TempDir()
	opts.File, opts.Package, opts.Out, opts.Log = filepath.Join(dir, "k.cu"), "k", filepath.Join(dir, "k"), &log
	if opts.Archs == nil {
		opts.Archs = []cuda.Arch{"sm_80"}
	}
	if err := os.WriteFile(opts.File, []byte(source), 0o666); err != nil {
		t.Fatal(err)
	}
	if _, r.err = Generate(t.Context(), opts); r.err == nil {
		code, err := os.ReadFile(filepath.Join(opts.Out, "kernels_gen.go"))
		if err != nil {
			t.Fatal(err)
		}
		r.code = string(code)
	} else if _, err := os.Stat(opts.Out); err == nil {
		t.Errorf("a run that failed made its folder")
	}
	r.log = log.String()
	return r
}

// file returns the generated code, parsed and without its comments.
func (r result) file(t *testing.T) (*token.FileSet, *ast.File) {
	t.Helper()
	if r.err != nil {
		t.Fatal(r.err)
	}
	fset := token.NewFileSet()
	file, err := parser.ParseFile(fset, "", r.code, parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	return fset, file
}

// outline returns the source's exported methods, types and constants, a line each, without what all methods share.
func (r result) outline(t *testing.T) (lines []string) {
	t.Helper()
	fset, file := r.file(t)
	shorten := strings.NewReplacer("stream *cuda.Stream, config kernel.Config", "…", "func (mod *Module) ", "", ") error", ")", "mem.", "")
	add := func(name *ast.Ident, n ast.Node) {
		if !name.IsExported() || slices.Contains([]string{"Module", "Kernels", "Load", "Close", "String"}, name.Name) {
			return
		}
		var b strings.Builder
		if err := printer.Fprint(&b, fset, n); err != nil {
			t.Fatal(err)
		}
		lines = append(lines, shorten.Replace(strings.Join(strings.Fields(b.String()), " ")))
	}
	for n := range ast.Preorder(file) {
		switch n := n.(type) {
		case *ast.FuncDecl:
			add(n.Name, &ast.FuncDecl{Recv: n.Recv, Name: n.Name, Type: n.Type})
		case *ast.TypeSpec:
			add(n.Name, n)
		case *ast.ValueSpec:
			add(n.Names[0], n)
		}
	}
	return lines
}

func wantPhrases(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("%q is not in:\n%s", phrase, text)
		}
	}
}
