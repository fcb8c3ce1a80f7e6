//go:build cgo && linux

package main

import (
	"errors"
	"fmt"
	"math"

	"github.com/cudagen/cudagen/wrappers/mem"
)

// sumTolerance is the share by which sums of floats may differ, as each library adds in its own order.
const sumTolerance = 1e-4

// check does a work once on each side and compares the results, so that a fast wrong answer fails.
func (f *field) check(w work, a *arrays) error {
	// What the row before left in the outputs must not pass for a result.
	err := errors.Join(a.out.FillAsync(f.stream, math.MaxUint32), a.outValues.FillAsync(f.stream, math.MaxUint32))
	if err != nil {
		return err
	}
	got, err := w.ours(f.ctx, f.stream, a)
	if err != nil {
		return err
	}
	if w.id == "top" {
		return f.checkTop(a)
	}
	want, err := f.cub.solve(w.id, a)
	if err != nil {
		return err
	}

	written, tolerance := a.out.Len(), 0.0
	switch w.id {
	case "sum":
		written, tolerance = 0, sumTolerance
	case "count":
		written = 0
	case "scan_floats":
		tolerance = sumTolerance
	case "select":
		written = int(want)
	case "histogram":
		written = histogramBins
	}
	if math.IsNaN(got) || math.Abs(got-want) > tolerance*want {
		return fmt.Errorf("the answer is %.10g, but CUB's is %.10g", got, want)
	}
	err = f.checkElements("element", a.out, f.cub.out, written, tolerance)
	if err == nil && w.id == "sort_pairs" {
		return f.checkElements("value", a.outValues, f.cub.outValues, written, 0)
	}
	return err
}

func (f *field) checkElements(what string, ours, theirs *mem.Buffer[uint32], n int, tolerance float64) error {
	i, err := f.cub.differ(ours, theirs, n, tolerance)
	if err != nil || i < 0 {
		return err
	}
	got, errGot := f.download(ours, i, i+1)
	want, errWant := f.download(theirs, i, i+1)
	if err := errors.Join(errGot, errWant); err != nil {
		return err
	}
	return fmt.Errorf("%s %d has the bits %#08x, but CUB's has %#08x", what, i, got[0], want[0])
}

// checkTop holds the values against the end of CUB's sort, and the positions against the data.
func (f *field) checkTop(a *arrays) error {
	if _, err := f.cub.solve("sort_floats", a); err != nil {
		return err
	}
	n := a.floats.Len()
	sorted, errSorted := f.download(f.cub.out, n-topCount, n)
	values, errValues := a.top.Download(f.ctx, f.stream)
	positions, errPositions := a.topPositions.Download(f.ctx, f.stream)
	if err := errors.Join(errSorted, errValues, errPositions); err != nil {
		return err
	}
	for i, value := range values {
		want, at := math.Float32frombits(sorted[topCount-1-i]), int(positions[i])
		switch {
		case value != want:
			return fmt.Errorf("value %d is %v, but CUB's sort gives %v", i, value, want)
		case at >= n || uniform(word(at)) != value:
			return fmt.Errorf("value %d is %v, which is not at its position, %d", i, value, at)
		case i > 0 && value == values[i-1] && positions[i] <= positions[i-1]:
			return fmt.Errorf("values %d and %d are equal, but their positions are %d and %d", i-1, i, positions[i-1], at)
		}
	}
	return nil
}

func (f *field) download(b *mem.Buffer[uint32], lo, hi int) ([]uint32, error) {
	view, err := b.View(lo, hi)
	if err != nil {
		return nil, err
	}
	return view.Download(f.ctx, f.stream)
}
