package main

import (
	"fmt"
	"math/bits"
)

// A library is one side of the algorithms' rows.
type library int

const (
	libOurs library = iota
	libCUB
	libPyTorch
	libCuPy
	libraries
)

func (l library) String() string { return [...]string{"cudagen", "CUB", "PyTorch", "CuPy"}[l] }

// A sampler gives the mean of n calls. It makes an untimed one first, since the GPU comes from another process's turn.
type sampler func(n int) (ns, mallocs float64, err error)

func sampled(l loop) sampler {
	return func(n int) (ns, mallocs float64, err error) {
		if err := l(1); err != nil {
			return 0, 0, err
		}
		return row{n: n}.sample(l)
	}
}

// A heat is one work at one length, with each library's time in each round. A library that did not run has none.
type heat struct {
	work
	length int
	ns     [libraries][]float64
	allocs []float64
}

// measure has the sides that are not nil take turns.
func (h *heat) measure(sides [libraries]sampler, rounds int) error {
	calls := min(max((1<<26)/h.length, 2), 32)
	var present []library
	for l := range libraries {
		if sides[l] != nil {
			present = append(present, l)
		}
	}
	for round := range rounds + 1 {
		for i := range present {
			l := present[(round+i)%len(present)] // no side always goes first
			ns, mallocs, err := sides[l](calls)
			if err != nil {
				return fmt.Errorf("%v: %w", l, err)
			}
			if round == 0 { // it warms up
				continue
			}
			h.ns[l] = append(h.ns[l], ns)
			if l == libOurs {
				h.allocs = append(h.allocs, mallocs)
			}
		}
	}
	return nil
}

func (h *heat) ran(l library) bool { return len(h.ns[l]) > 0 }

func (h *heat) median(l library) float64 { return quantile(h.ns[l], 0.5) }

// against compares us with a library that ran. Only the work's baseline has a target.
func (h *heat) against(l library) measured {
	r := row{name: fmt.Sprintf("%s, %s, against %v", h.name, power(h.length), l)}
	if l == h.baseline {
		r.target = h.targetAt(h.length)
	}
	return measured{r, summarize(h.ns[libOurs], h.ns[l], h.allocs)}
}

func exponent(length int) int { return bits.Len(uint(length)) - 1 }

func power(length int) string { return fmt.Sprint("2^", exponent(length)) }
