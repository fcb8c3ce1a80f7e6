package algo_test

import (
	"fmt"
	"slices"
	"testing"

	. "github.com/cudagen/cudagen/internal/testing/gputest"
	"github.com/cudagen/cudagen/wrappers/algo"
	"github.com/cudagen/cudagen/wrappers/mem"
)

func TestTopK(t *testing.T) {
	r := onGPU(t)
	checkTopK[uint32, int32](r, deepSizes())
	checkTopK[float32, int](r, deepSizes())
	checkTopK[int8, uint32](r, someSizes())
	checkTopK[int64, int32](r, someSizes())
	checkTopK[float64, uint64](r, someSizes())
	checkTopK[mem.Float16, int32](r, someSizes())
}

func TestTopKOfRows(t *testing.T) {
	r := onGPU(t)
	checkTopK[float32, int](r, everyWidth())
	checkTopK[uint32, int32](r, someWidths())
	checkTopK[int8, uint32](r, someWidths())
	checkTopK[mem.Float16, int32](r, someWidths())
}

// countsFor returns the values of k to try on rows of a width.
func countsFor(r *rig, width int) []int {
	counts := []int{0, 1, 100, 2048, 2049, width - 1, width}
	switch {
	case testing.Short():
		counts = []int{oneOf(r, 1, 33, 257), 2049}
	case width == severalTiles || width == 5000:
		counts = slices.Concat(counts, around(32, 256, 1024), []int{2, 2047, 4500})
	default:
		counts = append(counts, oneOf(r, around(4, 32, 256, 1024)...))
	}
	for i, k := range counts {
		counts[i] = max(min(k, width), 0)
	}
	slices.Sort(counts)
	return slices.Compact(counts)
}

// firstOfRows is the reference for TopK, given the stable order of each row.
func firstOfRows[T any](data []T, orders [][]int, k int) (values []T, positions []int) {
	for row, order := range orders {
		values = append(values, permuted(data[row*len(order):], order[:k])...)
		positions = append(positions, order[:k]...)
	}
	return values, positions
}

func checkTopK[T algo.Number, I algo.Index](r *rig, plan []trial) {
	r.spawnEach(nameOfType[T](), plan, func(r *rig, n int) {
		data := numbers[T](r, n)
		for _, order := range ordersFor(r, n) {
			expectTopK[T, I](r, data, order)
		}
	})
}

func expectTopK[T algo.Number, I algo.Index](r *rig, data []T, order algo.Order) {
	which, width := algo.Smallest(), len(data)
	if order == algo.Descending {
		which = algo.Largest()
	}
	if r.trial.width != 0 {
		width = r.trial.width
		which = which.PerRow(width)
	}
	orders := perRow(data, max(width, 1), func(row []T) []int { return stableOrder(row, order) })
	src := input(r, data)
	for _, k := range countsFor(r, width) {
		what := fmt.Sprintf("the first %d %s", k, orderNames[order])
		wantValues, wantPositions := firstOfRows(data, orders, k)
		values, positions := newOutput[T](r, len(wantValues)), newOutput[I](r, len(wantValues))
		OK(r, algo.TopK(r.s, values.buf, positions.buf, src, which))
		positions.expect(what+": the positions", asIndices[I](wantPositions))
		values.expect(what+": the values", wantValues)
	}
}

// A filter does worst when each element beats all before it, when the best all lie together, and when nearly all tie.
func TestTopKOfDataThatDefeatsAFilter(t *testing.T) {
	r := onGPU(t)
	n := unlessShort(600_001, severalTiles)
	for name, element := range map[pattern]func(i int) uint32{
		"rising":           func(i int) uint32 { return uint32(i) },
		"rising in steps":  func(i int) uint32 { return uint32(i / 3000) },
		"one spike":        func(i int) uint32 { return uint32(max(0, 1500-max(i-n/2, n/2-i))) },
		"strided spikes":   func(i int) uint32 { return uint32(i * max(0, 1-i%1024)) },
		"ties but the end": func(i int) uint32 { return uint32(max(7, i-n+50)) },
	} {
		r.spawnEach(string(name), []trial{{n: n, pattern: name}}, func(r *rig, n int) {
			expectTopK[uint32, int32](r, tabulate(n, element), algo.Descending)
		})
	}
}
