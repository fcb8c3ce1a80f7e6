// Package gen is the pipeline from headers to source, and the only code that writes files.
//
//	result, err := gen.Generate(gen.Options{Toolkits: []string{"/usr/local/cuda"}, Out: "internal/cuda"})
//	for _, change := range result.Changes {
//		fmt.Println(change)
//	}
package gen

import (
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/cudagen/cudagen/gen/emit"
	"github.com/cudagen/cudagen/gen/overlay"
	"github.com/cudagen/cudagen/gen/plan"
)

// Options are the flags of "cudagen generate".
type Options struct {
	Spec     string    // an overlay or a folder of them; by default ./spec, else the built-in copy
	Toolkits []string  // installations whose headers are added to the record
	Fresh    bool      // ignore the record
	Out      string    // write only raw bindings, to Out/<package>
	Check    bool      // write nothing
	Log      io.Writer // for notices; nil drops them
}

// Result lists the files that a run changed, or with Check would change.
type Result struct {
	Changes []Change
}

// Generate runs the pipeline. If it fails, no file has changed.
func Generate(opts Options) (*Result, error) {
	if opts.Log == nil {
		opts.Log = io.Discard
	}
	s, err := openSpec(opts.Spec)
	if err != nil {
		return nil, err
	}
	if s.dir == "" && opts.Out == "" {
		opts.Out = "bindings"
	}
	libraries, err := s.libraries(opts.Fresh)
	if err != nil {
		return nil, err
	}
	if err := addToolkits(libraries, opts.Toolkits, opts.Log); err != nil {
		return nil, err
	}
	out := newOutput()
	var planned []*plan.Package
	for _, lib := range libraries {
		if len(lib.record.Toolkits) == 0 {
			if len(opts.Toolkits) == 0 {
				return nil, fmt.Errorf("%s: there is no record at %s; give --toolkit to read the headers", lib.overlay.Package.Pos, lib.recordPath)
			}
			continue
		}
		pkg, err := planLibrary(lib, opts)
		if err != nil {
			return nil, err
		}
		if err := addBindings(out, s, lib, pkg, opts); err != nil {
			return nil, err
		}
		planned = append(planned, pkg)
	}
	changes, err := out.changes()
	if err == nil && !opts.Check {
		err = apply(changes)
	}
	if err != nil {
		return nil, err
	}
	for _, pkg := range planned {
		reportUnbound(opts.Log, pkg)
	}
	return &Result{changes}, nil
}

func planLibrary(lib *library, opts Options) (*plan.Package, error) {
	pkg, err := plan.Build(lib.overlay, lib.record)
	if err != nil {
		return nil, err
	}
	if !opts.Fresh {
		return pkg, overlay.Join(pkg.Stale)
	}
	for _, stale := range pkg.Stale {
		fmt.Fprintf(opts.Log, "%s: warning: %s\n", stale.Pos, stale.Message)
	}
	return pkg, nil
}

func addBindings(out *output, s *spec, lib *library, pkg *plan.Package, opts Options) error {
	dir, home := filepath.Join(s.root(), "bindings", pkg.Name), "tree"
	if opts.Out != "" {
		dir, home = filepath.Join(opts.Out, pkg.Name), fmt.Sprint(pkg.Toolkits)
	} else if lib.changed {
		out.addRecord(lib.recordPath, lib.record.Encode())
	}
	files, err := emit.Bindings(pkg, home)
	out.addFolder(dir, files)
	return err
}

// reportUnbound names what has no binding. Macros without a value are many and are only counted.
func reportUnbound(log io.Writer, pkg *plan.Package) {
	major := slices.DeleteFunc(slices.Clone(pkg.Unbound), func(u plan.Unbound) bool { return u.Minor })
	for _, u := range major {
		fmt.Fprintf(log, "%s: %s is not bound: %s\n", pkg.Name, u.CName, u.Reason)
	}
	fmt.Fprintf(log, "%s: %d functions, %d types, %d constants", pkg.Name, len(pkg.Procs), len(pkg.Defs), len(pkg.Consts))
	if len(pkg.Unbound) > 0 {
		fmt.Fprintf(log, "; %d not bound, with the reasons in doc_gen.go", len(pkg.Unbound))
	}
	fmt.Fprintln(log)
}
