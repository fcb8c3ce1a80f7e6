package main

import (
	"context"

	"github.com/cudagen/cudagen/wrappers/algo"
	"github.com/cudagen/cudagen/wrappers/cuda"
)

// The lengths that have targets.
const (
	shortLength = 1 << 10
	longLength  = 1 << 28
)

// A work is one of the algorithms' rows, at any length.
type work struct {
	id, name    string // algo_cub.cu and algo_peer.py know it by its id
	ours        attempt
	baseline    library
	short, long float64 // the targets at the two lengths, as multiples of the baseline's time; 0 asks nothing
	firstCall   bool    // its first call is timed too
}

// An attempt does a work once and waits for it. It returns the number that the host gets, if there is one.
type attempt func(ctx context.Context, s *cuda.Stream, a *arrays) (float64, error)

var works = []work{
	{id: "sum", name: "sum", baseline: libCUB, short: 1, long: 1.02, firstCall: true,
		ours: func(ctx context.Context, s *cuda.Stream, a *arrays) (float64, error) {
			sum, err := algo.Sum(ctx, s, a.floats)
			return float64(sum), err
		}},
	{id: "scan_floats", name: "scan float32", baseline: libCUB, short: 1, long: 0.95, firstCall: true,
		ours: waited(func(s *cuda.Stream, a *arrays) error {
			return algo.Scan(s, a.outFloats, a.floats, algo.Add[float32]())
		})},
	{id: "scan_integers", name: "scan int32", baseline: libCUB, short: 1, long: 0.95,
		ours: waited(func(s *cuda.Stream, a *arrays) error {
			return algo.Scan(s, a.outIntegers, a.bytes, algo.Add[int32]())
		})},
	{id: "select", name: "select half", baseline: libCUB, short: 1, long: 1, firstCall: true,
		ours: func(ctx context.Context, s *cuda.Stream, a *arrays) (float64, error) {
			count, err := algo.Select(ctx, s, a.outFloats, a.floats, algo.Where("x > 0.5f"))
			return float64(count), err
		}},
	{id: "histogram", name: "histogram of 256", baseline: libCUB, long: 1.05,
		ours: waited(func(s *cuda.Stream, a *arrays) error {
			return algo.Histogram(s, a.bins, a.bytes, 0, histogramBins-1)
		})},
	{id: "sort_words", name: "sort uint32", baseline: libCUB, short: 1, long: 1.1, firstCall: true,
		ours: waited(func(s *cuda.Stream, a *arrays) error {
			return algo.Sort(s, a.out, a.words, algo.Ascending)
		})},
	{id: "sort_floats", name: "sort float32", baseline: libCUB, short: 1, long: 1.1,
		ours: waited(func(s *cuda.Stream, a *arrays) error {
			return algo.Sort(s, a.outFloats, a.floats, algo.Ascending)
		})},
	{id: "sort_pairs", name: "sort pairs", baseline: libCUB, short: 1, long: 1.1, firstCall: true,
		ours: waited(func(s *cuda.Stream, a *arrays) error {
			return algo.SortPairs(s, a.out, a.outValues, a.words, a.positions, algo.Ascending)
		})},
	{id: "top", name: "top 100", baseline: libPyTorch, long: 0.2, firstCall: true,
		ours: waited(func(s *cuda.Stream, a *arrays) error {
			return algo.TopK(s, a.top, a.topPositions, a.floats, algo.Largest())
		})},
	{id: "count", name: "count x*x + 1 > 1.5", baseline: libPyTorch, long: 0.12,
		ours: func(ctx context.Context, s *cuda.Stream, a *arrays) (float64, error) {
			count, err := algo.Sum(ctx, s, algo.Map[int64](a.floats, "x*x + 1 > limit", algo.With("limit", float32(1.5))))
			return float64(count), err
		}},
	// The floor of whatever reads and writes each element. In CUB's place is the runtime's copy.
	{id: "copy", name: "copy", baseline: libCUB,
		ours: waited(func(s *cuda.Stream, a *arrays) error { return algo.Copy(s, a.out, a.words) })},
}

func waited(queue func(s *cuda.Stream, a *arrays) error) attempt {
	return func(ctx context.Context, s *cuda.Stream, a *arrays) (float64, error) {
		if err := queue(s, a); err != nil {
			return 0, err
		}
		return 0, s.Wait(ctx)
	}
}

func (w work) targetAt(length int) target {
	switch length {
	case shortLength:
		return target{atMost: w.short}
	case longLength:
		return target{atMost: w.long}
	}
	return target{}
}
