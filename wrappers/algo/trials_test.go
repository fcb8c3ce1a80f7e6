package algo_test

import (
	"fmt"
	"slices"
	"testing"
)

// A trial is one size and shape of input.
type trial struct {
	n       int
	pattern pattern
	shifted bool // most views start at odd offsets
	width   int  // of a row, in the trials of row forms
}

func (t trial) String() string {
	if t.width != 0 {
		return fmt.Sprintf("%d rows of %d, %q data", t.n/t.width, t.width, t.pattern)
	}
	return fmt.Sprintf("%d elements, %q data", t.n, t.pattern)
}

// trialsOf gives the sizes the patterns in turn. Their number is odd, so each meets both alignments.
func trialsOf(sizes ...int) []trial {
	return tabulate(len(sizes), func(i int) trial {
		return trial{n: sizes[i], pattern: allPatterns[i%len(allPatterns)], shifted: i%2 == 1}
	})
}

// around returns each size with its two neighbours.
func around(sizes ...int) (all []int) {
	for _, n := range sizes {
		all = append(all, n-1, n, n+1)
	}
	return all
}

// severalTiles is more than any tile or one-block path takes.
const severalTiles = 40_001

// someSizes has the likeliest boundaries, and every pattern both within one block and across tiles.
func someSizes() []trial {
	if testing.Short() {
		return append(trialsOf(0, 1, 2, 33, 1024, 4097), trial{n: severalTiles, pattern: withNaNs, shifted: true})
	}
	plan := trialsOf(append(around(1, 32, 256, 1024, 4096, 8192, 16384, 32768), 300_007)...)
	for i, p := range allPatterns {
		plan = append(plan, trial{n: 777, pattern: p, shifted: i%2 == 0})
		plan = append(plan, trial{n: severalTiles, pattern: p, shifted: i%2 == 1})
	}
	return plan
}

// deepSizes adds sizes with more tiles than the GPU runs at once, so that a tile has far to look back.
func deepSizes() []trial {
	if testing.Short() {
		return append(someSizes(), trial{n: 70_001, pattern: inRuns})
	}
	return append(someSizes(),
		trial{n: 1 << 21, pattern: fewDistinct},
		trial{n: 1_500_001, pattern: inRuns, shifted: true},
		trial{n: 3_000_017, pattern: uniform})
}

// everySize adds the boundary of every tile that tuning could choose.
func everySize() []trial {
	if testing.Short() {
		return deepSizes()
	}
	var tiles []int
	for _, threads := range []int{128, 256, 384, 512} {
		for items := range 64 {
			tiles = append(tiles, threads*(items+1))
		}
	}
	slices.Sort(tiles)
	return append(trialsOf(around(slices.Compact(tiles)...)...), deepSizes()...)
}

// bulkySizes is for elements of hundreds of bytes.
func bulkySizes() []trial {
	return unlessShort(trialsOf(0, 1, 2, 33, 128, 257, 1025, 5001), trialsOf(1, 300))
}

// rowTrials has, for each width, one row, a few, and as many as fit in the given number of elements.
func rowTrials(elements int, widths ...int) (plan []trial) {
	for _, width := range widths {
		for _, rows := range unlessShort([]int{1, 3, max(elements/width, 2)}, []int{max(elements/width, 2)}) {
			p := allPatterns[len(plan)%len(allPatterns)]
			plan = append(plan, trial{n: rows * width, width: width, pattern: p, shifted: len(plan)%2 == 1})
		}
	}
	return plan
}

func someWidths() []trial {
	if testing.Short() {
		return rowTrials(3000, 1, 7, 33, 1024, 1025, 20_001)
	}
	return append(rowTrials(20_000, 1, 2, 7, 32, 33, 100, 1024, 1025, 5000, 100_003), trial{width: 5, pattern: uniform})
}

func everyWidth() []trial {
	if testing.Short() {
		return someWidths()
	}
	widths := append(around(4, 8, 16, 64, 128, 256, 512, 2048, 4096, 8192, 16384, 65536), 12, 31, 1000, 1023, 300_001)
	return slices.Concat(someWidths(), rowTrials(20_000, widths...), []trial{
		{n: 300_001 * 3, width: 3, pattern: uniform}, // more rows than a grid's second dimension has blocks
		{n: 1500 * 1031, width: 1031, pattern: uniform, shifted: true},
		{n: 70 * 20_011, width: 20_011, pattern: rareNaNs},
	})
}
