package gen

import (
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/cudagen/cudagen/gen/cparse"
	"github.com/cudagen/cudagen/gen/model"
	"github.com/cudagen/cudagen/gen/overlay"
	"github.com/cudagen/cudagen/gen/toolkit"
)

// maxParsers bounds memory: each parse of cuda.h holds some 30 MB.
const maxParsers = 4

// A reading is one library's headers in one toolkit.
type reading struct {
	lib     *library
	toolkit *toolkit.Toolkit
	input   cparse.Input
	result  *model.Library
	err     error
}

// addToolkits reads the installations, oldest first, into the libraries' records.
func addToolkits(libraries []*library, dirs []string, log io.Writer) error {
	var toolkits []*toolkit.Toolkit
	for _, dir := range dirs {
		t, err := toolkit.Open(dir)
		if err != nil {
			return err
		}
		toolkits = append(toolkits, t)
	}
	slices.SortStableFunc(toolkits, func(a, b *toolkit.Toolkit) int { return a.Version.Compare(b.Version) })
	var readings []*reading
	for _, t := range toolkits {
		found, err := locate(libraries, t, log)
		if err != nil {
			return err
		}
		readings = append(readings, found...)
	}
	var wg sync.WaitGroup
	slots := make(chan struct{}, min(runtime.GOMAXPROCS(0), maxParsers))
	for _, r := range readings {
		slots <- struct{}{}
		wg.Go(func() {
			r.result, r.err = cparse.Parse(r.input)
			<-slots
		})
	}
	wg.Wait()
	for _, r := range readings {
		if r.err != nil {
			return r.err
		}
		known := r.lib.record.Toolkits
		if r.toolkit.Version.IsZero() && len(known) > 0 && !known[0].Version.IsZero() {
			return fmt.Errorf("toolkit %s: nothing in it tells its version; give it as VERSION=DIR, such as 13.0=%[1]s", r.toolkit.Root)
		}
		r.lib.record.Add(r.toolkit.Version, r.result)
		r.lib.changed = true
	}
	return nil
}

// locate finds each library's headers in t. It is an error that t has none of them.
func locate(libraries []*library, t *toolkit.Toolkit, log io.Writer) ([]*reading, error) {
	var (
		readings      []*reading
		found, absent []string
	)
	for _, lib := range libraries {
		o := lib.overlay
		extra := overlay.Values(o.Include)
		in := cparse.Input{Files: overlay.Values(o.Files), Include: t.Folders(extra), Defines: overlay.Values(o.Defines)}
		for i, h := range o.Headers {
			if path, ok := t.Find(h.Value, extra); ok {
				in.Headers = append(in.Headers, path)
				continue
			}
			if absent = append(absent, h.Value); i == 0 {
				break
			}
		}
		if len(in.Headers) > 0 {
			readings, found = append(readings, &reading{lib: lib, toolkit: t, input: in}), append(found, o.Package.Value)
		}
	}
	if len(readings) == 0 {
		return nil, libraries[0].overlay.Headers[0].Pos.Errorf("toolkit %s has no %s; looked in %s",
			t.Root, strings.Join(absent, " or "), strings.Join(t.Include, ", "))
	}
	name := t.Root
	if !t.Version.IsZero() {
		name = t.Version.String() + " at " + name
	}
	fmt.Fprintf(log, "toolkit %s: reading %s", name, strings.Join(found, ", "))
	if len(absent) > 0 {
		fmt.Fprintf(log, "; skipping %s, which it lacks", strings.Join(absent, ", "))
	}
	fmt.Fprintln(log)
	return readings, nil
}
