// Command cublas multiplies matrices in our buffers, on our stream, with cuBLAS bound by an overlay of its own.
// cublas.yaml is the overlay, the folder cublas is what it generates, and blas.go joins that to the wrappers.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/cudagen/cudagen/examples/cublas/cublas"
	"github.com/cudagen/cudagen/examples/internal/demo"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/mem"
)

const m, k, n = 300, 200, 100

// matrix holds small whole numbers, whose products add up exactly.
func matrix(size, period int) []float32 {
	data := make([]float32, size)
	for i := range data {
		data[i] = float32(i%period - period/2)
	}
	return data
}

func main() {
	if err := cublas.Load(); errors.Is(err, cublas.ErrLibraryNotFound) {
		fmt.Println(err)
		fmt.Println("this example needs cuBLAS 13")
		os.Exit(77)
	}
	gpu := demo.Must(cuda.Open(0))
	defer func() { demo.Check(gpu.Close()) }() // it also destroys the cuBLAS handle
	s := demo.Must(gpu.NewStream())
	defer s.Close()

	left, right := matrix(m*k, 13), matrix(k*n, 7)
	a, b, c := demo.Must(mem.Upload(s, left)), demo.Must(mem.Upload(s, right)), demo.Must(mem.Alloc[float32](gpu, m*n))
	defer a.Close()
	defer b.Close()
	defer c.Close()
	demo.Check(multiply(s, c, a, b, m, k, n))

	for i, got := range demo.Must(c.Download(context.Background(), s)) {
		var want float32
		for j := range k {
			want += left[i/n*k+j] * right[j*n+i%n]
		}
		demo.Expect("an element of the product", got, want)
	}
	fmt.Printf("%d×%d times %d×%d, by %s\n", m, k, k, n, demo.Must(cublas.LoadedPath()))
}
