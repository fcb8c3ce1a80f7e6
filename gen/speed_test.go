package gen

import (
	"path/filepath"
	"testing"

	"github.com/cudagen/cudagen/internal/testenv"
)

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
