package main

import (
	"errors"
	"testing"

	"github.com/cudagen/cudagen/examples/internal/demo"
	"github.com/cudagen/cudagen/examples/severalfiles/grades"
	"github.com/cudagen/cudagen/examples/wholeprogram/matrix"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/cudatest"
	"github.com/cudagen/cudagen/wrappers/kernel"
	"github.com/cudagen/cudagen/wrappers/mem"
)

// The fake runs no kernels, but finds them in the embedded code, and fails a test that leaves a module loaded.
func TestLinkedCodeAndNvccsLoad(t *testing.T) {
	cudatest.Each(t, func(t *testing.T, _ *cudatest.Driver) {
		gpu := demo.Must(cuda.Open(0))
		defer gpu.Close()
		s := demo.Must(gpu.NewStream())
		defer s.Close()
		mod, program := demo.Must(grades.Load(gpu)), demo.Must(matrix.Load(gpu))
		students, bins := demo.Must(mem.Upload(s, []grades.Student{{}})), demo.Must(mem.Upload(s, []uint32{0}))
		numbers := demo.Must(mem.Upload(s, []float32{1}))
		one := kernel.Grid(1).Block(1)
		if err := errors.Join(
			demo.Must(mod.PointsPerGrade()).Write(t.Context(), s, []uint16{1}),
			mod.Mark(s, one, students, 1), mod.Count(s, one, students, 1, bins), program.TransposeFloat(s, one, numbers, numbers, 1, 1),
			s.Wait(t.Context()), students.Close(), bins.Close(), numbers.Close(), program.Close(), mod.Close(),
		); err != nil {
			t.Fatal(err)
		}
		for _, err := range []error{mod.Mark(s, one, nil, 0), mod.Count(s, one, nil, 0, nil)} {
			if !errors.Is(err, cuda.ErrClosed) {
				t.Errorf("a launch after Close gives %v", err)
			}
		}
	})
}
