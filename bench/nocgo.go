package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

func init() { register(group{name: "nocgo", needsGPU: true, run: compareBackEnds}) }

// The same program is faster in one process than in the next, by more than a target allows. So a row is the median of
// many pairs of processes, and its spread is that between the pairs.
const processPairs = 15

// A crossing is a row, and its median in each pair of processes so far.
type crossing struct {
	row
	loop                     string
	without, with, allocated []float64
}

func compareBackEnds(b *bench) (err error) {
	dir, err := os.MkdirTemp("", "cudagen-bench")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	without, errWithout := findTimedLoops("0", dir)
	with, errWith := findTimedLoops("1", dir)
	if err := errors.Join(errWithout, errWith); err != nil {
		return err
	}
	crossings := []*crossing{
		{loop: "call", row: row{name: "raw call without cgo", n: 20_000, target: target{atMost: 1.15, noAllocs: true}}},
		{loop: "launch", row: row{name: "checked launch without cgo", n: launchBatch, target: target{atMost: 1.02, noAllocs: true}}},
	}
	for range processPairs {
		if err := measurePair(crossings, [2]string{without, with}, (b.rounds+3)/4); err != nil {
			return err
		}
	}
	for _, c := range crossings {
		res := summarize(c.without, c.with, c.allocated)
		printRow(c.row, res)
		b.done = append(b.done, measured{c.row, res})
	}
	return nil
}

// findTimedLoops returns the program that a bundle has beside this one, or else builds it in dir.
func findTimedLoops(cgo, dir string) (string, error) {
	name := "timedloops-cgo" + cgo + ".bin"
	if _, err := os.Stat(name); err == nil {
		return filepath.Abs(name)
	}
	build := exec.Command("go", "build", "-o", filepath.Join(dir, name), "./timedloops")
	build.Env, build.Stderr = append(os.Environ(), "CGO_ENABLED="+cgo), os.Stderr
	return filepath.Join(dir, name), build.Run()
}

// measurePair has two processes take turns.
func measurePair(crossings []*crossing, programs [2]string, rounds int) (err error) {
	var sides [2]*child
	for i, program := range programs {
		if sides[i], err = startChild(exec.Command(program)); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, sides[i].stop()) }()
	}
	for _, c := range crossings {
		var ns, mallocs [2][]float64
		for turn := range 2 * (rounds + 1) {
			side := turn % 2
			time, count, err := sampleLoop(sides[side], c.loop, c.n)
			if err != nil {
				return fmt.Errorf("%s: %w", c.name, err)
			}
			if turn >= 2 { // the first round warms up
				ns[side], mallocs[side] = append(ns[side], time), append(mallocs[side], count)
			}
		}
		res := summarize(ns[0], ns[1], mallocs[0])
		c.without, c.with = append(c.without, res.ours), append(c.with, res.baseline)
		c.allocated = append(c.allocated, res.allocs)
	}
	return nil
}

func sampleLoop(c *child, loop string, n int) (ns, mallocs float64, err error) {
	if _, err := fmt.Fprintln(c.in, loop, n); err != nil {
		return 0, 0, err
	}
	_, err = fmt.Fscanln(c.out, &ns, &mallocs)
	return ns, mallocs, err
}
