package gen

import (
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/cudagen/cudagen/internal/testing/bigheader"
	"github.com/cudagen/cudagen/internal/testing/testenv"
)

// timesCUDA returns the options for a header of n times the size of cuda.h.
func timesCUDA(t testing.TB, n int) Options {
	t.Helper()
	dir := t.TempDir()
	if err := bigheader.Write(dir, testenv.Include(t, "13.0"), n); err != nil {
		t.Fatal(err)
	}
	return Options{Spec: filepath.Join(testenv.Root(), "spec", "cuda.yaml"), Fresh: true, Toolkits: []string{dir}, Out: t.TempDir(), Check: true}
}

// It counts allocations, which no other load on the machine changes. bench/ has the time and the peak of memory.
func TestWorkGrowsWithTheHeader(t *testing.T) {
	testenv.Slow(t)
	measure := func(n int) (functions int, objects, bytes float64) {
		opts, log := timesCUDA(t, n), &strings.Builder{}
		opts.Log = log
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := Generate(opts)
		runtime.ReadMemStats(&after)
		if err != nil {
			t.Fatal(err)
		}
		functions, _ = strconv.Atoi(regexp.MustCompile(`cu: (\d+) functions`).FindStringSubmatch(log.String())[1])
		return functions, float64(after.Mallocs - before.Mallocs), float64(after.TotalAlloc - before.TotalAlloc)
	}
	_, objects, bytes := measure(1)
	functions, moreObjects, moreBytes := measure(10)
	if functions != 10*449 || moreObjects > 11*objects || moreBytes > 12*bytes {
		t.Errorf("ten times the header gives %d functions, in %.1f times the objects and %.1f times the bytes", functions, moreObjects/objects, moreBytes/bytes)
	}
}

// BenchmarkGenerate is for profiling. The ratios to the targets come from bench/.
func BenchmarkGenerate(b *testing.B) {
	var all []string
	for _, version := range testenv.Versions {
		all = append(all, testenv.Toolkit(b, version))
	}
	spec := filepath.Join(testenv.Root(), "spec")
	for name, opts := range map[string]Options{
		"one":    {Spec: filepath.Join(spec, "cuda.yaml"), Fresh: true, Toolkits: []string{testenv.Toolkit(b, "13.0")}},
		"ten":    {Spec: spec, Fresh: true, Toolkits: all},
		"large":  timesCUDA(b, 10),
		"record": {Spec: spec},
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			opts.Out, opts.Check = b.TempDir(), true
			for b.Loop() {
				if _, err := Generate(opts); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
