package blas_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/cudagen/cudagen/wrappers/blas"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/mem"
)

var (
	s                                      *cuda.Stream
	queryBuffer, vectorBuffer, scoreBuffer *mem.Buffer[float32]
)

func Example() {
	const m, n, k = 16, 100_000, 384
	queries := blas.NewMatrix(queryBuffer, m, k)
	vectors := blas.NewMatrix(vectorBuffer, n, k)
	scores := blas.NewMatrix(scoreBuffer, m, n)
	err := blas.Gemm(s, scores, queries, vectors.T(), blas.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(scores.Data.Download(context.Background(), s))
}

func ExampleGemm_float32Result() {
	var queries, vectors blas.Matrix[mem.Float16]
	var scores blas.Matrix[float32]
	err := blas.Gemm(s, scores, queries, vectors.T(), blas.Options{})
	if err != nil {
		log.Fatal(err)
	}
}

func Example_warmUp() {
	const maxBatch, n, k = 16, 100_000, 384
	vectors := blas.NewMatrix(vectorBuffer, n, k)
	warmUp := func(ctx context.Context) error {
		for m := 1; m <= maxBatch; m++ { // each number of queries that a request may have
			queries := blas.NewMatrix(queryBuffer, m, k)
			scores := blas.NewMatrix(scoreBuffer, m, n)
			if err := blas.Gemm(s, scores, queries, vectors.T(), blas.Options{}); err != nil {
				return err
			}
		}
		return s.Wait(ctx)
	}
	fmt.Println(warmUp(context.Background()))
}

func ExampleOptions() {
	var output, input, weights blas.Matrix[mem.Float16]
	var bias *mem.Buffer[mem.Float16]

	// One layer of a network, in one kernel.
	err := blas.Gemm(s, output, input, weights.T(), blas.Options{Bias: bias, Activation: blas.GELU})
	if err != nil {
		log.Fatal(err)
	}
}

func ExampleGemmBatched() {
	const count, m, n, k = 12, 128, 128, 64
	queries := blas.NewMatrix(queryBuffer, m, k).Batch(count)
	keys := blas.NewMatrix(vectorBuffer, n, k).Batch(count)
	scores := blas.NewMatrix(scoreBuffer, m, n).Batch(count)
	err := blas.GemmBatched(s, scores, queries, keys.T(), blas.Options{Alpha: blas.Times(0.125)})
	if err != nil {
		log.Fatal(err)
	}
}

func ExampleNewLU() {
	solve := func(ctx context.Context, x, a, b blas.Matrix[float64]) error {
		lu, err := blas.NewLU(ctx, s, a, blas.FactorOptions{})
		if err != nil {
			return err // blas.ErrSingular, perhaps
		}
		return errors.Join(lu.Solve(s, x, b), lu.Close())
	}
	var x, a, b blas.Matrix[float64]
	fmt.Println(solve(context.Background(), x, a, b))
}
