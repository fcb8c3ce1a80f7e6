//go:build cgo && linux

package main

import (
	"errors"
	"fmt"
	"sync"

	"github.com/cudagen/cudagen/wrappers/algo"
	"github.com/cudagen/cudagen/wrappers/cuda"
)

// A field is all the libraries that take part, ready to be timed.
type field struct {
	*scene
	stream   *cuda.Stream
	arrays   *arrays
	cub      *cub // nil without nvcc
	pythons  []*python
	failures []error // of a peer or a row; the others still run
}

// newField readies the libraries side by side, as each takes seconds. Python does only the works that wanted accepts.
func (s *scene) newField(wanted func(l library, w work) bool) (*field, error) {
	l := s.newLane()
	if s.err != nil {
		return nil, s.err
	}
	f := &field{scene: s, stream: l.stream}
	f.startPythons(wanted)

	var errCUB, errPrepare error
	var wg sync.WaitGroup
	wg.Go(func() { errCUB = loadCUB(s.ctx, string(s.context.Device().Arch())) })
	f.arrays = keep[*arrays](s)(newArrays(s.ctx, f.stream, longLength))
	if s.err == nil {
		errPrepare = f.prepare()
	}
	wg.Wait()
	f.failures = append(f.failures, errPrepare)

	switch {
	case errCUB == nil:
		f.cub = s.newCUB(l.raw)
	case errors.Is(errCUB, errNoNVCC):
		fmt.Println("CUB: skipped, needs nvcc; no result is checked")
	default:
		s.note(errCUB)
	}
	for _, p := range f.pythons {
		f.failures = append(f.failures, p.awaitReady())
	}
	return f, s.err
}

func (f *field) startPythons(wanted func(l library, w work) bool) {
	for _, l := range []library{libPyTorch, libCuPy} {
		var ids []string
		for _, w := range works {
			if wanted(l, w) {
				ids = append(ids, w.id)
			}
		}
		if len(ids) == 0 {
			continue
		}
		p, err := startPython(l, ids)
		f.failures = append(f.failures, err)
		if p != nil {
			f.pythons = append(f.pythons, p)
			f.made = append(f.made, p)
		}
	}
}

// prepare compiles our kernels side by side, where the rows would compile them one by one.
func (f *field) prepare() error {
	a, err := f.arrays.first(longLength)
	if err != nil {
		return err
	}
	return algo.Prepare(f.ctx, f.context, func(s *cuda.Stream) (err error) {
		for _, w := range works {
			_, errWork := w.ours(f.ctx, s, a)
			err = errors.Join(err, errWork)
		}
		return err
	})
}

// race checks and times each work at each length, and reports each heat as it ends.
func (f *field) race(lengths []int, rounds int, report func(h *heat)) error {
	for _, w := range works {
		for _, length := range lengths {
			h := &heat{work: w, length: length}
			if err := f.runHeat(h, rounds); err != nil {
				f.failures = append(f.failures, fmt.Errorf("%s, %s: %w", w.name, power(length), err))
				continue
			}
			report(h)
		}
	}
	return errors.Join(f.failures...)
}

func (f *field) runHeat(h *heat, rounds int) error {
	a, err := f.arrays.first(h.length)
	if err != nil {
		return err
	}
	var sides [libraries]sampler
	sides[libOurs] = sampled(repeat(func() error {
		_, err := h.ours(f.ctx, f.stream, a)
		return err
	}))
	if f.cub != nil {
		if err := f.check(h.work, a); err != nil {
			return err
		}
		sides[libCUB] = f.cub.sampler(h.work, a)
	}
	for _, p := range f.pythons {
		sides[p.library] = p.sampler(h.work, h.length)
	}
	return h.measure(sides, rounds)
}
