package demo

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"time"
)

// Median returns the middle one of a function's times, after a warm-up.
func Median(warmUps, runs int, f func()) time.Duration {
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

// TimePyTorch runs the text of an example's compare.py with some arguments. That prints its median in nanoseconds, or
// exits with 77 if it has no PyTorch for CUDA.
func TimePyTorch(ctx context.Context, script string, numbers ...int) (d time.Duration, hasPyTorch bool) {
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
