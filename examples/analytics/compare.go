package main

import (
	"context"
	_ "embed"
	"fmt"

	"github.com/cudagen/cudagen/examples/internal/demo"
	"github.com/cudagen/cudagen/wrappers/cuda"
)

//go:embed compare.py
var script string

const warmUps, runs = 20, 51

// compare times the job here and in PyTorch. On both sides the table and the result stay on the GPU.
func compare(ctx context.Context, s *cuda.Stream, j *job, least int32) (hasPyTorch bool) {
	ours := demo.Median(warmUps, runs, func() {
		demo.Must(j.run(ctx, s, least))
		demo.Check(s.Wait(ctx))
	})
	theirs, ok := demo.TimePyTorch(ctx, script, rows, customers, maxCents, int(least), warmUps, runs)
	if ok {
		fmt.Printf("filter, sort and group-by on %d rows: %.3f ms, PyTorch %.3f ms, ratio %.2f (medians of %d)\n",
			rows, 1e3*ours.Seconds(), 1e3*theirs.Seconds(), ours.Seconds()/theirs.Seconds(), runs)
	}
	return ok
}
