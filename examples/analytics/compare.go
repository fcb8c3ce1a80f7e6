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
	"github.com/cudagen/cudagen/wrappers/cuda"
)

//go:embed compare.py
var script string

const warmUps, runs = 20, 51

// compare times the job here and in PyTorch. On both sides the table and the result stay on the GPU.
func compare(ctx context.Context, s *cuda.Stream, j *job, least int32) (hasPyTorch bool) {
	ours := median(func() {
		demo.Must(j.run(ctx, s, least))
		demo.Check(s.Wait(ctx))
	})
	theirs, ok := timePyTorch(ctx, rows, customers, maxCents, int(least), warmUps, runs)
	if ok {
		fmt.Printf("filter, sort and group-by on %d rows: %.3f ms, PyTorch %.3f ms, ratio %.2f (medians of %d)\n",
			rows, 1e3*ours.Seconds(), 1e3*theirs.Seconds(), ours.Seconds()/theirs.Seconds(), runs)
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
