package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/cudagen/cudagen/wrappers/cuda"
)

func init() { register(group{name: "algo-first-call", needsGPU: true, run: timeFirstCalls}) }

const (
	maxFirstCall    = 1500 * time.Millisecond
	firstCallLength = 1 << 22 // too long for one block, so a call needs all its kernels
)

// timeFirstCalls gives each work a new process with no cache of ours or of the driver's. The processes open the GPU
// side by side, which is not timed, and then take turns.
func timeFirstCalls(*bench) (err error) {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	chosen := slices.DeleteFunc(slices.Clone(works), func(w work) bool { return !w.firstCall })
	children := make([]*child, len(chosen))
	for i, w := range chosen {
		cmd := exec.Command(self, "-first-call", w.id)
		cmd.Env = append(os.Environ(), "CUDAGEN_CACHE=off", "CUDA_CACHE_DISABLE=1")
		children[i], err = startChild(cmd)
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, children[i].stop()) }()
	}
	for i, c := range children {
		if _, err := c.out.ReadString('\n'); err != nil {
			return fmt.Errorf("%s: the process did not start: %w", chosen[i].name, err)
		}
	}

	var worst time.Duration
	for i, c := range children {
		var took time.Duration
		fmt.Fprintln(c.in, "go")
		if _, err := fmt.Fscanln(c.out, &took); err != nil {
			return fmt.Errorf("%s: %w", chosen[i].name, err)
		}
		fmt.Printf(columns, "first call, cold cache: "+chosen[i].name, duration(float64(took)), "", "", "", "", "none")
		worst = max(worst, took)
	}
	verdict := fmt.Sprintf("<= %v: met", maxFirstCall)
	if worst > maxFirstCall {
		verdict = fmt.Sprintf("<= %v: MISSED", maxFirstCall)
	}
	fmt.Printf(columns, "first call, cold cache: the worst", duration(float64(worst)), "", "", "", "", verdict)
	return nil
}

// serveFirstCall is the child. It compiles nothing before its call, so the time includes loading NVRTC.
func serveFirstCall(id string) error {
	i := slices.IndexFunc(works, func(w work) bool { return w.id == id })
	if i < 0 {
		return fmt.Errorf("no work is called %q", id)
	}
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
	ctx := context.Background()
	whole, err := newArrays(ctx, s, firstCallLength)
	if err != nil {
		return err
	}
	defer whole.Close()
	a, err := whole.first(firstCallLength)
	if err != nil {
		return err
	}

	fmt.Println("ready")
	if _, err := fmt.Scanln(new(string)); err != nil {
		return fmt.Errorf("%s: no turn came: %w", id, err)
	}
	start := time.Now()
	if _, err := works[i].ours(ctx, s, a); err != nil {
		return err
	}
	fmt.Println(time.Since(start).Nanoseconds())
	// Ending now would tear a context down in the next process's turn.
	_, err = io.Copy(io.Discard, os.Stdin)
	return err
}
