// Command bench holds cudagen against its speed targets. Each row runs interleaved with its baseline in this
// process. Without a GPU it runs the rows that need none, unless CUDAGEN_REQUIRE_GPU is 1.
//
// A file holds one group of rows, and registers it.
package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"slices"
)

// A group is a set of rows with one setup. run calls [bench.compare] for each.
type group struct {
	name     string
	needsGPU bool
	run      func(b *bench) error
}

var groups []group

func register(g group) { groups = append(groups, g) }

// A bench is what a group works with.
type bench struct {
	gpu    *gpu // nil without one
	rounds int
	done   []measured
}

func main() {
	pattern := regexp.MustCompile("")
	flag.TextVar(pattern, "run", pattern, "run only the groups whose name matches this `pattern`")
	rounds := flag.Int("rounds", 201, "samples of each side, for the rows that do not set their own")
	chart := flag.String("chart", "", "also draw the rows into this SVG `file`")
	firstCall := flag.String("first-call", "", "be the process in which the group algo-first-call times this `work`")
	flag.Parse()
	if flag.NArg() > 0 || *rounds < 1 {
		flag.Usage()
		os.Exit(2)
	}
	var err error
	if *firstCall != "" {
		err = serveFirstCall(*firstCall)
	} else {
		err = run(pattern, *rounds, *chart)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(pattern *regexp.Regexp, rounds int, chart string) (err error) {
	chosen := slices.DeleteFunc(groups, func(g group) bool { return !pattern.MatchString(g.name) })
	if len(chosen) == 0 {
		return fmt.Errorf("no group matches %q", pattern)
	}
	slices.SortFunc(chosen, func(a, b group) int { return cmp.Compare(a.name, b.name) })

	b := &bench{rounds: rounds}
	fmt.Printf("%s %s/%s, %d CPUs\n", runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.NumCPU())
	switch b.gpu, err = openGPU(); {
	case err == nil:
		defer func() { err = errors.Join(err, b.gpu.close()) }()
		fmt.Println(b.gpu.description)
	case os.Getenv("CUDAGEN_REQUIRE_GPU") == "1":
		return err
	default:
		fmt.Println("no GPU:", err)
	}

	printHeading()
	var failures []error
	for _, g := range chosen {
		if g.needsGPU && b.gpu == nil {
			fmt.Printf("%s: skipped, needs a GPU\n", g.name)
		} else if err := g.run(b); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", g.name, err))
		}
	}
	if chart != "" {
		failures = append(failures, os.WriteFile(chart, drawChart(b.done), 0o666))
	}
	return errors.Join(failures...)
}
