package algo_test

import (
	"cmp"
	"slices"
	"testing"

	. "github.com/cudagen/cudagen/internal/testing/gputest"
	"github.com/cudagen/cudagen/wrappers/algo"
	"github.com/cudagen/cudagen/wrappers/mem"
)

var orderNames = map[algo.Order]string{algo.Ascending: "ascending", algo.Descending: "descending"}

// stableOrder returns the positions of the keys as a stable sort arranges them. To break ties by position is several
// times faster than slices.SortStableFunc.
func stableOrder[T algo.Number](keys []T, order algo.Order) []int {
	type entry struct {
		key      T
		position int
	}
	sign := 1
	if order == algo.Descending {
		sign = -1
	}
	entries := tabulate(len(keys), func(i int) entry { return entry{keys[i], i} })
	slices.SortFunc(entries, func(a, b entry) int {
		return cmp.Or(sign*compareNumbers(a.key, b.key), a.position-b.position)
	})
	return tabulate(len(keys), func(i int) int { return entries[i].position })
}

func permuted[T any](data []T, positions []int) []T {
	return tabulate(len(positions), func(i int) T { return data[positions[i]] })
}

// ordersFor spares the reference its second sort, except for the sizes that come in every pattern.
func ordersFor(r *rig, n int) []algo.Order {
	if n < 1000 || n == severalTiles {
		return []algo.Order{algo.Ascending, algo.Descending}
	}
	return []algo.Order{oneOf(r, algo.Ascending, algo.Descending)}
}

func TestSort(t *testing.T) {
	r := onGPU(t)
	checkSort[uint32](r, everySize())
	checkSort[float32](r, deepSizes())
	checkSort[int8](r, someSizes())
	checkSort[uint8](r, someSizes())
	checkSort[int16](r, someSizes())
	checkSort[uint16](r, someSizes())
	checkSort[int32](r, someSizes())
	checkSort[int64](r, someSizes())
	checkSort[uint](r, someSizes())
	checkSort[float64](r, someSizes())
	checkSort[mem.Float16](r, someSizes())
	checkSort[mem.BFloat16](r, someSizes())
	checkSort[celsius](r, someSizes())
}

func checkSort[T algo.Number](r *rig, plan []trial) {
	r.spawnEach(nameOfType[T](), plan, func(r *rig, n int) { expectSorts(r, numbers[T](r, n)) })
}

func expectSorts[T algo.Number](r *rig, data []T) {
	src := input(r, data)
	for _, order := range ordersFor(r, len(data)) {
		what, want := "Sort "+orderNames[order], permuted(data, stableOrder(data, order))
		dst, both := newOutput[T](r, len(data)), outputHolding(r, data)
		OK(r, algo.Sort(r.s, dst.buf, src, order))
		OK(r, algo.Sort(r.s, both.buf, both.buf, order))
		dst.expect(what, want)
		both.expect(what+" in place", want)
	}
	expectSlice(r, "the input afterwards", Must(src.Download(r.ctx, r.s))(r), data, identical)
}

func TestSortPairs(t *testing.T) {
	r := onGPU(t)
	checkSortPairs[uint32, uint32](r, everySize())
	checkSortPairs[float32, int64](r, someSizes())
	checkSortPairs[int8, gappy](r, someSizes())
	checkSortPairs[float64, uint8](r, someSizes())
	checkSortPairs[mem.Float16, pixel](r, someSizes())
	checkSortPairs[int64, matrix2](r, someSizes())
	checkSortPairs[uint16, page](r, bulkySizes())
}

func checkSortPairs[K algo.Number, V comparable](r *rig, plan []trial) {
	r.spawnEach(nameOfType[V]()+" by "+nameOfType[K](), plan, func(r *rig, n int) {
		expectSortsPairs(r, numbers[K](r, n), randomBytes[V](r, n))
	})
}

func expectSortsPairs[K algo.Number, V comparable](r *rig, keyData []K, valueData []V) {
	for _, order := range ordersFor(r, len(keyData)) {
		positions := stableOrder(keyData, order)
		wantKeys, wantValues := permuted(keyData, positions), permuted(valueData, positions)
		for _, inPlace := range []string{"neither", oneOf(r, "both", "both", "keys", "values")} {
			what := "SortPairs " + orderNames[order] + " with " + inPlace + " in place"
			dstKeys, keys := sortOperands(r, keyData, inPlace == "both" || inPlace == "keys")
			dstValues, values := sortOperands(r, valueData, inPlace == "both" || inPlace == "values")
			OK(r, algo.SortPairs(r.s, dstKeys.buf, dstValues.buf, keys, values, order))
			dstKeys.expect(what+": the keys", wantKeys)
			dstValues.expect(what+": the values", wantValues)
		}
	}
}

func sortOperands[T comparable](r *rig, data []T, inPlace bool) (dst output[T], src *mem.Buffer[T]) {
	if inPlace {
		dst = outputHolding(r, data)
		return dst, dst.buf
	}
	return newOutput[T](r, len(data)), input(r, data)
}

// Which passes are skipped decides which buffer each of the others reads and writes.
func TestSortOfKeysThatShareBytes(t *testing.T) {
	r := onGPU(t)
	r.each(trialsOf(unlessShort([]int{3000, 50_001}, []int{20_001})...), func(n int) {
		for varying := 0; varying < 16; varying += unlessShort(1, 7) {
			var mask uint32
			for b := range 4 {
				mask |= uint32(varying>>b&1) * 0xff << (8 * b)
			}
			r.note("only the bits %#08x vary", mask)
			keys := tabulate(n, func(int) uint32 { return 0x9abcdef1 ^ r.rand.Uint32()&mask })
			expectSorts(r, keys)
			expectSortsPairs(r, keys, randomBytes[uint32](r, n))

			r.note("only the bits %#08x vary, but for the last key", mask)
			keys[n-1] = ^keys[n-1]
			expectSorts(r, keys)
		}
	})
}

// Each source reads the buffer that the other's result goes into.
func TestSortPairsInPlaceThroughMaps(t *testing.T) {
	r := onGPU(t)
	r.each(someSizes(), func(n int) {
		xs, ys := numbers[uint32](r, n), randomBytes[uint32](r, n)
		dstKeys, dstValues := outputHolding(r, xs), outputHolding(r, ys)
		keys := algo.Map[uint32](dstKeys.buf, "x + y % 4", algo.Zip("y", dstValues.buf))
		values := algo.Map[uint32](dstValues.buf, "x ^ y ^ i", algo.Zip("y", dstKeys.buf))
		OK(r, algo.SortPairs(r.s, dstKeys.buf, dstValues.buf, keys, values, algo.Ascending))
		keyData := tabulate(n, func(i int) uint32 { return xs[i] + ys[i]%4 })
		valueData := tabulate(n, func(i int) uint32 { return xs[i] ^ ys[i] ^ uint32(i) })
		positions := stableOrder(keyData, algo.Ascending)
		dstKeys.expect("the keys", permuted(keyData, positions))
		dstValues.expect("the values", permuted(valueData, positions))
	})
}
