package main

import (
	"fmt"
	"strings"
)

// A target is what a row should reach. The zero value asks nothing.
type target struct {
	atMost   float64 // our time, as a multiple of the baseline's
	atLeast  float64 // our speed, as a multiple of the baseline's
	noAllocs bool
}

func (t target) metBy(res result) bool {
	return (t.atMost == 0 || res.ratio <= t.atMost) && 1/res.ratio >= t.atLeast && (!t.noAllocs || res.allocs == 0)
}

func (t target) String() string {
	var parts []string
	if t.atMost != 0 {
		parts = append(parts, fmt.Sprintf("time <= %gx", t.atMost))
	}
	if t.atLeast != 0 {
		parts = append(parts, fmt.Sprintf("speed >= %gx", t.atLeast))
	}
	if t.noAllocs {
		parts = append(parts, "0 allocs")
	}
	return strings.Join(parts, ", ")
}

func (t target) verdict(res result) string {
	switch {
	case t == target{}:
		return "none"
	case t.metBy(res):
		return t.String() + ": met"
	}
	return t.String() + ": MISSED"
}

const columns = "%-44s %10s %10s %7s %7s %7s  %s\n"

func printHeading() {
	fmt.Printf("\n"+columns, "", "cudagen", "baseline", "ratio", "spread", "allocs", "target")
}

// printRow gives the ratio in the terms of the target: of speeds or of times.
func printRow(r row, res result) {
	ratio := res.ratio
	if r.target.atLeast != 0 {
		ratio = 1 / ratio
	}
	fmt.Printf(columns, r.name, duration(res.ours), duration(res.baseline),
		fmt.Sprintf("%.3fx", ratio), fmt.Sprintf("%.1f%%", 100*res.spread), fmt.Sprintf("%.3g", res.allocs), r.target.verdict(res))
}

func duration(ns float64) string {
	switch {
	case ns < 1e3:
		return fmt.Sprintf("%.1f ns", ns)
	case ns < 1e6:
		return fmt.Sprintf("%.2f µs", ns/1e3)
	}
	return fmt.Sprintf("%.2f ms", ns/1e6)
}
