package main

import (
	"errors"
	"testing"
)

func TestSummarize(t *testing.T) {
	got := summarize([]float64{40, 10, 900, 30, 20}, []float64{10, 10, 100, 15, 20}, []float64{0, 2, 2, 2, 9})
	if want := (result{ours: 30, baseline: 15, ratio: 2, spread: 1.5, allocs: 2}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestTargets(t *testing.T) {
	for _, c := range []struct {
		target target
		res    result
		want   bool
	}{
		{target{atMost: 1.05}, result{ratio: 1.05, allocs: 3}, true},
		{target{atMost: 1.05}, result{ratio: 1.06}, false},
		{target{atMost: 1.05, noAllocs: true}, result{ratio: 1, allocs: 0.5}, false},
		{target{atLeast: 4}, result{ratio: 0.25}, true},
		{target{atLeast: 4}, result{ratio: 0.26}, false},
	} {
		if got := c.target.metBy(c.res); got != c.want {
			t.Errorf("%v met by %+v: %v, want %v", c.target, c.res, got, c.want)
		}
	}
}

var sink *[64]byte

func TestMeasureInterleavesAndCountsOurAllocations(t *testing.T) {
	var order string
	side := func(name string, allocations int) loop {
		return func(n int) error {
			for range n * allocations {
				sink = new([64]byte)
			}
			order += name
			return nil
		}
	}
	res, err := measure(row{ours: side("a", 2), baseline: []loop{side("b", 5), side("c", 0)}, n: 1000}, 3)
	if err != nil || order != "abcbcacababc" || int(res.allocs) != 2 {
		t.Errorf("order %q, %v allocations, error %v", order, res.allocs, err)
	}
}

func TestMeasureStopsAtAnError(t *testing.T) {
	broken := errors.New("broken")
	_, err := measure(row{ours: func(int) error { return nil }, baseline: []loop{func(int) error { return broken }}, n: 1}, 3)
	if !errors.Is(err, broken) {
		t.Errorf("got %v, want %v", err, broken)
	}
}
