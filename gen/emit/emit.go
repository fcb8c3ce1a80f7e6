// Package emit writes a plan as Go source. It decides nothing.
//
//	files, err := emit.Bindings(pkg)
//	for name, text := range files { ... }
package emit

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/dave/jennifer/jen"

	"github.com/cudagen/cudagen/gen/plan"
)

// Marker is the first line of every generated file. It is in two parts so that no tool takes this file for one.
const Marker = "// Code generated" + " by cudagen. DO NOT EDIT."

// Files maps file names to their text.
type Files map[string][]byte

// An emitter sorts one package's declarations into files.
type emitter struct {
	pkg      *plan.Package
	files    map[string]*jen.File
	hasFuncs map[string]bool
}

// Bindings returns the files of a raw package. They import only the standard library.
// home tells copies of one package apart in a program, whose C names must differ.
func Bindings(pkg *plan.Package, home string) (Files, error) {
	e := &emitter{pkg: pkg, files: map[string]*jen.File{}, hasFuncs: map[string]bool{}}
	for _, f := range pkg.Funcs {
		e.hasFuncs[f.File] = true
	}
	e.packageDoc()
	for _, d := range pkg.Defs {
		e.def(d)
	}
	for _, c := range pkg.Consts {
		if c.Enum == nil {
			e.section(c.Origin, "constants").Add(constDoc(c)).Const().Add(constSpec(c)).Line()
		}
	}
	e.status()
	e.procs()
	for _, f := range pkg.Funcs {
		e.function(f)
	}
	jobs := runtimeJobs(pkg, home)
	for name, f := range e.files {
		jobs[name] = renderer(f)
	}
	return renderAll(jobs)
}

// file returns the file with that stem. The fixed ending keeps a stem such as "windows" from acting as a build constraint.
func (e *emitter) file(stem string) *jen.File {
	name := stem + "_gen.go"
	if e.files[name] == nil {
		e.files[name] = newFile(e.pkg.Name)
	}
	return e.files[name]
}

func newFile(pkg string) *jen.File {
	f := jen.NewFile(pkg)
	f.HeaderComment(Marker)
	return f
}

// section returns the file of o's API section. One that holds only types is large, and is split by kind.
func (e *emitter) section(o plan.Origin, kind string) *jen.File {
	if e.hasFuncs[o.File] {
		return e.file(o.File)
	}
	return e.file(o.File + "_" + kind)
}

type job func() ([]byte, error)

func renderer(f *jen.File) job {
	return func() ([]byte, error) {
		var b bytes.Buffer
		err := f.Render(&b)
		return b.Bytes(), err
	}
}

func renderAll(jobs map[string]job) (Files, error) {
	names := slices.Sorted(maps.Keys(jobs))
	texts, errs := make([][]byte, len(names)), make([]error, len(names))
	var wg sync.WaitGroup
	for i, name := range names {
		wg.Go(func() {
			if texts[i], errs[i] = jobs[name](); errs[i] != nil {
				errs[i] = fmt.Errorf("generating %s: %.500s", name, errs[i].Error())
			}
		})
	}
	wg.Wait()
	files := Files{}
	for i, name := range names {
		files[name] = texts[i]
	}
	return files, errors.Join(errs...)
}
