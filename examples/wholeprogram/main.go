// Command wholeprogram launches a kernel from a .cu file that is a whole C++ program, with a main of its own.
package main

import (
	"context"
	"fmt"

	"github.com/cudagen/cudagen/examples/internal/demo"
	"github.com/cudagen/cudagen/examples/wholeprogram/matrix"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/kernel"
	"github.com/cudagen/cudagen/wrappers/mem"
)

const rows, columns = 50, 70

func main() {
	ctx := context.Background()
	gpu := demo.Must(cuda.Open(0))
	defer gpu.Close()
	s := demo.Must(gpu.NewStream())
	defer s.Close()
	mod := demo.Must(matrix.Load(gpu))
	defer mod.Close()

	numbers := make([]float32, rows*columns)
	for i := range numbers {
		numbers[i] = float32(i)
	}
	in := demo.Must(mem.Upload(s, numbers))
	defer in.Close()
	out := demo.Must(mem.Upload(s, make([]float32, len(numbers))))
	defer out.Close()

	tiles := kernel.Cover(columns, rows).Block(matrix.Tile, matrix.Tile)
	demo.Check(mod.TransposeFloat(s, tiles, in, out, rows, columns))

	for i, got := range demo.Must(out.Download(ctx, s)) {
		demo.Expect("an element", got, numbers[i%rows*columns+i/rows])
	}
	fmt.Printf("transposed %d by %d\n", rows, columns)
}
