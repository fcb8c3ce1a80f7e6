package algo_test

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cudagen/cudagen/bindings/cu"
	. "github.com/cudagen/cudagen/internal/testing/gputest"
	"github.com/cudagen/cudagen/wrappers/algo"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/cudatest"
	"github.com/cudagen/cudagen/wrappers/graph"
	"github.com/cudagen/cudagen/wrappers/mem"
)

// These are about what a long-running program needs: kernels made ahead of time, deadlines, and bounded memory.
// They use float32 where any type would do, to share their compiles. They allocate little, as the fake fills its memory.

// floats returns a buffer of so many MiB.
func floats(e *Env, mib int) *mem.Buffer[float32] { return alloc[float32](e, mib<<20/4) }

func loads(e *Env) int { return e.Fake.Calls("cuModuleLoadData") }

func TestAfterPrepareNoLengthAndNoValueCompiles(t *testing.T) {
	skipIfShort(t, "it compiles every path of TopK and Sort")
	needsNVRTC(t)
	e := Fake(t, cudatest.FakeOptions{})
	serve := func(s *cuda.Stream, x, best *mem.Buffer[int8], at *mem.Buffer[int32], shift, width int) error {
		shifted := algo.Map[int8](x, "x + shift", algo.With("shift", shift))
		return errors.Join(algo.TopK(s, best, at, shifted, algo.Largest().PerRow(width)), algo.Sort(s, x, x, algo.Descending))
	}
	OK(t, algo.Prepare(t.Context(), e.GPU, func(s *cuda.Stream) error { return serve(s, nil, nil, nil, 0, 0) }))
	Equal(t, len(e.Fake.Launches()), 0)
	prepared := loads(e)
	for _, size := range []struct{ rows, width, k int }{{1, 10, 1}, {1, 1 << 20, 2000}, {9, 5000, 4000}, {100, 1000, 10}} {
		x := Must(alloc[int8](e, size.rows*size.width+1).View(1, size.rows*size.width+1))(t)
		OK(t, serve(e.Stream, x, alloc[int8](e, size.rows*size.k), alloc[int32](e, size.rows*size.k), size.k, size.width))
	}
	Equal(t, loads(e), prepared)
}

func expired(t *testing.T, after time.Duration) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), after)
	t.Cleanup(cancel)
	return ctx
}

func TestACompileOutlastsTheDeadlineThatStartedIt(t *testing.T) {
	needsNVRTC(t)
	e := Fake(t, cudatest.FakeOptions{})
	t.Setenv("CUDAGEN_CACHE", "off")
	x := alloc[int16](e, 100)
	Fails(t, Err(algo.Sum(expired(t, time.Millisecond), e.Stream, x)), context.DeadlineExceeded)
	Eventually(t, "the kernels were loaded", func() bool { return loads(e) == 1 })
	Must(algo.Sum(t.Context(), e.Stream, x))(t)
	Equal(t, loads(e), 1)
}

func TestAContextMayCloseDuringACompile(t *testing.T) {
	needsNVRTC(t)
	fake := cudatest.NewFake(t, cudatest.FakeOptions{})
	t.Setenv("CUDAGEN_CACHE", "off")
	gpu := Must(cuda.Open(0))(t)
	Fails(t, algo.Prepare(expired(t, 20*time.Millisecond), gpu, func(s *cuda.Stream) error {
		return algo.Scan(s, nothing[int](), nothing[int](), algo.Add[int]())
	}), context.DeadlineExceeded)
	OK(t, gpu.Close())
	Eventually(t, "all was freed", func() bool { return len(fake.Leaks()) == 0 })
}

func TestAbandonedResultsReachNoLaterCall(t *testing.T) {
	needsNVRTC(t)
	Each(t, func(t *testing.T, e *Env) {
		ones, twos, other := upload[float32](e, 1, 1, 1), upload[float32](e, 2, 2, 2), Keep(e.GPU.NewStream())(t)
		Must(algo.Sum(t.Context(), e.Stream, ones))(t)
		for range unlessShort(3, 1) {
			release := Block(t, e.Stream)
			for range 200 {
				Fails(t, Err(algo.Sum(expired(t, 100*time.Microsecond), e.Stream, ones)), context.DeadlineExceeded)
			}
			release()
			for range 300 {
				if got := Must(algo.Sum(t.Context(), other, twos))(t); e.Fake == nil && got != 6 {
					t.Fatalf("the sum is %v", got)
				}
			}
			OK(t, e.Stream.Wait(t.Context()))
		}
		if e.Fake != nil {
			Equal(t, e.Fake.Calls("cuMemHostAlloc") <= 2, true) // one is for uploads
		}
	})
}

func TestALongRunOfQueuedCallsKeepsFewSlots(t *testing.T) {
	needsNVRTC(t)
	e := Fake(t, cudatest.FakeOptions{})
	e.Fake.RecordLaunches(false)
	x, y, at := alloc[float32](e, 4), alloc[float32](e, 4), alloc[int64](e, 4)
	for range 20_000 {
		OK(t, algo.Gather(e.Stream, y, x, at))
	}
	if slabs := e.Fake.Calls("cuMemHostAlloc"); slabs > 8 {
		t.Errorf("it took %d slabs", slabs)
	}
}

func TestEvictedKernelsLastAsLongAsTheirWorkAndGraphs(t *testing.T) {
	needsNVRTC(t)
	algo.LimitPrograms(t, 2)
	Each(t, func(t *testing.T, e *Env) {
		x := upload[int32](e, 0)
		add := func(s *cuda.Stream, n int) error { return algo.Copy(s, x, algo.Map[int32](x, fmt.Sprint("x + ", n))) }
		g := Must(graph.Capture(e.GPU, func(s *cuda.Stream) error { return add(s, 100) }))(t)
		exec := Keep(g.Instantiate(graph.ExecOptions{}))(t)
		OK(t, g.Close())
		for n := range 5 {
			OK(t, add(e.Stream, n))
		}
		OK(t, exec.Launch(e.Stream))
		if got := Must(x.Download(t.Context(), e.Stream))(t); e.Fake == nil {
			Equal(t, got, []int32{110})
		} else {
			Eventually(t, "three were unloaded", func() bool { return e.Fake.Calls("cuModuleUnload") == 3 })
		}
	})
}

func temporaryMiB(e *Env) int { return int(Must(algo.TemporaryBytes(e.GPU))(e.T) >> 20) }

// takeTemporaryMemory makes a call that needs 64 MiB, which is more than the pool keeps for good, and returns it.
func takeTemporaryMemory(e *Env) func() error {
	if testing.Short() && e.Fake == nil {
		e.T.Skip("a sanitizer would take minutes")
	}
	x := floats(e, 64)
	call := func() error { return algo.Sort(e.Stream, x, x, algo.Ascending) }
	OK(e.T, call())
	Equal(e.T, temporaryMiB(e) >= 64, true)
	return call
}

func TestTemporaryMemoryMakesRoomForAnAllocation(t *testing.T) {
	needsNVRTC(t)
	Each(t, func(t *testing.T, e *Env) {
		again := takeTemporaryMemory(e)
		nearlyAll := Must(e.GPU.Device().TotalMemory())(t) - 32<<20
		Fails(t, Err(mem.Alloc[uint8](e.GPU, nearlyAll)), cuda.ErrOutOfMemory)
		Equal(t, temporaryMiB(e), 0)
		OK(t, again())
	})
}

func TestASortWithoutRoomFailsAndDoesNoHarm(t *testing.T) {
	needsNVRTC(t)
	e := Fake(t, cudatest.FakeOptions{Memory: 64 << 20})
	x, rest := floats(e, 25), floats(e, 31)
	Fails(t, algo.Sort(e.Stream, x, x, algo.Ascending), cuda.ErrOutOfMemory, "temporary memory")
	Equal(t, len(e.Fake.Launches()), 0)
	OK(t, rest.Close())
	OK(t, algo.Sort(e.Stream, x, x, algo.Ascending))
}

func TestSortsThatDoNotFitTogetherTakeTurns(t *testing.T) {
	needsNVRTC(t)
	e := Fake(t, cudatest.FakeOptions{Memory: 64 << 20})
	x, y := floats(e, 19), floats(e, 19)
	OK(t, algo.Prepare(t.Context(), e.GPU, func(s *cuda.Stream) error { return algo.Sort(s, x, x, algo.Ascending) }))
	other, resume := Keep(e.GPU.NewStream())(t), e.Fake.Pause()
	defer resume()
	OK(t, algo.Sort(e.Stream, x, x, algo.Ascending))
	tries := func() int { return e.Fake.Calls("cuMemAllocFromPoolAsync") }
	before, second := tries(), make(chan error, 1)
	// The fake counts memory as free once its free is queued, so it has to be told to refuse both immediate tries.
	e.Fake.FailNext("cuMemAllocFromPoolAsync", cu.ErrOutOfMemory)
	e.Fake.FailNext("cuMemAllocFromPoolAsync", cu.ErrOutOfMemory)
	go func() { second <- algo.Sort(other, y, y, algo.Ascending) }()
	Eventually(t, "the second ran out of memory", func() bool { return tries() >= before+2 })
	Equal(t, len(second), 0)
	resume()
	OK(t, <-second)
	Equal(t, tries(), before+3)
}

func TestUnusedTemporaryMemoryGoesBack(t *testing.T) {
	skipIfShort(t, "it waits for two trims")
	needsNVRTC(t)
	Each(t, func(t *testing.T, e *Env) {
		again := takeTemporaryMemory(e)
		Eventually(t, "it went back", func() bool { return temporaryMiB(e) <= 32 })
		OK(t, again())
	})
}

func TestADeviceWithoutPools(t *testing.T) {
	needsNVRTC(t)
	fake := cudatest.NewFake(t, cudatest.FakeOptions{})
	fake.SetAttribute(0, cu.DeviceAttributeMemoryPoolsSupported, 0)
	gpu := Keep(cuda.Open(0))(t)
	s, x := Keep(gpu.NewStream())(t), Keep(mem.Alloc[float32](gpu, 1<<20))(t)
	OK(t, algo.Scan(s, x, x, algo.Minimum[float32]()))
	Equal(t, len(fake.Launches()), 1)
}

func TestEveryDriverFailureIsReportedAndLeaksNothing(t *testing.T) {
	needsNVRTC(t)
	FailEachCall(t, func(t *testing.T) (err error) {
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
		_, err = algo.Sum(t.Context(), s, algo.Sequence(1<<20, 0, 1))
		return err
	})
}

func TestAnAllocationThatCannotFitFailsWhileOthersSort(t *testing.T) {
	skipIfShort(t, "it keeps eight goroutines sorting")
	needsNVRTC(t)
	e := Fake(t, cudatest.FakeOptions{Memory: 160 << 20})
	floats(e, 32)
	x := floats(e, 4)
	OK(t, algo.Sort(e.Stream, x, x, algo.Ascending))
	e.Fake.SetDuration(e.Fake.Launches()[0].Kernel, time.Millisecond)
	e.Fake.RecordLaunches(false)
	sorting, stop := context.WithTimeout(t.Context(), 20*time.Second)
	var sorters sync.WaitGroup
	for range 8 {
		x, s := floats(e, 4), Keep(e.GPU.NewStream())(t)
		OK(t, algo.Sort(s, x, x, algo.Ascending))
		sorters.Go(func() {
			for sorting.Err() == nil {
				if err := errors.Join(algo.Sort(s, x, x, algo.Ascending), algo.Sort(s, x, x, algo.Ascending), s.Wait(t.Context())); err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	Fails(t, Err(mem.Alloc[uint8](e.GPU, 100<<20)), cuda.ErrOutOfMemory)
	Equal(t, sorting.Err(), nil)
	stop()
	sorters.Wait()
}

func TestAScatterNeedsMemoryForItsIndicesAlone(t *testing.T) {
	needsNVRTC(t)
	e := Fake(t, cudatest.FakeOptions{})
	pixels := alloc[[3]uint8](e, 12<<20) // a claim for each would take 48 MiB or more
	OK(t, algo.Scatter(e.Stream, pixels, alloc[[3]uint8](e, 1), alloc[int32](e, 1)))
	Equal(t, temporaryMiB(e) <= 32, true)
}

func TestPrepareIgnoresTheLengthsOfLazyInputs(t *testing.T) {
	needsNVRTC(t)
	e := Fake(t, cudatest.FakeOptions{})
	weights := alloc[float32](e, 10)
	OK(t, algo.Prepare(t.Context(), e.GPU, func(s *cuda.Stream) error {
		Equal(t, Must(algo.Sequence[int32](3, 1, 1).Download(t.Context(), s))(t), []int32{0, 0, 0})
		return Err(algo.Sum(t.Context(), s, algo.Map[float32](nothing[float32](), "x * w", algo.Zip("w", weights))))
	}))
	Equal(t, loads(e), 2)
}

// A driver call that synchronizes the context would ruin a capture on any goroutine.
func TestACaptureSurvivesWhatOtherCallsSetUp(t *testing.T) {
	e := GPU(t)
	x, sum := alloc[int32](e, 1<<21), alloc[int32](e, 1)
	deep := algo.Map[int32](algo.Map[[1024]int32](algo.Sequence[int32](1, 0, 0), "{x}"), "x[x[0]]")
	for _, step := range []struct {
		name string
		run  func() error
	}{
		{"the first call", func() error { return algo.Copy(e.Stream, x, algo.Sequence[int32](x.Len(), 0, 1)) }},
		{"temporary memory", func() error { return algo.SumAsync(e.Stream, sum, x) }},
		{"a kernel with a large stack", func() error { return algo.Copy(e.Stream, sum, deep) }},
		{"a free", func() error { return errors.Join(alloc[int32](e, 1<<20).Close(), e.GPU.Wait(t.Context())) }},
		{"a graph's life", func() error {
			g := Must(graph.Capture(e.GPU, func(s *cuda.Stream) error { return algo.SumAsync(s, sum, x) }))(t)
			exec := Must(g.Instantiate(graph.ExecOptions{}))(t)
			return errors.Join(exec.Launch(e.Stream), exec.Close(), g.Close(), e.GPU.Wait(t.Context()))
		}},
		{"a trim", func() error {
			pixels := alloc[[3]uint8](e, 1<<22) // their table of claims is 64 MiB
			err := algo.Scatter(e.Stream, pixels, algo.Map[[3]uint8](algo.Sequence(1<<22, 0, 1), "{}"), algo.Sequence(1<<22, 0, 1))
			Equal(t, temporaryMiB(e) > 32, true)
			Eventually(t, "the pool shrank", func() bool { return temporaryMiB(e) <= 32 })
			return err
		}},
	} {
		g, err := graph.Capture(e.GPU, func(s *cuda.Stream) error {
			other := alloc[int32](e, 1)
			OK(t, errors.Join(other.ZeroAsync(s), step.run(), e.Stream.Wait(t.Context())))
			return other.ZeroAsync(s)
		})
		if err != nil {
			t.Errorf("during %s: %v", step.name, err)
		}
		OK(t, g.Close())
	}
}

func TestADeadlineHoldsWhileMemoryIsShort(t *testing.T) {
	skipIfShort(t, "it compiles a kernel that no other test shares")
	needsNVRTC(t)
	e := Fake(t, cudatest.FakeOptions{Memory: 64 << 20})
	long := algo.Sequence[int32](1<<34, 0, 1) // its look-back takes some 33 MiB
	OK(t, algo.Prepare(t.Context(), e.GPU, func(s *cuda.Stream) error { return Err(algo.Unique(t.Context(), s, nil, long)) }))
	alloc[uint8](e, 48<<20)
	dst, parked := alloc[int32](e, 1), Must(mem.AllocManaged[uint8](e.GPU, 1<<20))(t)
	other := Keep(e.GPU.NewStream())(t)
	OK(t, alloc[uint8](e, 1).ZeroAsync(other))
	defer Block(t, other)()
	var unblocked atomic.Bool
	OK(t, errors.Join(other.Callback(func() { unblocked.Store(true) }), parked.Close()))
	Fails(t, Err(algo.Unique(expired(t, 50*time.Millisecond), e.Stream, dst, long)), context.DeadlineExceeded)
	Equal(t, unblocked.Load(), false)
}
