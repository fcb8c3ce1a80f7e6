package conformance

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"testing"

	"github.com/cudagen/cudagen/gen"
	"github.com/cudagen/cudagen/internal/testing/testenv"
)

const fooHeader = `typedef void (*fooHook)(int n, void *data);
void fooRun(fooHook hook, void *data, int n);
`

// fooModule makes a module of that path in dir, with a package foo that has a callback and its own copy of the runtime.
func fooModule(t *testing.T, dir, path string) {
	t.Helper()
	write(t, filepath.Join(dir, "go.mod"), "module "+path+"\n\ngo 1.25.0\n")
	write(t, filepath.Join(dir, "foo.h"), fooHeader)
	overlay := write(t, filepath.Join(dir, "foo.yaml"),
		"version: 1\npackage: foo\nheaders: [foo.h]\nlibrary: {linux: [libfoo.so]}\nnames: {strip: [foo]}\n")
	_, err := gen.Generate(gen.Options{Spec: overlay, Toolkits: []string{dir}, Out: dir})
	must(t, err)
}

func TestTwoModulesWithOnePackageNameLinkAndCallBack(t *testing.T) {
	testenv.Slow(t)
	testenv.SkipIfEmulated(t)
	t.Parallel()
	dir := t.TempDir()
	fooModule(t, filepath.Join(dir, "a"), "example/a")
	fooModule(t, filepath.Join(dir, "b"), "example/b")
	write(t, filepath.Join(dir, "go.mod"), `module example

go 1.25.0

require (
	example/a v0.0.0
	example/b v0.0.0
)

replace example/a => ./a
replace example/b => ./b
`)
	write(t, filepath.Join(dir, "main.go"), `package main

import (
	"fmt"

	a "example/a/foo"
	b "example/b/foo"
)

func main() {
	inner, innerData := b.NewHook(func(n int32) { fmt.Println("b", n) })
	outer, outerData := a.NewHook(func(n int32) { fmt.Println("a", n, b.Run(inner, innerData, n+1)) })
	fmt.Println(a.Run(outer, outerData, 7))
}
`)
	library := filepath.Join(dir, "libfoo.so")
	source := write(t, filepath.Join(t.TempDir(), "foo.c"),
		fooHeader+"void fooRun(fooHook hook, void *data, int n) { hook(n, data); }\n")
	testenv.CC(t, "-shared", "-fPIC", "-o", library, source)
	got := goTool(t, dir, []string{"CGO_ENABLED=1", "CUDAGEN_FOO_LIBRARY=" + library}, "run", ".")
	if want := "b 8\na 7 <nil>\n<nil>\n"; got != want {
		t.Errorf("got:\n%swant:\n%s", got, want)
	}
}

// Tests generate the same packages in many folders, and each removes its own while the others run.
func TestVetNeedsNoOtherTestsFolder(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	path := "example/m" + rand.Text() // which the build cache has not seen
	first, second, env := t.TempDir(), t.TempDir(), []string{"CGO_ENABLED=1"}
	fooModule(t, first, path)
	fooModule(t, second, path)
	goTool(t, first, env, "build", "./...")
	must(t, os.RemoveAll(first))
	goTool(t, second, env, "vet", "./...")
}
