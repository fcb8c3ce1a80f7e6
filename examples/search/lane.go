package main

import (
	"context"
	"errors"

	"github.com/cudagen/cudagen/examples/internal/demo"
	"github.com/cudagen/cudagen/wrappers/algo"
	"github.com/cudagen/cudagen/wrappers/blas"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/mem"
)

// A hit is a vector that a query has found. Its score is their dot product.
type hit struct {
	ID    int32   `json:"id"`
	Score float32 `json:"score"`
}

// A lane is a stream and the memory for one batch at a time.
type lane struct {
	s       *cuda.Stream
	vectors blas.Matrix[mem.Float16] // the index's
	first   int32                    // the ID of the first of those

	queries   blas.Matrix[mem.Float16]
	scores    blas.Matrix[float32] // in float16, close ones would be equal
	best      *mem.Buffer[float32]
	positions *mem.Buffer[int32]
	hits      *mem.Buffer[hit]
}

// search returns the best hits of each query, one query after another.
func (l *lane) search(ctx context.Context, queries []mem.Float16) ([]hit, error) {
	if err := l.queries.Data.Write(ctx, l.s, padded(queries)); err != nil {
		return nil, err
	}
	if err := l.queue(); err != nil {
		return nil, err
	}
	return l.hits.Download(ctx, l.s)
}

// queue queues the search for l.queries, into l.hits.
func (l *lane) queue() error {
	if err := blas.Gemm(l.s, l.scores, l.queries, l.vectors.T(), blas.Options{}); err != nil {
		return err
	}
	if err := algo.TopK(l.s, l.best, l.positions, l.scores.Data, algo.Largest().PerRow(l.vectors.Rows)); err != nil {
		return err
	}
	hits := algo.Map[hit](l.best, "{first + at, x}", algo.With("first", l.first), algo.Zip("at", l.positions))
	return algo.Copy(l.s, l.hits, hits)
}

// padded fills a batch up with zeros. Another shape might make cuBLAS load a kernel, which stalls every request.
func padded(queries []mem.Float16) []mem.Float16 {
	full := make([]mem.Float16, batch*dimensions)
	copy(full, queries)
	return full
}

func newLane(gpu *cuda.Context, vectors blas.Matrix[mem.Float16], first int) *lane {
	return &lane{
		s:         demo.Must(gpu.NewStream()),
		vectors:   vectors,
		first:     int32(first),
		queries:   blas.NewMatrix(demo.Must(mem.Alloc[mem.Float16](gpu, batch*dimensions)), batch, dimensions),
		scores:    blas.NewMatrix(demo.Must(mem.Alloc[float32](gpu, batch*vectors.Rows)), batch, vectors.Rows),
		best:      demo.Must(mem.Alloc[float32](gpu, batch*top)),
		positions: demo.Must(mem.Alloc[int32](gpu, batch*top)),
		hits:      demo.Must(mem.Alloc[hit](gpu, batch*top)),
	}
}

func (l *lane) close() {
	demo.Check(errors.Join(l.queries.Data.Close(), l.scores.Data.Close(), l.best.Close(), l.positions.Close()))
	demo.Check(errors.Join(l.hits.Close(), l.s.Close()))
}
