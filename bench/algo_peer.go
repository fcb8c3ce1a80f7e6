//go:build cgo && linux

package main

import (
	_ "embed"
	"fmt"
	"os/exec"
	"slices"
	"strconv"
	"strings"
)

//go:embed algo_peer.py
var algoPeerScript string

// A python is a library in a process of its own. It keeps its own time, so the pipe costs it nothing.
type python struct {
	*child
	library library
	has     []string // the ids of its works, once it is ready
}

// startPython returns nil if there is no Python.
func startPython(l library, ids []string) (*python, error) {
	args := append([]string{"-c", algoPeerScript, l.String(), strconv.Itoa(longLength)}, ids...)
	cmd := exec.Command("python3", args...)
	if cmd.Err != nil {
		fmt.Printf("%v: skipped, needs Python\n", l)
		return nil, nil //nolint:nilerr // an absent peer is no failure
	}
	c, err := startChild(cmd)
	if err != nil {
		return nil, err
	}
	return &python{child: c, library: l}, nil
}

func (p *python) awaitReady() error {
	line, err := p.out.ReadString('\n')
	if err != nil {
		return fmt.Errorf("%v did not start: %w", p.library, err)
	}
	if line == "missing\n" {
		fmt.Printf("%v: skipped, not installed\n", p.library)
		return nil
	}
	want := fmt.Sprint("ready ", word(longLength-1))
	ids, sameData := strings.CutPrefix(line, want)
	if !sameData {
		return fmt.Errorf("%v says %q, but with our data it would say %q", p.library, line, want)
	}
	p.has = strings.Fields(ids)
	return nil
}

// sampler is nil if the library does not have the work.
func (p *python) sampler(w work, length int) sampler {
	if !slices.Contains(p.has, w.id) {
		return nil
	}
	return func(n int) (ns, mallocs float64, err error) {
		if _, err := fmt.Fprintln(p.in, w.id, length, n); err != nil {
			return 0, 0, err
		}
		_, err = fmt.Fscanln(p.out, &ns)
		return ns, 0, err
	}
}

func (p *python) Close() error { return p.stop() }
