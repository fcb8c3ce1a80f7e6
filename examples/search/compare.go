package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"time"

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
	ours := median(func() {
		demo.Check(l.queue())
		demo.Check(l.s.Wait(ctx))
	})
	theirs, ok := timePyTorch(ctx, vectorCount, dimensions, batch, top, warmUps, runs)
	if ok {
		fmt.Printf("a batch of %d queries on %d vectors: %.3f ms, PyTorch %.3f ms, ratio %.2f (medians of %d)\n",
			batch, vectorCount, 1e3*ours.Seconds(), 1e3*theirs.Seconds(), ours.Seconds()/theirs.Seconds(), runs)
	}
	return ok
}

// median returns the middle one of a function's times, after a warm-up.
func median(f func()) time.Duration {
	for range warmUps {
		f()
	}
	times := make([]time.Duration, runs)
	for i := range times {
		start := time.Now()
		f()
		times[i] = time.Since(start)
	}
	slices.Sort(times)
	return times[runs/2]
}

// timePyTorch runs compare.py, which prints its median in nanoseconds.
func timePyTorch(ctx context.Context, numbers ...int) (d time.Duration, hasPyTorch bool) {
	python := exec.CommandContext(ctx, "python3", "-c", script)
	for _, number := range numbers {
		python.Args = append(python.Args, strconv.Itoa(number))
	}
	python.Stderr = os.Stderr
	out, err := python.Output()
	if errors.Is(err, exec.ErrNotFound) || python.ProcessState.ExitCode() == 77 {
		return 0, false
	}
	if err != nil {
		log.Fatalf("run compare.py with python3: %v", err)
	}
	if _, err := fmt.Sscan(string(out), &d); err != nil {
		log.Fatalf("compare.py printed %q, want its time in nanoseconds", out)
	}
	return d, true
}
