package blas

import (
	"github.com/cudagen/cudagen/bindings/cusolver"
	"github.com/cudagen/cudagen/wrappers/cuda"
)

// MaxWorkspaces is how many workspaces a context keeps.
const MaxWorkspaces = maxWorkspaces

// MaxPlans is how many plans a handle of cuBLASLt keeps.
const MaxPlans = maxPlans

// MaxSpan is the longest vector of a dot product or a norm.
const MaxSpan = maxSpan

func Widen[T Element](value T) complex128 { return widen(value) }

// MaxBusySolvers is how many streams get a handle of cuSOLVER each.
const MaxBusySolvers = maxBusySolvers

// SolverOf makes a call of cuSOLVER that queues nothing, and returns the handle that it had.
func SolverOf(s *cuda.Stream) (raw cusolver.Handle, err error) {
	err = withSolver(s, func(h *solver) error {
		raw = h.raw
		return nil
	})
	return raw, err
}
