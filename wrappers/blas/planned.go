package blas

import (
	"errors"

	"github.com/cudagen/cudagen/bindings/cublas"
	"github.com/cudagen/cudagen/bindings/cublaslt"
	"github.com/cudagen/cudagen/wrappers/cuda"
)

var epilogues = [...]struct{ plain, biased cublaslt.Epilogue }{
	NoActivation: {cublaslt.EpilogueDefault, cublaslt.EpilogueBias},
	ReLU:         {cublaslt.EpilogueRelu, cublaslt.EpilogueReluBias},
	GELU:         {cublaslt.EpilogueGelu, cublaslt.EpilogueGeluBias},
}

// isSmall reports whether a product may take less time than cuBLAS needs to choose an algorithm, which it does in every
// call. Such a one gains by a plan. Larger ones are left to cuBLAS, which has a way for every shape.
func (g *gemm) isSmall() bool {
	return g.k > 0 && max(g.m, g.n, g.k, g.count) <= 512 && g.fits(g.count)
}

// runPlanned is run for a product by cuBLASLt, which takes an algorithm that was chosen before, and applies a bias and
// an activation in the same kernel.
func (c *call) runPlanned(g *gemm, epilogue cublaslt.Epilogue) error {
	c.key.describe(g, epilogue)
	return c.run(func(q queue) error {
		if !g.fits(g.count) {
			return g.inParts(func(part gemm) error {
				var key planKey
				key.describe(&part, epilogue)
				return part.issuePlanned(q, &key)
			})
		}
		err := g.issuePlanned(q, &c.key)
		if err != nil && epilogue == cublaslt.EpilogueDefault && errors.Is(translate(err), cuda.ErrNotSupported) {
			return q.withBasic(cublas.PointerModeHost, g.issue)
		}
		return err
	})
}

func (g *gemm) issuePlanned(q queue, key *planKey) error {
	h, err := q.cache.planners.take(newPlanner)
	if err != nil {
		return err
	}
	defer q.cache.planners.put(h)
	plan, err := h.plan(key, g.bias, q.cache.workspaces.size)
	if err != nil {
		return err
	}
	if err := plan.setBias(g.bias); err != nil {
		return err
	}
	h.factors.set(g.result, g.alpha, g.beta)
	err = cublaslt.Matmul(h.raw, plan.product.raw,
		h.factors.alpha(), g.addressA, plan.a.raw, g.addressB, plan.b.raw,
		h.factors.beta(), g.addressC, plan.c.raw, g.addressC, plan.c.raw,
		&plan.choice.Algo, q.workspace, uint64(q.cache.workspaces.size), q.timeline.Raw())
	if err == nil && q.cache.loaded.Load() != &plan.key {
		q.cache.loaded.Store(&plan.key)
	}
	return err
}
