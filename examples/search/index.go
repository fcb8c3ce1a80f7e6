package main

import (
	"context"

	"github.com/cudagen/cudagen/examples/internal/demo"
	"github.com/cudagen/cudagen/wrappers/blas"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/mem"
)

const (
	vectorCount = 1_000_000
	dimensions  = 256
	batch       = 64 // the most queries in one request
	top         = 10
	laneCount   = 2 // one batch fills the GPU, and the next is queued meanwhile
)

// An index is some or all of the vectors, on one GPU.
//
// A lane belongs to whoever has taken it from free. A request that gives up returns its lane at once, while its work
// goes on, and the next waits for that before it queues its own. So the GPU never has more than a batch for each
// lane, however many requests are abandoned.
type index struct {
	vectors *mem.Buffer[mem.Float16]
	free    chan *lane
}

// newIndex loads the vectors from lo up to hi.
func newIndex(ctx context.Context, gpu *cuda.Context, lo, hi, lanes int) *index {
	x := &index{vectors: demo.Must(mem.Alloc[mem.Float16](gpu, (hi-lo)*dimensions)), free: make(chan *lane, lanes)}
	demo.Check(gpu.Run(ctx, func(s *cuda.Stream) error { return x.vectors.Write(ctx, s, halves(lo, hi)) }))
	for range lanes {
		l := newLane(gpu, blas.NewMatrix(x.vectors, hi-lo, dimensions), lo)
		demo.Must(l.search(ctx, nil)) // compiles and loads the kernels before there is traffic
		x.free <- l
	}
	return x
}

// search is a searchFunc.
func (x *index) search(ctx context.Context, queries []mem.Float16) ([]hit, error) {
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case l := <-x.free:
		defer func() { x.free <- l }()
		if err := l.s.Wait(ctx); err != nil {
			return nil, err
		}
		return l.search(ctx, queries)
	}
}

// close waits for the searches that are under way.
func (x *index) close() {
	for range cap(x.free) {
		l := <-x.free
		l.close()
	}
	demo.Check(x.vectors.Close())
}
