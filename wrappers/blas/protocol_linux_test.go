//go:build cgo && !cudagen_static

package blas_test

import (
	"errors"
	"path/filepath"
	"sync"
	"testing"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/bindings/cublas"
	"github.com/cudagen/cudagen/bindings/cublaslt"
	"github.com/cudagen/cudagen/bindings/cudatypes"
	"github.com/cudagen/cudagen/bindings/cusolver"
	. "github.com/cudagen/cudagen/internal/testing/gputest"
	"github.com/cudagen/cudagen/internal/testing/testenv"
	"github.com/cudagen/cudagen/wrappers/blas"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/cudatest"
	"github.com/cudagen/cudagen/wrappers/graph"
	"github.com/cudagen/cudagen/wrappers/mem"
)

// The rules for handles and workspaces, on the fake driver with testdata/cublas.c for the libraries.
func TestHandlesAndWorkspaces(t *testing.T) {
	for _, name := range []string{"cuBLAS", "cuBLASLt"} {
		t.Run(name, func(t *testing.T) {
			if testenv.InChild(t, "CUDAGEN_CUBLASLT_LIBRARY="+filepath.Join(t.TempDir(), "absent")) {
				testStandIn(t, name == "cuBLASLt")
			}
		})
	}
}

func testStandIn(t *testing.T, planned bool) {
	library := filepath.Join(testenv.LibraryDir(t), "libcublas.so")
	testenv.CC(t, "-shared", "-fPIC", "-O1", "-o", library, "testdata/cublas.c")
	OK(t, cublas.SetPath(library))
	OK(t, cusolver.SetPath(library))
	if planned {
		OK(t, cublaslt.SetPath(library))
		t.Run("plans", func(t *testing.T) { testPlans(t, withSmallWorkspaces(t)) })
	}
	for _, p := range []part{
		{"a repeated call", testRepeatedCall},
		{"types", testTypesOfProducts},
		{"more streams than workspaces", testMoreStreams},
		{"closed streams", testClosedStreams},
		{"graphs", testGraphWorkspaces},
		{"the owner's capture", testOwnersCapture},
		{"order", testOrder},
		{"goroutines", testHandlesOfGoroutines},
		{"solvers", testSolversOfStreams},
		{"solvers beside a blocked stream", testSolversBesideABlockedStream},
		{"two Opens", testTwoOpens},
		{"a failing library", testFailingLibrary},
	} {
		t.Run(p.name, func(t *testing.T) { p.test(t, withSmallWorkspaces(t)) })
		Equal(t, count(t, cublas.GetVersion), 0) // of handles
	}
	if !planned {
		t.Run("each driver call fails", func(t *testing.T) { FailEachCall(t, useOnce) })
	}
}

// withSmallWorkspaces imitates an sm_80, whose workspaces are an eighth as much for the fake to fill.
func withSmallWorkspaces(t *testing.T) *Env {
	e := Fake(t, cudatest.FakeOptions{})
	e.Fake.SetAttribute(0, cu.DeviceAttributeComputeCapabilityMajor, 8)
	return e
}

func count(t *testing.T, get func(cublas.Handle, *int32) error) int {
	var n int32
	OK(t, get(0, &n))
	return int(n)
}

// A probe is a product that tells where it has run.
type probe struct {
	result *mem.Buffer[uint64]
	c, a   blas.Matrix[float32]
}

func newProbe(t *testing.T, gpu *cuda.Context) probe {
	result := Keep(mem.AllocPinned[uint64](gpu, 3))(t)
	c, a := Must(mem.Cast[float32](result))(t), Keep(mem.Alloc[float32](gpu, 4))(t)
	return probe{result, blas.NewMatrix(c, 2, 2), blas.NewMatrix(a, 2, 2)}
}

func (p probe) queue(s *cuda.Stream) error { return blas.Gemm(s, p.c, p.a, p.a, blas.Options{}) }

func (p probe) run(t *testing.T, s *cuda.Stream) (stream, workspace uint64) {
	t.Helper()
	ok(t, "the probe", errors.Join(p.queue(s), p.result.HostNow(func(data []uint64) error {
		stream, workspace = data[0], data[1]
		return nil
	})))
	return stream, workspace
}

func (p probe) workspace(t *testing.T, s *cuda.Stream) uint64 {
	t.Helper()
	_, workspace := p.run(t, s)
	return workspace
}

func allocated(address uint64) bool {
	info, err := mem.Locate(mem.Address(address))
	return err == nil && info.Kind != mem.KindNone
}

func testRepeatedCall(t *testing.T, e *Env) {
	p, sum := newProbe(t, e.GPU), Keep(mem.Alloc[float32](e.GPU, 1))(t)
	x := blas.NewVector(p.a.Data)
	OK(t, errors.Join(p.queue(e.Stream), blas.DotAsync(e.Stream, sum, x, x), p.queue(e.Stream)))
	settings, calls := count(t, cublas.GetSmCountTarget), e.Fake.TotalCalls()
	for range 100 {
		OK(t, p.queue(e.Stream))
	}
	Equal(t, count(t, cublas.GetSmCountTarget), settings)
	Equal(t, e.Fake.TotalCalls(), calls)
	SkipIfInstrumented(t)
	Equal(t, testing.AllocsPerRun(100, func() { OK(t, p.queue(e.Stream)) }), 0)
}

// The products have one shape, so a plan for one pair of types must not serve another.
func testTypesOfProducts(t *testing.T, e *Env) {
	expectTypes[float32, float32](t, e, cudatypes.R32F, cudatypes.R32F)
	expectTypes[float32, mem.Float16](t, e, cudatypes.R32F, cudatypes.R16F)
	expectTypes[mem.Float16, mem.Float16](t, e, cudatypes.R16F, cudatypes.R16F)
	expectTypes[float32, mem.BFloat16](t, e, cudatypes.R32F, cudatypes.R16Bf)
}

func expectTypes[R, T blas.Element](t *testing.T, e *Env, result, input cudatypes.DataType) {
	report := Keep(mem.AllocPinned[byte](e.GPU, 32))(t)
	c, a := blas.NewMatrix(Must(mem.Cast[R](report))(t), 2, 2), blas.NewMatrix(alloc[T](e, 4), 2, 2)
	expect := func(err error) {
		t.Helper()
		OK(t, err)
		OK(t, report.HostNow(func(data []byte) error {
			Equal(t, data[16:19], []byte{byte(input), byte(input), byte(result)})
			clear(data)
			return nil
		}))
	}
	opts := blas.Options{TF32: true} // which halves ignore, whatever their result is
	expect(blas.Gemm(e.Stream, c, a, a, opts))
	expect(blas.GemmBatched(e.Stream, c.Batch(2), a.Batch(1), a.Batch(1), opts))
	expect(blas.Gemv(e.Stream, Must(c.Row(0))(t), a, Must(a.Row(0))(t), opts))
}

func testMoreStreams(t *testing.T, e *Env) {
	streams := newStreams(t, e.GPU, blas.MaxWorkspaces+1)
	var probes []probe
	for range streams {
		probes = append(probes, newProbe(t, e.GPU))
	}
	resume := e.Fake.Pause()
	defer resume()
	allocations, kept := e.Fake.Calls("cuMemAlloc"), map[uint64]bool{}
	for i, s := range streams[1:] {
		OK(t, probes[i+1].a.Data.ZeroAsync(s))
		kept[probes[i+1].workspace(t, s)] = true
	}
	Equal(t, len(kept), blas.MaxWorkspaces)
	for range 2 * blas.MaxWorkspaces {
		Equal(t, kept[probes[0].workspace(t, streams[0])], false)
	}
	Equal(t, e.Fake.Calls("cuStreamWaitEvent"), 0)
	resume()
	OK(t, e.GPU.Wait(t.Context()))
	Equal(t, kept[probes[0].workspace(t, streams[0])], true)
	Equal(t, e.Fake.Calls("cuMemAlloc")-allocations, blas.MaxWorkspaces)
}

func testClosedStreams(t *testing.T, e *Env) {
	p, seen := newProbe(t, e.GPU), map[uint64]bool{}
	for range 20 {
		s := Must(e.GPU.NewStream())(t)
		seen[p.workspace(t, s)] = true
		OK(t, errors.Join(s.Close(), e.GPU.Wait(t.Context())))
	}
	Equal(t, len(seen), 1)
}

func testGraphWorkspaces(t *testing.T, e *Env) {
	p := newProbe(t, e.GPU)
	outside := p.workspace(t, e.Stream)
	var main, again, side uint64
	g := Keep(graph.Capture(e.GPU, func(s *cuda.Stream) error {
		main, side, again = p.workspace(t, s), p.workspace(t, Must(graph.Fork(s))(t)), p.workspace(t, s)
		return nil
	}))(t)
	Equal(t, again, main)
	Equal(t, len(map[uint64]bool{outside: true, main: true, side: true}), 3)
	exec := Keep(g.Instantiate(graph.ExecOptions{}))(t)
	OK(t, errors.Join(g.Close(), e.GPU.Wait(t.Context())))
	Equal(t, []bool{allocated(main), allocated(side)}, []bool{true, true})
	OK(t, errors.Join(exec.Close(), e.GPU.Wait(t.Context())))
	Equal(t, []bool{allocated(main), allocated(side), allocated(outside)}, []bool{false, false, true})
}

func testOwnersCapture(t *testing.T, e *Env) {
	p, in := newProbe(t, e.GPU), e.GPU.In()
	outside := p.workspace(t, e.Stream)
	OK(t, e.Stream.Raw(func(raw cu.Stream) error {
		var g cu.Graph
		OK(t, in.StreamBeginCapture(raw, cu.StreamCaptureModeRelaxed))
		// The graph allocates for itself. The fake cannot capture that, so the call is made to fail.
		e.Fake.FailNext("cuMemAllocAsync", cu.ErrOutOfMemory)
		Fails(t, p.queue(e.Stream), cuda.ErrOutOfMemory, "workspace")
		return errors.Join(in.StreamEndCapture(raw, &g), in.GraphDestroy(g))
	}))
	Equal(t, p.workspace(t, e.Stream), outside)
}

func testOrder(t *testing.T, e *Env) {
	first, second := newProbe(t, e.GPU), newProbe(t, e.GPU)
	second.a = first.a
	other := Keep(e.GPU.NewStream())(t)
	waits := func() int { return e.Fake.Calls("cuStreamWaitEvent") }
	release := Block(t, e.Stream)
	defer release()
	OK(t, errors.Join(first.queue(e.Stream), second.queue(other)))
	Equal(t, waits(), 0) // both only read a
	OK(t, first.queue(other))
	Equal(t, waits(), 1)
	OK(t, first.a.Data.ZeroAsync(e.Stream))
	Equal(t, waits(), 2)
}

func testHandlesOfGoroutines(t *testing.T, e *Env) {
	streams := newStreams(t, e.GPU, 12)
	var wg sync.WaitGroup
	for i := range 64 {
		p, s := newProbe(t, e.GPU), streams[i%len(streams)]
		own, _ := p.run(t, s)
		wg.Go(func() {
			for range 50 {
				stream, _ := p.run(t, s)
				Equal(t, stream, own)
			}
		})
	}
	wg.Wait()
	if n := count(t, cublas.GetVersion); n < 1 || n > len(streams)*(1+perPlan) {
		t.Errorf("%d streams have %d handles and descriptors", len(streams), n)
	}
}

func testSolversOfStreams(t *testing.T, e *Env) {
	streams, seen := newStreams(t, e.GPU, blas.MaxBusySolvers+1), map[cusolver.Handle]bool{}
	solverOf := func(s *cuda.Stream) cusolver.Handle { return Must(blas.SolverOf(s))(t) }
	for _, s := range streams {
		seen[solverOf(s)] = true
		OK(t, e.GPU.Wait(t.Context()))
	}
	Equal(t, len(seen), 1) // its work had finished each time

	work := alloc[float32](e, len(streams))
	OK(t, e.GPU.Wait(t.Context()))
	resume := e.Fake.Pause()
	defer resume()
	waits := e.Fake.Calls("cuStreamWaitEvent")
	for i, s := range streams[1:] {
		OK(t, Must(work.View(i, i+1))(t).ZeroAsync(s))
		h := solverOf(s)
		seen[h] = true
		Equal(t, solverOf(s), h)
	}
	Equal(t, len(seen), blas.MaxBusySolvers)
	Equal(t, e.Fake.Calls("cuStreamWaitEvent"), waits)
	Equal(t, seen[solverOf(streams[0])], true)
	Equal(t, e.Fake.Calls("cuStreamWaitEvent"), waits+1)
}

func testTwoOpens(t *testing.T, e *Env) {
	p := newProbe(t, e.GPU)
	var handles []int
	for range 3 {
		other := Must(cuda.Open(0))(t)
		s := Must(other.NewStream())(t)
		workspace := p.workspace(t, s)
		handles = append(handles, count(t, cublas.GetVersion))
		OK(t, errors.Join(s.Close(), other.Close()))
		Equal(t, allocated(workspace), false)
		Equal(t, count(t, cublas.GetVersion), handles[0])
	}
}

const perPlan = 4 // descriptors

func testPlans(t *testing.T, e *Env) {
	const most = blas.MaxPlans + 20
	c, a := blas.NewMatrix(alloc[float32](e, 4*most), 0, 4), blas.NewMatrix(alloc[float32](e, 4*most), 0, 4)
	b := blas.NewMatrix(a.Data, 4, 4)
	for rows := 1; rows <= most; rows++ {
		c.Rows, a.Rows = rows, rows
		OK(t, blas.Gemm(e.Stream, c, a, b, blas.Options{}))
	}
	Equal(t, count(t, cublas.GetVersion), 1+perPlan*blas.MaxPlans)

	c.Cols, b.Cols = 3, 3
	Fails(t, blas.Gemm(e.Stream, c, a, b, blas.Options{Activation: blas.ReLU}), cuda.ErrNotSupported, "no kernel")
	OK(t, blas.Gemm(e.Stream, c, a, b, blas.Options{}))
}

func testFailingLibrary(t *testing.T, e *Env) {
	p := newProbe(t, e.GPU)
	fail := func() error { return blas.Gemm(e.Stream, p.c, p.a, p.a, blas.Options{Alpha: blas.Times(-1)}) }
	Fails(t, fail(), cuda.ErrOutOfMemory, "multiply matrices")
	Fails(t, fail(), cublas.ErrAllocFailed)
	OK(t, p.queue(e.Stream))
	e.Fake.FailNext("cuStreamQuery", cu.ErrIllegalAddress)
	err := fail()
	Fails(t, err, cuda.ErrPoisoned)
	Equal(t, errors.Is(err, cuda.ErrOutOfMemory), false)
}

func useOnce(*testing.T) (err error) {
	gpu, err := cuda.Open(0)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, gpu.Close()) }()
	s, err := gpu.NewStream()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	data, err := mem.Alloc[float32](gpu, 8)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, data.Close()) }()
	c := blas.NewMatrix(data, 2, 2)
	a, err := blas.NewMatrix(data, 4, 2).View(2, 0, 2, 2)
	if err != nil {
		return err
	}
	return blas.Gemm(s, c, a, a, blas.Options{})
}

func testSolversBesideABlockedStream(t *testing.T, e *Env) {
	streams := newStreams(t, e.GPU, 40)
	defer Block(t, streams[0])()
	busy := Must(blas.SolverOf(streams[0]))(t)
	seen := map[cusolver.Handle]bool{}
	for _, s := range streams[1:] {
		h := Must(blas.SolverOf(s))(t)
		if seen[h] = true; h == busy {
			t.Fatal("a stream got the blocked one's handle")
		}
		OK(t, s.Wait(t.Context()))
	}
	Equal(t, len(seen), 1)
}
