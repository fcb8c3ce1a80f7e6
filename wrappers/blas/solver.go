package blas

import (
	"cmp"
	"errors"
	"slices"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/bindings/cublas"
	"github.com/cudagen/cudagen/bindings/cusolver"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/core"
	"github.com/cudagen/cudagen/wrappers/internal/libwork"
)

// A solver is a handle of cuSOLVER, with its default parameters.
type solver struct {
	solverHandle
	params cusolver.Params
	stream *core.Timeline // of its last call
	done   cu.Event       // follows the work of that call
}

func newSolver() (*solver, error) {
	h := new(solver)
	if err := cusolver.CreateParams(&h.params); err != nil {
		return nil, about("create cuSOLVER's parameters", err)
	}
	var raw cusolver.Handle
	if err := cusolver.Create(&raw); err != nil {
		return nil, errors.Join(about("create a cuSOLVER handle", err), cusolver.DestroyParams(h.params))
	}
	h.own(raw)
	h.ref.Untrack()
	if err := cu.EventCreate(&h.done, uint32(cu.EventDisableTiming)); err != nil {
		return nil, errors.Join(err, h.Close())
	}
	return h, nil
}

func (h *solver) free() (err error) {
	if h.done != 0 {
		err = cu.EventDestroy(h.done)
	}
	return errors.Join(err, cusolver.DestroyParams(h.params), h.destroy())
}

// maxBusySolvers is how many streams can have unfinished work of cuSOLVER before one waits for another.
const maxBusySolvers = 8

// solvers is a pool in which the work of one handle never runs on two streams at once. A handle of cuSOLVER has memory
// on the device that we cannot replace, and nothing promises that streams can share it.
type solvers struct{ pool[*solver] }

// takeFor returns a handle whose earlier work has finished, or is ahead of what t is given next. It runs with the
// context current.
func (p *solvers) takeFor(t *core.Timeline) (*solver, error) {
	h, ready, others := p.pick(t)
	switch {
	case h == nil:
		return newSolver()
	case ready:
		return h, nil
	case others+1 < maxBusySolvers:
		if fresh, err := newSolver(); err == nil { // without memory for one, waiting still works
			p.put(h)
			return fresh, nil
		}
	}
	if err := cu.StreamWaitEvent(t.Raw(), h.done, 0); err != nil {
		p.put(h)
		return nil, err
	}
	return h, nil
}

// pick removes the handle that t had last, or else one whose work has finished; either is ready. Failing that, it takes
// the one that has lain longest. others is how many are left.
func (p *solvers) pick(t *core.Timeline) (h *solver, ready bool, others int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == 0 {
		return nil, false, 0
	}
	i := slices.IndexFunc(p.idle, func(h *solver) bool { return h.stream == t })
	if i < 0 {
		i = slices.IndexFunc(p.idle, func(h *solver) bool { return cu.EventQuery(h.done) == nil })
	}
	ready, i = i >= 0, max(i, 0)
	h = p.idle[i]
	p.idle = slices.Delete(p.idle, i, i+1)
	return h, ready, len(p.idle)
}

func loadSolver() error {
	if err := missing(cusolver.Load()); err != nil {
		return err
	}
	return missing(cublas.Load())
}

// withSolver lets f queue work on uses. Unlike a [call], that may be thousands of launches, so it leaves the stream
// open to other goroutines.
func withSolver(s *cuda.Stream, f func(h *solver) error, uses ...cuda.Operand) error {
	return s.Enqueue("cuSOLVER", func(q cuda.Queue) error {
		cache, err := caches.Get(q.Context)
		if err != nil {
			return err
		}
		err = libwork.Call(cache.domain, func() error {
			t := core.Reveal(s)
			h, err := despiteCaptures(func() (*solver, error) { return cache.solvers.takeFor(t) })
			if err != nil {
				return err
			}
			defer cache.solvers.put(h)
			if err := cusolver.SetStream(h.raw, q.Stream); err != nil {
				return err
			}
			h.stream = t
			err = f(h) // it may have queued work even if it fails
			return cmp.Or(err, cu.EventRecord(h.done, q.Stream))
		})
		return translate(err)
	}, uses...)
}
