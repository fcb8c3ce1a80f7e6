// Command tutorial is the code of docs/tutorial.md: a sum, a matrix product and a kernel of its own.
// It imports nothing from the other examples, so that it can be copied into any module.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"slices"

	"github.com/cudagen/cudagen/wrappers/algo"
	"github.com/cudagen/cudagen/wrappers/blas"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/jit"
	"github.com/cudagen/cudagen/wrappers/kernel"
	"github.com/cudagen/cudagen/wrappers/mem"
)

func main() {
	err := run(context.Background())
	if errors.Is(err, blas.ErrNoLibrary) {
		fmt.Println(err)
		os.Exit(77)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	gpu, err := cuda.Open(0)
	if err != nil {
		return err
	}
	defer gpu.Close()
	s, err := gpu.NewStream()
	if err != nil {
		return err
	}
	defer s.Close()
	prices, err := mem.Upload(s, []float32{12, 3.5, 8})
	if err != nil {
		return err
	}
	defer prices.Close()

	total, err := algo.Sum(ctx, s, prices)
	if err != nil {
		return err
	}
	if err := show("total", []float32{total}, 23.5); err != nil {
		return err
	}

	count, err := countAbove(ctx, s, prices, 5)
	if err != nil {
		return err
	}
	if err := show("prices above 5", []int64{count}, 2); err != nil {
		return err
	}

	bills, err := priceOrders(ctx, s, prices)
	if err != nil {
		return err
	}
	if err := show("bills", bills, 19, 44); err != nil {
		return err
	}

	sale, err := discountPrices(ctx, s, prices)
	if err != nil {
		return err
	}
	return show("sale prices", sale, 9, 3, 6)
}

// countAbove returns how many prices are above a limit.
func countAbove(ctx context.Context, s *cuda.Stream, prices *mem.Buffer[float32], limit float32) (int64, error) {
	above := algo.Map[int64](prices, "x > limit", algo.With("limit", limit))
	return algo.Sum(ctx, s, above)
}

// priceOrders returns what each of two orders costs.
func priceOrders(ctx context.Context, s *cuda.Stream, prices *mem.Buffer[float32]) ([]float32, error) {
	quantities, err := mem.Upload(s, []float32{
		1, 2, 0, // the first order
		3, 0, 1, // the second
	})
	if err != nil {
		return nil, err
	}
	defer quantities.Close()
	bills, err := mem.Alloc[float32](s.Context(), 2)
	if err != nil {
		return nil, err
	}
	defer bills.Close()

	a := blas.NewMatrix(quantities, 2, 3)
	b := blas.NewMatrix(prices, 3, 1)
	c := blas.NewMatrix(bills, 2, 1)
	if err := blas.Gemm(s, c, a, b, blas.Options{}); err != nil { // c = a × b
		return nil, err
	}
	return bills.Download(ctx, s) // [19 44]
}

const source = `
extern "C" __global__ void discount(float *prices, int n, float factor, float least) {
	int i = blockIdx.x * blockDim.x + threadIdx.x;
	if (i < n) {
		prices[i] = fmaxf(prices[i] * factor, least);
	}
}`

// discountPrices takes a quarter off each price, down to no less than 3, and returns the new prices.
func discountPrices(ctx context.Context, s *cuda.Stream, prices *mem.Buffer[float32]) ([]float32, error) {
	gpu := s.Context()
	image, err := jit.Compile(ctx, source, jit.Options{Arch: gpu.Device().Arch()})
	if err != nil {
		return nil, err
	}
	module, err := kernel.Load(gpu, image)
	if err != nil {
		return nil, err
	}
	defer module.Close()
	discount, err := module.Kernel("discount")
	if err != nil {
		return nil, err
	}

	n := prices.Len()
	if err := discount.Cover(n).Launch(s, prices, n, 0.75, 3.0); err != nil {
		return nil, err
	}
	return prices.Download(ctx, s) // [9 3 6]
}

// show prints a result, or returns an error if it is wrong. A float32 holds all the numbers here exactly.
func show[T comparable](what string, got []T, want ...T) error {
	if !slices.Equal(got, want) {
		return fmt.Errorf("%s: got %v, want %v", what, got, want)
	}
	fmt.Printf("%s: %v\n", what, got)
	return nil
}
