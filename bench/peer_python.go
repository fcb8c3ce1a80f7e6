//go:build cgo

package main

import (
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
)

//go:embed peer.py
var peerScript string

func init() {
	register(group{name: "peer-python", needsGPU: true, run: withScene(func(s *scene) error {
		return errors.Join(s.comparePython("cuda.core"), s.comparePython("CuPy"))
	})})
}

// comparePython takes turns with a Python process. The pipe adds one round trip to each batch.
func (s *scene) comparePython(library string) (err error) {
	cmd := exec.CommandContext(s.ctx, "python3", "-c", peerScript, library)
	if cmd.Err != nil {
		fmt.Printf("%s: skipped, needs Python\n", library)
		return nil
	}
	cmd.Stderr = os.Stderr
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, in.Close(), cmd.Wait()) }()
	var reply string
	if _, err := fmt.Fscanln(out, &reply); err != nil {
		return err
	}
	if reply == "missing" {
		fmt.Printf("%s: skipped, not installed\n", library)
		return nil
	}
	ask := func(n int) error {
		fmt.Fprintln(in, n)
		_, err := fmt.Fscanln(out, &reply)
		return err
	}
	return s.compare(row{
		name: library + ": launch", ours: ask, baseline: []loop{s.launchesInC(s.newLane(), false)}, n: launchBatch, rounds: 31,
		settle: func() error { return errors.Join(ask(0), s.settle()) },
	})
}
