package algo_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/cudagen/cudagen/bindings/cu"
	. "github.com/cudagen/cudagen/internal/testing/gputest"
	"github.com/cudagen/cudagen/internal/testing/testenv"
	"github.com/cudagen/cudagen/wrappers/algo"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/cudatest"
	"github.com/cudagen/cudagen/wrappers/mem"
)

// nothing is a buffer for a preparation.
func nothing[T any]() *mem.Buffer[T] { return nil }

// callForNumbers names every kernel.
func callForNumbers[T algo.Number](s *cuda.Stream) error {
	x, at := nothing[T](), nothing[int64]()
	return errors.Join(
		algo.Copy(s, x, algo.Convert[T](algo.Sequence(0, 0.5, 1))),
		algo.SumAsync(s, x, x),
		algo.ArgMaxAsync(s, at, x),
		algo.Scan(s, x, x, algo.Minimum[T]()),
		algo.UniqueAsync(s, x, at, x),
		algo.SelectPairsAsync(s, x, at, at, x, at, algo.Where("x < y", algo.Zip("y", at))),
		algo.ReduceByKeyAsync(s, x, x, at, x, x, algo.Add[T]()),
		algo.Sort(s, x, x, algo.Ascending),
		algo.TopK(s, x, at, x, algo.Largest()),
		algo.Histogram(s, at, x, 0, 1),
		algo.Gather(s, x, x, at),
		algo.Scatter(s, x, x, at),
		algo.LowerBound(s, at, x, x))
}

// callForValues names the kernels that take any type.
func callForValues[T any](s *cuda.Stream) error {
	x, at, op := nothing[T](), nothing[int64](), algo.Operator("b", *new(T))
	return errors.Join(
		algo.ReduceAsync(s, x, x, op),
		algo.ExclusiveScan(s, x, x, op),
		algo.PartitionAsync(s, x, at, x, algo.Where("i % 3 == y", algo.Zip("y", at))),
		algo.SelectPairsAsync(s, x, x, at, x, x, algo.Where("i % 3")),
		algo.ReduceByKeyAsync(s, at, x, at, at, x, op),
		algo.SortPairs(s, at, x, at, x, algo.Ascending),
		algo.Gather(s, x, x, at),
		algo.Scatter(s, x, x, at))
}

// A model is a GPU to imitate.
type model struct{ major, minor, sharedKiB int32 }

func prepareOn(t *testing.T, m model, calls ...func(s *cuda.Stream) error) {
	t.Run(fmt.Sprintf("sm_%d%d", m.major, m.minor), func(t *testing.T) {
		fake := cudatest.NewFake(t, cudatest.FakeOptions{})
		fake.SetAttribute(0, cu.DeviceAttributeComputeCapabilityMajor, m.major)
		fake.SetAttribute(0, cu.DeviceAttributeComputeCapabilityMinor, m.minor)
		fake.SetAttribute(0, cu.DeviceAttributeMaxSharedMemoryPerBlockOptin, m.sharedKiB<<10)
		gpu := Keep(cuda.Open(0))(t)
		for _, call := range calls {
			OK(t, algo.Prepare(t.Context(), gpu, call))
		}
		if loaded := fake.Calls("cuModuleLoadData"); loaded < 7*len(calls) {
			t.Errorf("only %d modules were loaded", loaded)
		}
	})
}

// This has the fake's own model and runs in this process, so later tests of float32 find their kernels in the cache.
func TestEveryKernelCompiles(t *testing.T) {
	skipIfShort(t, "it compiles some twenty modules")
	needsNVRTC(t)
	prepareOn(t, model{9, 0, 227}, callForNumbers[float32])
}

func TestEveryKernelCompilesWithTheOldestAndTheNewestNVRTC(t *testing.T) {
	skipIfShort(t, "it compiles every kernel four times over")
	type wide struct{ A [5]float64 }
	testenv.EachCompiler(t, func(t *testing.T, set testenv.CompilerSet) {
		switch set.Name {
		case "12.0":
			prepareOn(t, model{7, 0, 96}, callForNumbers[mem.BFloat16], callForValues[wide])
			prepareOn(t, model{9, 0, 227}, callForNumbers[int64])
		case "13.4":
			prepareOn(t, model{7, 5, 64}, callForNumbers[float64], callForValues[[3]uint8])
			prepareOn(t, model{12, 0, 99}, callForNumbers[int8])
		default:
			t.Skip("it is neither the oldest nor the newest")
		}
	})
}
