// Command severalfiles launches the kernels of three .cu files from one generated package.
package main

import (
	"context"
	"fmt"

	"github.com/cudagen/cudagen/examples/internal/demo"
	"github.com/cudagen/cudagen/examples/severalfiles/grades"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/kernel"
	"github.com/cudagen/cudagen/wrappers/mem"
)

const n, pointsPerGrade = 10_000, 40

func main() {
	ctx := context.Background()
	gpu := demo.Must(cuda.Open(0))
	defer gpu.Close()
	s := demo.Must(gpu.NewStream())
	defer s.Close()
	mod := demo.Must(grades.Load(gpu))
	defer mod.Close()

	class := make([]grades.Student, n)
	var want [grades.BinCount]uint32
	for i := range class {
		points := [3]uint16{uint16(i % 101), uint16(i % 97), uint16(i % 89)}
		class[i].Points = points
		want[min((points[0]+points[1]+points[2])/pointsPerGrade, grades.BinCount-1)]++
	}
	students := demo.Must(mem.Upload(s, class))
	defer students.Close()
	bins := demo.Must(mem.Upload(s, make([]uint32, grades.BinCount)))
	defer bins.Close()

	demo.Check(demo.Must(mod.PointsPerGrade()).Write(ctx, s, []uint16{pointsPerGrade}))
	demo.Check(mod.Mark(s, kernel.Cover(n), students, n))
	demo.Check(mod.Count(s, kernel.Cover(n), students, n, bins))

	got := [grades.BinCount]uint32(demo.Must(bins.Download(ctx, s)))
	demo.Expect("the students of each grade", got, want)
	fmt.Println(got)
}
