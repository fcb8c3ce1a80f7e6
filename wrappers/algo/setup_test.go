package algo_test

import (
	"context"
	"errors"
	"fmt"
	"hash/crc64"
	"io"
	"log"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"sync"
	"testing"
	"time"

	. "github.com/cudagen/cudagen/internal/testing/gputest"
	"github.com/cudagen/cudagen/internal/testing/testenv"
	"github.com/cudagen/cudagen/wrappers/algo"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/cudatest"
	"github.com/cudagen/cudagen/wrappers/jit"
	"github.com/cudagen/cudagen/wrappers/mem"
)

// TestMain gives the tests a compile cache of their own, as many have a context to themselves and the same kernels.
func TestMain(m *testing.M) {
	testenv.UseCompiler()
	cache, err := os.MkdirTemp("", "algo")
	if err == nil {
		err = os.Setenv("CUDAGEN_CACHE", cache)
	}
	if err != nil {
		log.Fatal(err)
	}
	status := m.Run()
	if err := os.RemoveAll(cache); err != nil {
		log.Print(err) // an abandoned compile may still be writing there
	}
	os.Exit(status)
}

// needsNVRTC is for a test that compiles kernels on the fake driver too.
func needsNVRTC(t *testing.T) {
	t.Helper()
	testenv.SkipIfEmulated(t)
	if _, err := jit.Info(); errors.Is(err, algo.ErrNoLibrary) {
		testenv.Missing(t, "NVRTC; run make toolkits")
	}
}

// skipIfShort is for a slow proof. No kernel may depend on one for its runs under compute-sanitizer.
func skipIfShort(t *testing.T, reason string) {
	t.Helper()
	if testing.Short() {
		t.Skip(reason)
	}
}

// Most of these tests' time goes into compiling, so they run in parallel and share their kernels through one context.
// GPU(t) cannot serve: its leak check sees the handles of every test in the process.
//
// The context is open exactly while users is above zero. Only parallel tests use it, and they start after the last
// sequential one, so it is never open while a fake driver is installed.
var sharedGPU struct {
	sync.Mutex
	users int
	gpu   *cuda.Context
	pool  *mem.Pool
}

func joinSharedGPU(t *testing.T) (*cuda.Context, *mem.Pool) {
	t.Helper()
	cudatest.RequireGPU(t)
	sharedGPU.Lock()
	defer sharedGPU.Unlock()
	if sharedGPU.users == 0 {
		sharedGPU.gpu = Must(cuda.Open(0))(t)
		sharedGPU.pool = Must(mem.NewPool(sharedGPU.gpu.Device(), mem.PoolOptions{ReleaseThreshold: 1 << 30}))(t)
	}
	sharedGPU.users++
	t.Cleanup(func() {
		sharedGPU.Lock()
		defer sharedGPU.Unlock()
		sharedGPU.users--
		if sharedGPU.users == 0 {
			OK(t, errors.Join(sharedGPU.pool.Close(), sharedGPU.gpu.Close()))
		}
	})
	return sharedGPU.gpu, sharedGPU.pool
}

// A rig is a test with a stream on the shared context. Every failure ends the test, and names the trial under way.
type rig struct {
	*testing.T
	ctx  context.Context
	gpu  *cuda.Context
	pool *mem.Pool
	s    *cuda.Stream
	rand *rand.Rand // seeded by the test's name

	trial   trial
	detail  string      // what else the trial has chosen
	offsets []int       // of the trial's views, in the order in which they were made
	outputs []func()    // each puts the canaries back into one of the trial's outputs
	owned   []io.Closer // closed when the trial ends
}

// onGPU makes t parallel, and skips it without a GPU.
func onGPU(t *testing.T) *rig {
	t.Helper()
	t.Parallel()
	return newRig(t)
}

func newRig(t *testing.T) *rig {
	t.Helper()
	r := &rig{T: t}
	r.gpu, r.pool = joinSharedGPU(t)
	r.s = r.newStream()
	r.rand = rand.New(rand.NewPCG(crc64.Checksum([]byte(t.Name()), crc64.MakeTable(crc64.ISO)), 1))
	ctx, cancel := context.WithTimeout(context.Background(), unlessShort(time.Minute, 5*time.Minute))
	r.ctx = ctx
	t.Cleanup(cancel)
	t.Cleanup(r.endTrial)
	return r
}

func (r *rig) newStream() *cuda.Stream { return Keep(r.gpu.NewStream())(r.T) }

// spawn runs a parallel subtest.
func (r *rig) spawn(name string, test func(r *rig)) {
	r.Run(name, func(t *testing.T) { test(onGPU(t)) })
}

// each runs test for every trial of the plan.
func (r *rig) each(plan []trial, test func(n int)) {
	for _, r.trial = range plan {
		test(r.trial.n)
		r.endTrial()
	}
}

// spawnEach is each in a parallel subtest.
func (r *rig) spawnEach(name string, plan []trial, test func(r *rig, n int)) {
	r.spawn(name, func(r *rig) {
		r.each(plan, func(n int) { test(r, n) })
	})
}

func (r *rig) endTrial() {
	var err error
	for _, handle := range slices.Backward(r.owned) {
		err = errors.Join(err, handle.Close())
	}
	r.owned = nil
	if !r.Failed() {
		OK(r, err)
	}
	r.detail, r.offsets, r.outputs = "", nil, nil
}

// note adds to the failures of this trial, in place of the last note.
func (r *rig) note(format string, args ...any) { r.detail = ", " + fmt.Sprintf(format, args...) }

func (r *rig) Fatal(args ...any) {
	r.Helper()
	r.T.Fatalf("%v%s, views at %v: %s", r.trial, r.detail, r.offsets, fmt.Sprint(args...))
}

func (r *rig) Fatalf(format string, args ...any) {
	r.Helper()
	r.Fatal(fmt.Sprintf(format, args...))
}

func (r *rig) Errorf(format string, args ...any) {
	r.Helper()
	r.Fatalf(format, args...)
}

// unlessShort chooses by -short, which is for compute-sanitizer: that runs kernels 10 to 100 times slower.
func unlessShort[V any](full, short V) V {
	if testing.Short() {
		return short
	}
	return full
}

func nameOfType[T any]() string { return reflect.TypeFor[T]().Name() }

// tabulate returns f(0) to f(n-1).
func tabulate[T any](n int, f func(i int) T) []T {
	values := make([]T, n)
	for i := range values {
		values[i] = f(i)
	}
	return values
}

func oneOf[T any](r *rig, choices ...T) T { return choices[r.rand.IntN(len(choices))] }
