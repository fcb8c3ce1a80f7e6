package main

import (
	"fmt"
	"math"
	"sync"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/examples/cublas/cublas"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/mem"
)

// A handle remembers its stream, so choosing the stream and queueing the work go under one lock.
type handle struct {
	sync.Mutex
	raw cublas.Handle
}

// handles gives each context one handle, at first use, and destroys it before the context.
var handles = cuda.Local[*handle]{
	New: func(*cuda.Context) (*handle, error) {
		h := new(handle)
		return h, cublas.Create(&h.raw)
	},
	Free: func(_ *cuda.Context, h *handle) error { return cublas.Destroy(h.raw) },
}

// multiply queues c = a × b, where a has m rows of k, and b has k rows of n.
func multiply(s *cuda.Stream, c, a, b *mem.Buffer[float32], m, k, n int) error {
	if min(m, k, n) < 1 || max(m, k, n) > math.MaxInt32 || a.Len() != m*k || b.Len() != k*n || c.Len() != m*n {
		return fmt.Errorf("multiply: %v, %v and %v do not fit %d×%d times %d×%d", c, a, b, m, k, k, n)
	}
	// Do makes the context current, and keeps the buffers that it is given until the work has run.
	return s.Do(func(stream cu.Stream) error {
		h, err := handles.Get(s.Context())
		if err != nil {
			return err
		}
		h.Lock()
		defer h.Unlock()
		if err := cublas.SetStream(h.raw, cublas.CudaStream(stream)); err != nil {
			return err
		}
		// cuBLAS reads columns where we wrote rows, so it is asked for the transpose, bᵀ × aᵀ.
		one, zero := float32(1), float32(0)
		return cublas.Sgemm(h.raw, cublas.OpN, cublas.OpN, int32(n), int32(m), int32(k),
			&one, uintptr(b.Ptr()), int32(n), uintptr(a.Ptr()), int32(k), &zero, uintptr(c.Ptr()), int32(n))
	}, c, a, b)
}
