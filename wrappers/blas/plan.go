package blas

import (
	"cmp"
	"errors"
	"unsafe"

	"github.com/cudagen/cudagen/bindings/cublas"
	"github.com/cudagen/cudagen/bindings/cublaslt"
	"github.com/cudagen/cudagen/wrappers/mem"
)

// A planKey is all that the choice of an algorithm depends on.
type planKey struct {
	gemmShape
	epilogue                          cublaslt.Epilogue
	alignA, alignB, alignC, alignBias uint32
}

func (key *planKey) describe(g *gemm, epilogue cublaslt.Epilogue) {
	align := func(address mem.Ptr[byte], step int64, k *kind) uint32 {
		const most = 256 // that an algorithm asks for
		bits := uint32(address) | uint32(step*int64(k.size)) | most
		return bits & -bits
	}
	key.gemmShape, key.epilogue = g.gemmShape, epilogue
	key.alignA, key.alignB = align(g.addressA, g.a.step, g.input), align(g.addressB, g.b.step, g.input)
	key.alignC, key.alignBias = align(g.addressC, g.c.step, g.result), align(g.bias, 0, g.result)
}

// A plan is cuBLASLt's description of a product, and the algorithm that it has chosen for it.
type plan struct {
	key     planKey // it never changes
	product matmul
	a, b, c matrixLayout
	bias    mem.Ptr[byte]
	choice  cublaslt.MatmulHeuristicResult
}

func newPlan(h cublaslt.Handle, key planKey, bias mem.Ptr[byte], workspace int) (*plan, error) {
	p := &plan{key: key}
	if err := p.product.create(key.compute, key.result.scalar); err != nil {
		return nil, err
	}
	raw := p.product.raw
	err := cmp.Or(
		set(cublaslt.MatmulDescSetAttribute, raw, cublaslt.MatmulDescTransa, key.a.op),
		set(cublaslt.MatmulDescSetAttribute, raw, cublaslt.MatmulDescTransb, key.b.op),
		set(cublaslt.MatmulDescSetAttribute, raw, cublaslt.MatmulDescEpilogue, key.epilogue),
		p.setBias(bias), // the choice looks at its alignment; its type is the result's by default
		key.layOut(&p.a, key.a, key.input, key.m, key.k),
		key.layOut(&p.b, key.b, key.input, key.k, key.n),
		key.layOut(&p.c, key.c, key.result, key.m, key.n))
	if err == nil {
		err = p.choose(h, &key, workspace)
	}
	if err != nil {
		return nil, errors.Join(err, p.close())
	}
	return p, nil
}

func (p *plan) close() error {
	return errors.Join(p.a.Close(), p.b.Close(), p.c.Close(), p.product.Close())
}

func (p *plan) setBias(bias mem.Ptr[byte]) error {
	if bias == p.bias {
		return nil
	}
	err := set(cublaslt.MatmulDescSetAttribute, p.product.raw, cublaslt.MatmulDescBiasPointer, bias)
	if err == nil {
		p.bias = bias
	}
	return err
}

func (p *plan) choose(h cublaslt.Handle, key *planKey, workspace int) (err error) {
	var wishes cublaslt.MatmulPreference
	if err := cublaslt.MatmulPreferenceCreate(&wishes); err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, cublaslt.MatmulPreferenceDestroy(wishes)) }()
	schemes := cublaslt.ReductionSchemeMask
	if key.result.isHalf() {
		schemes = cublaslt.ReductionSchemeComputeType // the others round partial sums to the result's type
	}
	wish := cublaslt.MatmulPreferenceSetAttribute
	err = cmp.Or(
		set(wish, wishes, cublaslt.MatmulPrefMaxWorkspaceBytes, uint64(workspace)),
		set(wish, wishes, cublaslt.MatmulPrefReductionSchemeMask, schemes),
		set(wish, wishes, cublaslt.MatmulPrefMinAlignmentABytes, key.alignA),
		set(wish, wishes, cublaslt.MatmulPrefMinAlignmentBBytes, key.alignB),
		set(wish, wishes, cublaslt.MatmulPrefMinAlignmentCBytes, key.alignC),
		set(wish, wishes, cublaslt.MatmulPrefMinAlignmentDBytes, key.alignC))
	if err != nil {
		return err
	}
	var found int32
	err = cublaslt.MatmulAlgoGetHeuristic(h, p.product.raw, p.a.raw, p.b.raw, p.c.raw, p.c.raw,
		wishes, 1, &p.choice, &found)
	if errors.Is(err, cublas.ErrNotSupported) || err == nil && found == 0 {
		return unsupported("cuBLASLt has no kernel with that bias and activation for this shape of %s", key.input.name)
	}
	return err
}

// layOut takes the rows and columns that an operand has after its op.
func (key *planKey) layOut(l *matrixLayout, s side, k *kind, rows, cols int32) error {
	if s.transposes() {
		rows, cols = cols, rows
	}
	if err := l.create(k.data, rows, cols, s.stride); err != nil {
		return err
	}
	return cmp.Or(
		set(cublaslt.MatrixLayoutSetAttribute, l.raw, cublaslt.MatrixLayoutBatchCount, key.count),
		set(cublaslt.MatrixLayoutSetAttribute, l.raw, cublaslt.MatrixLayoutStridedBatchOffset, s.step))
}

// set sets an attribute to a value of the size that the library has for it.
func set[H, A, V any](setter func(H, A, unsafe.Pointer, uint64) error, handle H, attribute A, value V) error {
	return setter(handle, attribute, unsafe.Pointer(&value), uint64(unsafe.Sizeof(value)))
}
