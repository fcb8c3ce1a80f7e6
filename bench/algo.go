//go:build cgo && linux

package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"
)

var sizesChart = flag.String("sizes-chart", "", "draw the group sizes into this SVG `file`")

func init() {
	register(group{name: "algo", needsGPU: true, run: withScene(compareAlgorithms)})
	register(group{name: "sizes", needsGPU: true, run: withScene(sweepSizes)})
}

// compareAlgorithms runs only what the targets need.
func compareAlgorithms(s *scene) error {
	f, err := s.newField(func(l library, w work) bool { return l == w.baseline })
	if err != nil {
		return err
	}
	return f.race([]int{shortLength, longLength}, min(s.rounds, 21), func(h *heat) {
		if !h.ran(h.baseline) {
			name := h.name + ", " + power(h.length)
			fmt.Printf(columns, name, duration(h.median(libOurs)), "", "", "", "", "needs "+h.baseline.String())
		}
		for l := libCUB; l < libraries; l++ {
			if !h.ran(l) {
				continue
			}
			m := h.against(l)
			printRow(m.row, m.result)
			if m.target != (target{}) {
				s.done = append(s.done, m)
			}
		}
	})
}

// sweepSizes runs every library at every fourfold length, and prints a table of its own.
func sweepSizes(s *scene) error {
	f, err := s.newField(func(library, work) bool { return true })
	if err != nil {
		return err
	}
	var lengths []int
	for n := shortLength; n <= longLength; n *= 4 {
		lengths = append(lengths, n)
	}
	var heats []*heat
	fmt.Printf("\n%-25s %8v %8v %8v %8v %7s  %s\n", "in µs", libOurs, libCUB, libPyTorch, libCuPy, "ratio", "target")
	err = f.race(lengths, min(s.rounds, 11), func(h *heat) {
		heats = append(heats, h)
		printHeat(h)
	})
	fmt.Println()
	if *sizesChart == "" {
		return err
	}
	return errors.Join(err, os.WriteFile(*sizesChart, drawSizes(heats), 0o666))
}

// printHeat gives the ratio to the work's baseline.
func printHeat(h *heat) {
	line := fmt.Sprintf("%-20s %s", h.name, power(h.length))
	for l := range libraries {
		cell := ""
		if h.ran(l) {
			cell = fmt.Sprintf("%.1f", h.median(l)/1e3)
		}
		line += fmt.Sprintf(" %8s", cell)
	}
	if h.ran(h.baseline) {
		m := h.against(h.baseline)
		line += fmt.Sprintf(" %6.3fx", m.ratio)
		if m.target != (target{}) {
			line += "  " + m.target.verdict(m.result)
		}
	}
	fmt.Println(strings.TrimRight(line, " "))
}
