// Command leastsquares fits a polynomial to points with package blas: two products, a Cholesky solve, and a norm.
package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"

	"github.com/cudagen/cudagen/examples/internal/demo"
	"github.com/cudagen/cudagen/wrappers/blas"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/mem"
)

const points, terms = 10_001, 4

var coefficients = [terms]float64{2, -3, 0.5, 7}

// sample returns a row of the powers of x for each point, and the polynomial's values there.
func sample() (powers, values []float64) {
	for i := range points {
		x, y := 2*float64(i)/(points-1)-1, 0.0
		for j, c := range coefficients {
			power := math.Pow(x, float64(j))
			powers = append(powers, power)
			y += c * power
		}
		values = append(values, y)
	}
	return powers, values
}

func check(err error) {
	if errors.Is(err, blas.ErrNoLibrary) {
		fmt.Println(err)
		os.Exit(77)
	}
	demo.Check(err)
}

func main() {
	ctx := context.Background()
	gpu := demo.Must(cuda.Open(0))
	defer func() { demo.Check(gpu.Close()) }() // it also frees the libraries' handles
	s := demo.Must(gpu.NewStream())
	defer s.Close()

	powers, values := sample()
	a := blas.NewMatrix(demo.Must(mem.Upload(s, powers)), points, terms)
	defer a.Data.Close()
	y := blas.NewVector(demo.Must(mem.Upload(s, values)))
	defer y.Data.Close()
	normal := blas.NewMatrix(demo.Must(mem.Alloc[float64](gpu, terms*terms)), terms, terms)
	defer normal.Data.Close()
	x := blas.NewVector(demo.Must(mem.Alloc[float64](gpu, terms)))
	defer x.Data.Close()

	// The best x solves aᵀ × a × x = aᵀ × y.
	check(blas.Gemm(s, normal, a.T(), a, blas.Options{}))
	check(blas.Gemv(s, x, a.T(), y, blas.Options{}))
	factors, err := blas.NewCholesky(ctx, s, normal, blas.FactorOptions{})
	check(err)
	defer factors.Close()
	column := blas.NewMatrix(x.Data, terms, 1)
	check(factors.Solve(s, column, column))

	// What the fit misses is y - a × x.
	check(blas.Gemv(s, y, a, x, blas.Options{Alpha: blas.Times(-1), Beta: blas.Times(1)}))
	residual := demo.Must(blas.Norm(ctx, s, y))

	fit := demo.Must(x.Data.Download(ctx, s))
	for i, got := range fit {
		demo.Expect("a coefficient is close", math.Abs(got-coefficients[i]) < 1e-9, true)
	}
	demo.Expect("the residual is small", residual < 1e-8, true)
	fmt.Printf("coefficients %.3f, residual %.1e\n", fit, residual)
}
