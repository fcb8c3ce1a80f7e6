package main

import (
	"context"
	_ "embed"
	"fmt"

	"github.com/cudagen/cudagen/examples/internal/demo"
)

//go:embed compare.py
var script string

const warmUps, runs = 200, 201

// compare times a full batch here and in PyTorch. On both sides the queries and the hits stay on the GPU.
func compare(ctx context.Context, x *index) (hasPyTorch bool) {
	l := <-x.free
	defer func() { x.free <- l }()
	demo.Must(l.search(ctx, halves(vectorCount, vectorCount+batch))) // leaves the queries in the lane
	ours := demo.Median(warmUps, runs, func() {
		demo.Check(l.queue())
		demo.Check(l.s.Wait(ctx))
	})
	theirs, ok := demo.TimePyTorch(ctx, script, vectorCount, dimensions, batch, top, warmUps, runs)
	if ok {
		fmt.Printf("a batch of %d queries on %d vectors: %.3f ms, PyTorch %.3f ms, ratio %.2f (medians of %d)\n",
			batch, vectorCount, 1e3*ours.Seconds(), 1e3*theirs.Seconds(), ours.Seconds()/theirs.Seconds(), runs)
	}
	return ok
}
