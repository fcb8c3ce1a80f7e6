package main

/*
#cgo noescape do_nothing
#cgo nocallback do_nothing
static void do_nothing(void) {}
*/
import "C"

import (
	"errors"

	"github.com/cudagen/cudagen/wrappers/profile"
)

func init() { register(group{name: "profile", run: compareRanges}) }

// compareRanges holds a whole range against one empty cgo call. A quarter of that is under 10 ns where it takes up to 40.
func compareRanges(b *bench) error {
	if profile.Attached() {
		return errors.New("a profiler is attached")
	}
	crossing := func(n int) error {
		for range n {
			C.do_nothing()
		}
		return nil
	}
	label := profile.Label{Text: "step", Domain: "solver", Category: "compute", Color: 0x76b900}
	var failures []error
	for _, r := range []row{
		{name: "range with no profiler", ours: func(n int) error {
			for range n {
				profile.Begin("step").End()
			}
			return nil
		}},
		{name: "labelled range with no profiler", ours: func(n int) error {
			for range n {
				label.Begin().End()
			}
			return nil
		}},
		{name: "nested range with no profiler", ours: func(n int) (err error) {
			for ; n > 0 && err == nil; n-- {
				err = label.Do(func() error { return nil })
			}
			return err
		}},
	} {
		r.baseline, r.target, r.n = []loop{crossing}, target{atMost: 0.25, noAllocs: true}, 20_000
		failures = append(failures, b.compare(r))
	}
	return errors.Join(failures...)
}
