package main

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"time"
)

// A loop does its work n times.
type loop func(n int) error

// A row is one comparison.
type row struct {
	name     string
	ours     loop
	baseline []loop // their times add up
	target   target
	n        int          // operations in one sample
	rounds   int          // if 0, the -rounds flag
	settle   func() error // if not nil, runs untimed after each sample
}

// A result gives the time of one operation in nanoseconds.
type result struct {
	ours, baseline float64 // medians
	ratio          float64 // the median of ours/baseline, each pair from one round
	spread         float64 // that ratio's interquartile range, as a share of it
	allocs         float64 // for one operation, in the median round
}

type measured struct {
	row
	result
}

// compare measures a row and prints it. A missed target is printed; it is not an error.
func (b *bench) compare(r row) error {
	res, err := measure(r, cmp.Or(r.rounds, b.rounds))
	if err != nil {
		return fmt.Errorf("%s: %w", r.name, err)
	}
	printRow(r, res)
	b.done = append(b.done, measured{r, res})
	return nil
}

func measure(r row, rounds int) (result, error) {
	sides := append([]loop{r.ours}, r.baseline...)
	var ours, baseline, allocs []float64
	for round := range rounds + 1 {
		var own, others, ownAllocs float64
		for i := range sides {
			side := (round + i) % len(sides) // no side always follows the same one
			ns, mallocs, err := r.sample(sides[side])
			if err != nil {
				return result{}, err
			}
			if side == 0 {
				own, ownAllocs = ns, mallocs
			} else {
				others += ns
			}
		}
		if round > 0 { // the first warms up
			ours, baseline, allocs = append(ours, own), append(baseline, others), append(allocs, ownAllocs)
		}
	}
	return summarize(ours, baseline, allocs), nil
}

func (r row) sample(side loop) (ns, mallocs float64, err error) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	start := time.Now()
	err = side(r.n)
	elapsed := time.Since(start)
	runtime.ReadMemStats(&after)
	if err == nil && r.settle != nil {
		err = r.settle()
	}
	return float64(elapsed) / float64(r.n), float64(after.Mallocs-before.Mallocs) / float64(r.n), err
}

func summarize(ours, baseline, allocs []float64) result {
	ratios := make([]float64, len(ours))
	for i := range ours {
		ratios[i] = ours[i] / baseline[i]
	}
	ratio := quantile(ratios, 0.5)
	return result{
		ours: quantile(ours, 0.5), baseline: quantile(baseline, 0.5), allocs: quantile(allocs, 0.5),
		ratio: ratio, spread: (quantile(ratios, 0.75) - quantile(ratios, 0.25)) / ratio,
	}
}

func quantile(values []float64, q float64) float64 {
	return slices.Sorted(slices.Values(values))[int(q*float64(len(values)-1)+0.5)]
}
