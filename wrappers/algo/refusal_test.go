package algo_test

import (
	"context"
	"math"
	"runtime"
	"testing"

	"github.com/cudagen/cudagen/bindings/cu"
	. "github.com/cudagen/cudagen/internal/testing/gputest"
	"github.com/cudagen/cudagen/wrappers/algo"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/cudatest"
	"github.com/cudagen/cudagen/wrappers/graph"
	"github.com/cudagen/cudagen/wrappers/mem"
)

func alloc[T any](e *Env, n int) *mem.Buffer[T] {
	e.T.Helper()
	return Keep(mem.Alloc[T](e.GPU, n))(e.T)
}

func upload[T any](e *Env, data ...T) *mem.Buffer[T] {
	e.T.Helper()
	return Keep(mem.Upload(e.Stream, data))(e.T)
}

// chain adds 1 to x, in each of so many steps.
func chain(x algo.Source[float32], steps int) algo.Lazy[float32] {
	if steps > 1 {
		x = chain(x, steps-1)
	}
	return algo.Map[float32](x, "x + 1")
}

type strangeSource struct{ *mem.Buffer[float32] }

func TestMistakesAreRefusedBeforeAnythingIsCompiled(t *testing.T) {
	e := Fake(t, cudatest.FakeOptions{})
	ctx, s := t.Context(), e.Stream
	x, y, few, at := alloc[float32](e, 12), alloc[float32](e, 12), alloc[float32](e, 5), alloc[int32](e, 12)
	count, add, all := alloc[int64](e, 1), algo.Add[float32](), algo.Where("true")
	head, tail := Must(x.View(0, 8))(t), Must(x.View(4, 12))(t)
	none, fewAt := mem.Null[float32](), Must(at.View(0, 5))(t)
	byAt := algo.Where("y", algo.Zip("y", at))
	long := algo.Sequence[float32](1<<32, 0, 1)
	deep := algo.Map[float32](x, "x")
	for range 20 {
		deep = algo.Map[float32](deep, "x + y", algo.Zip("y", deep))
	}
	for phrase, err := range map[string]error{
		"destination has 5 elements, and the source 12": algo.Copy(s, few, x),
		"overlaps the source without being the same":    algo.Scan(s, head, tail, add),
		"without being the same elements":               algo.Copy(s, Must(mem.Cast[uint16](x))(t), algo.Map[uint16](algo.Sequence(24, 0, 1), "x", algo.Zip("y", Must(Must(x.Bytes())(t).View(0, 24))(t)))),
		"the destination overlaps the source":           Err(algo.Select(ctx, s, x, x, all)),
		"the destination overlaps the predicate":        algo.SelectAsync(s, y, count, x, algo.Where("y", algo.Zip("y", y))),
		"the destination overlaps indices":              algo.Gather(s, at, algo.Sequence[int32](12, 0, 1), at),
		"dstValues overlaps dstKeys":                    algo.SortPairs(s, x, x, y, y, algo.Ascending),
		"dstKeys overlaps keys":                         Err(algo.SelectPairs(ctx, s, x, at, x, algo.Convert[int32](y), all)),
		"dstValues overlaps values":                     algo.SelectPairsAsync(s, at, y, count, algo.Convert[int32](x), y, all),
		"dstValues overlaps the predicate":              Err(algo.SelectPairs(ctx, s, few, fewAt, x, algo.Convert[int32](x), byAt)),
		"keys has 12 elements, and values 5":            Err(algo.SelectPairs(ctx, s, y, at, x, algo.Convert[int32](few), all)),
		"dstKeys has 5 elements, and dstValues 12":      Err(algo.SelectPairs(ctx, s, few, y, x, x, all)),
		"read-only":                              algo.Sort(s, x.ReadOnly(), y, algo.Ascending),
		"the order 2":                            algo.Sort(s, x, y, 2),
		"has 12 elements, and must have 1":       algo.SumAsync(s, y, x),
		"no whole number of rows of 5":           algo.SumRows(s, few, x, 5),
		"has 3 rows of 4, and the destination 5": algo.MaxRows(s, few, x, 4),
		"1 element or more, not 0":               algo.TopK(s, few, fewAt, x, algo.Largest().PerRow(0)),
		"cannot be shared among 3 rows":          algo.TopK(s, few, fewAt, x, algo.Largest().PerRow(4)),
		"k is 12, and there are only 5":          algo.TopK(s, y, at, few, algo.Smallest()),
		"int32, which cannot hold the position":  algo.TopK(s, few, fewAt, long, algo.Smallest()),
		"cannot hold the position 4294967295":    algo.ArgMinAsync(s, Must(at.View(0, 1))(t), long),
		"cannot hold the position 4294967296":    algo.LowerBound(s, at, long, x),
		"the input is empty":                     Err(algo.ArgMax(ctx, s, none)),
		"from 1 to 1 is empty":                   algo.Histogram(s, at, x, 1, 1),
		"from 0 to +Inf":                         algo.Histogram(s, at, x, 0, float32(math.Inf(1))),
		"from 2 to 1 is empty":                   algo.Histogram(s, at, x, 2, mem.NewFloat16(1)),
		"cannot be of mem.Float16":               Err(algo.Sum(ctx, s, algo.Sequence[mem.Float16](4, 0, 1))),
		"cannot be of mem.BFloat16":              Err(algo.Sequence[mem.BFloat16](4, 0, 1).Download(ctx, s)),
		"from 3 to 2 is empty":                   algo.Histogram(s, count, at, 3, 2),
		"are not both values of int32":           algo.Histogram(s, count, at, 0, 1<<31),
		"0.5 and 1 are not both values":          algo.Histogram(s, count, at, 0.5, 1),
		"Copy a part of it":                      algo.Copy(s, y, chain(x, 250)),
		"counts has no elements":                 algo.Histogram(s, mem.Null[int](), x, 0, 1),
		"indices are integers, not mem.Float16":  algo.Gather(s, x, y, alloc[mem.Float16](e, 12)),
		`"y" has 5 elements, and the source 12`:  algo.Copy(s, y, algo.Map[float32](x, "y", algo.Zip("y", few))),
		`"v": the type string holds Go pointers`: algo.Copy(s, y, algo.Map[float32](x, "x", algo.With("v", "text"))),
		"the limit is 4096":                      algo.Copy(s, y, algo.Map[float32](algo.Map[[1025]int32](x, "{}"), "0")),
		"bytes of arguments":                     algo.Copy(s, y, algo.Map[float32](x, "x", algo.With("v", [1000]int32{}))),
		"the limit for an operator is 256":       Err(algo.Reduce(ctx, s, alloc[[65]int32](e, 1), algo.Operator("a", [65]int32{}))),
		"is a Zip":                               algo.Scan(s, y, x, algo.Operator("a", float32(0), algo.Zip("y", x))),
		"too many steps":                         algo.Copy(s, y, deep),
		"not -1":                                 Err(algo.Sum(ctx, s, algo.Convert[int](algo.Sequence(-1, 0, 1)))),
		"the Op is the zero value":               algo.Scan(s, y, x, algo.Op[float32]{}),
		"the Lazy is the zero value":             Err(algo.Unique(ctx, s, y, algo.Lazy[float32]{})),
		"an Arg is the zero value":               algo.Copy(s, y, algo.Map[float32](x, "x", algo.Arg{})),
		"this is a algo_test.strangeSource":      algo.Copy(s, y, strangeSource{x}),
	} {
		Fails(t, err, cuda.ErrInvalidValue, phrase)
	}
	Fails(t, Err(algo.Min(ctx, s, none)), algo.ErrEmpty)

	closed := alloc[float32](e, 12)
	OK(t, closed.Close())
	Fails(t, algo.Copy(s, y, algo.Map[float32](x, "y", algo.Zip("y", closed))), cuda.ErrClosed, "the source")
	Fails(t, algo.Copy(s, nil, x), cuda.ErrClosed, "the destination")
	Fails(t, algo.Copy(s, y, nil), cuda.ErrClosed, "source")
	Fails(t, Err(algo.Max(ctx, s, nothing[float32]())), cuda.ErrClosed, "the source")
	Fails(t, algo.TopK(nil, few, fewAt, x, algo.Largest()), cuda.ErrClosed, "stream")
	Fails(t, algo.Prepare(ctx, nil, func(*cuda.Stream) error { return nil }), cuda.ErrClosed, "context")
	Equal(t, e.Fake.Calls("cuModuleLoadData"), 0)
}

func TestAnOldGPUIsNamed(t *testing.T) {
	fake := cudatest.NewFake(t, cudatest.FakeOptions{})
	fake.SetAttribute(0, cu.DeviceAttributeComputeCapabilityMajor, 6)
	gpu := Keep(cuda.Open(0))(t)
	Fails(t, algo.Prepare(t.Context(), gpu, callForNumbers[int8]), cuda.ErrNotSupported, "sm_70", "sm_60")
}

func TestAWaitInACaptureIsRefusedAndDoesItNoHarm(t *testing.T) {
	needsNVRTC(t)
	Each(t, func(t *testing.T, e *Env) {
		x, sum := upload[float32](e, 1, 2, 3), alloc[float32](e, 1)
		g := Keep(graph.Capture(e.GPU, func(s *cuda.Stream) error {
			Fails(t, Err(algo.Sum(context.Background(), s, x)), cuda.ErrStreamCaptureUnsupported, "Async")
			return algo.SumAsync(s, sum, x)
		}))(t)
		OK(t, Keep(g.Instantiate(graph.ExecOptions{}))(t).Launch(e.Stream))
		if got := Must(sum.Download(t.Context(), e.Stream))(t); e.Fake == nil {
			Equal(t, got, []float32{6})
		}
	})
}

func TestAnotherLibrarysCaptureIsRefusedAndUnharmed(t *testing.T) {
	Each(t, func(t *testing.T, e *Env) {
		in, raw := e.GPU.In(), cu.Stream(0)
		OK(t, in.StreamCreate(&raw, uint32(cu.StreamNonBlocking)))
		t.Cleanup(func() { OK(t, in.StreamDestroy(raw)) })
		s, x := Keep(e.GPU.BorrowStream(raw))(t), alloc[int32](e, 1<<20)

		runtime.LockOSThread() // a global capture ends on the thread that began it
		defer runtime.UnlockOSThread()
		mode := cu.StreamCaptureModeGlobal
		if e.Fake != nil {
			mode = cu.StreamCaptureModeRelaxed // it has no other
		}
		OK(t, in.StreamBeginCapture(raw, mode))
		Fails(t, algo.Sort(s, x, x, algo.Ascending), cuda.ErrStreamCaptureUnsupported, "graph.Capture")
		var captured cu.Graph
		OK(t, in.StreamEndCapture(raw, &captured))
		OK(t, in.GraphDestroy(captured))
	})
}
