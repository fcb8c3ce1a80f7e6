// Package starter derives a first overlay from a C library's header.
//
//	text, err := starter.Overlay(starter.Options{
//		Header: "/usr/local/cuda/include/cublas_v2.h", Libraries: []string{"libcublas.so.13"}, Package: "cublas",
//	})
package starter

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/cudagen/cudagen/gen/cparse"
	"github.com/cudagen/cudagen/gen/model"
	"github.com/cudagen/cudagen/gen/overlay"
	"github.com/cudagen/cudagen/gen/plan"
	"github.com/cudagen/cudagen/gen/record"
	"github.com/cudagen/cudagen/gen/toolkit"
)

// Options are the arguments of "cudagen init".
type Options struct {
	Header    string   // a path, or a name in Include
	Libraries []string // file names or paths of the shared library
	Package   string
	Include   []string
	Defines   []string
}

// Overlay returns the text of an overlay that has been planned against the header without a mistake.
func Overlay(opts Options) ([]byte, error) {
	d := &draft{Options: opts}
	in, err := d.findHeader()
	if err != nil {
		return nil, err
	}
	if _, err := overlay.Parse(draftName, d.text()); err != nil { // the arguments, before they reach the C parser
		return nil, err
	}
	in.Files = []string{"*"}
	everything, err := cparse.Parse(in)
	if err != nil {
		return nil, err
	}
	prefix := commonPrefix(everything, filepath.Base(d.Header), d.Package)
	d.files = ownFiles(everything, filepath.Base(d.Header), prefix)
	in.Files = d.files
	lib, err := cparse.Parse(in)
	if err != nil {
		return nil, err
	}
	d.strip = prefixes(lib, prefix, filepath.Base(d.Header))
	pkg, err := d.plan(lib)
	if err != nil {
		return nil, err
	}
	d.status, d.ok = findStatus(pkg)
	d.handles = findHandles(pkg)
	if _, err := d.plan(lib); err != nil {
		return nil, err
	}
	return d.text(), nil
}

const draftName = "the new overlay"

// findHeader makes the folders absolute, with the header's own among them, and Header a name inside one.
func (d *draft) findHeader() (in cparse.Input, err error) {
	d.Include = slices.Clone(d.Include)
	for i, dir := range d.Include {
		if info, err := os.Stat(dir); err != nil || !info.IsDir() {
			return in, fmt.Errorf("-I %s: no such folder", dir)
		}
		if d.Include[i], err = filepath.Abs(dir); err != nil {
			return in, err
		}
	}
	path, ok := (&toolkit.Toolkit{Include: append([]string{"."}, d.Include...)}).Find(d.Header, nil)
	if !ok {
		return in, fmt.Errorf("%s: no such header; give its path, or its folder with -I", d.Header)
	}
	if path, err = filepath.Abs(path); err != nil {
		return in, err
	}
	// The header's folder comes first, so that generate takes this file and this toolkit's version.
	home := filepath.Dir(path)
	for _, dir := range d.Include {
		if strings.HasPrefix(path, dir+string(filepath.Separator)) && !slices.Contains(d.Include, home) {
			home = dir
		}
	}
	d.Include = slices.Insert(slices.DeleteFunc(d.Include, func(dir string) bool { return dir == home }), 0, home)
	name, err := filepath.Rel(home, path)
	d.Header = filepath.ToSlash(name)
	return cparse.Input{Headers: []string{path}, Include: d.Include, Defines: d.Defines}, err
}

func (d *draft) plan(lib *model.Library) (*plan.Package, error) {
	o, err := overlay.Parse(draftName, d.text())
	if err != nil {
		return nil, err
	}
	pkg, err := plan.Build(o, &record.Record{Toolkits: []record.Toolkit{{Library: lib}}})
	if err != nil {
		return nil, err
	}
	return pkg, overlay.Join(pkg.Stale)
}
