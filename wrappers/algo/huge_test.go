package algo_test

import (
	"fmt"
	"os"
	"testing"

	. "github.com/cudagen/cudagen/internal/testing/gputest"
	"github.com/cudagen/cudagen/wrappers/algo"
	"github.com/cudagen/cudagen/wrappers/mem"
)

// The data repeats with a period of 251. As that is a prime, a position that has lost its high bits gives another value.
const (
	hugeLength      = 251 * 17_245_001 // so far above 2³² that 250 in 251 of it still are
	rehearsalLength = 251 * 401
	hugeMemory      = 25e9
)

var hugeCases = []struct {
	name string
	test func(r *rig, n int)
}{
	{"Copy and Sum", hugeCopyAndSum},
	{"ArgMax", hugeArgMax},
	{"Scan", hugeScan},
	{"Select", hugeSelect},
	{"Unique", hugeUnique},
	{"ReduceByKey", hugeReduceByKey},
	{"Histogram", hugeHistogram},
	{"TopK", hugeTopK},
	{"Gather", hugeGather},
	{"Sort", hugeSort},
	{"SortPairs", hugeSortPairs},
	{"Sort of two portions", sortOfTwoPortions},
}

func TestMoreElementsThan32BitsCount(t *testing.T) {
	// Its gigabytes would look like a leak to a test of another package that watches the device's free memory.
	if os.Getenv("CUDAGEN_TEST_HUGE") != "1" {
		t.Skip("it needs 25 GB and the GPU to itself; set CUDAGEN_TEST_HUGE=1")
	}
	if testing.Short() {
		t.Skip("it is far too slow under a sanitizer")
	}
	r := onGPU(t)
	free, _, err := r.gpu.MemoryInfo()
	OK(t, err)
	if free < hugeMemory {
		t.Skipf("it needs %d bytes of device memory, and %d are free", int(hugeMemory), free)
	}

	// Only one case fits in memory at a time. A small run first compiles their kernels side by side.
	t.Run("rehearsal", func(t *testing.T) {
		r := newRig(t)
		for _, c := range hugeCases {
			r.spawnEach(c.name, []trial{{n: rehearsalLength, pattern: "periodic"}}, c.test)
		}
	})
	for _, c := range hugeCases {
		t.Run(c.name, func(t *testing.T) {
			r := newRig(t)
			r.each([]trial{{n: hugeLength, pattern: "periodic"}}, func(n int) { c.test(r, n) })
		})
	}
}

// hugeBuffer stays out of the pool, which would keep the memory from the next case.
func hugeBuffer[T any](r *rig, n int) *mem.Buffer[T] {
	r.Helper()
	b := Must(mem.Alloc[T](r.gpu, n))(r)
	r.owned = append(r.owned, b)
	OK(r, Must(b.Bytes())(r).FillAsync(r.s, 0xff)) // the last case may have left the right answer here
	return b
}

func formula(n int, expression string) algo.Lazy[uint8] {
	return algo.Map[uint8](algo.Sequence[int64](n, 0, 1), expression)
}

func ramp(r *rig, n int) *mem.Buffer[uint8] {
	r.Helper()
	b := hugeBuffer[uint8](r, n)
	OK(r, algo.Copy(r.s, b, formula(n, "x % 251")))
	return b
}

// expectFormula checks all of b on the GPU against an expression of i and the length n. As that trusts the package,
// it checks the places where an index would overflow on the CPU too, against want.
func expectFormula[T algo.Integer](r *rig, what string, b *mem.Buffer[T], expression string, want func(i int) int) {
	r.Helper()
	n := b.Len()
	window := func(middle int) {
		r.Helper()
		lo, hi := max(middle-500, 0), min(middle+500, n)
		got := Must(Must(b.View(lo, hi))(r).Download(r.ctx, r.s))(r)
		wanted := tabulate(hi-lo, func(i int) T { return T(want(lo + i)) })
		expectSlice(r, fmt.Sprintf("%s, counting from %d", what, lo), got, wanted, identical)
	}
	wrong := algo.Map[int64](b, "x == ("+expression+") ? n : i", algo.With("n", int64(n)))
	first := int(Must(algo.Min(r.ctx, r.s, wrong))(r))
	for _, middle := range []int{first, 0, 1 << 29, 1 << 31, 1 << 32, n} {
		window(min(max(middle, 0), n))
	}
	expectInt(r, what+": the first position that the GPU finds wrong", first, n)
}

func expectRamp(r *rig, what string, b *mem.Buffer[uint8]) {
	r.Helper()
	expectFormula(r, what, b, "i % 251", func(i int) int { return i % 251 })
}

const sumOfPeriod = 250 * 251 / 2

func hugeCopyAndSum(r *rig, n int) {
	b := ramp(r, n)
	expectRamp(r, "Copy", b)
	expectInt(r, "Sum", int(Must(algo.Sum(r.ctx, r.s, algo.Convert[int64](b)))(r)), n/251*sumOfPeriod)
}

func hugeArgMax(r *rig, n int) {
	b := ramp(r, n)
	OK(r, Must(b.View(n-5, n))(r).FillAsync(r.s, 255))
	expectInt(r, "ArgMax", Must(algo.ArgMax(r.ctx, r.s, b))(r), n-5)
}

func hugeScan(r *rig, n int) {
	b := ramp(r, n)
	OK(r, algo.Scan(r.s, b, b, algo.Add[uint8]()))
	expression := fmt.Sprintf("(i / 251 * %d + i %% 251 * (i %% 251 + 1) / 2) %% 256", sumOfPeriod)
	expectFormula(r, "Scan", b, expression, func(i int) int { return i/251*sumOfPeriod + i%251*(i%251+1)/2 })
}

func hugeSelect(r *rig, n int) {
	dst := hugeBuffer[uint8](r, n/251*250)
	expectInt(r, "the count", Must(algo.Select(r.ctx, r.s, dst, ramp(r, n), algo.Where("x != 0")))(r), dst.Len())
	expectFormula(r, "Select", dst, "i % 250 + 1", func(i int) int { return i%250 + 1 })
}

// stutter is a ramp in which the element at every multiple of 256 repeats the one before it.
func stutter(n int) (src algo.Lazy[uint8], runs int) {
	return formula(n, "(x - x / 256) % 251"), n - (n-1)/256
}

func hugeUnique(r *rig, n int) {
	src, runs := stutter(n)
	dst := hugeBuffer[uint8](r, runs)
	expectInt(r, "the count", Must(algo.Unique(r.ctx, r.s, dst, src))(r), runs)
	expectRamp(r, "Unique", dst)
}

func hugeReduceByKey(r *rig, n int) {
	src, runs := stutter(n)
	keys, lengths, ones := hugeBuffer[uint8](r, runs), hugeBuffer[uint8](r, runs), algo.Sequence[uint8](n, 1, 0)
	expectInt(r, "the count", Must(algo.ReduceByKey(r.ctx, r.s, keys, lengths, src, ones, algo.Add[uint8]()))(r), runs)
	expectRamp(r, "the keys", keys)
	expectFormula(r, "the values", lengths, "i > 0 && i % 255 == 0 ? 2 : 1", func(i int) int {
		if i > 0 && i%255 == 0 {
			return 2
		}
		return 1
	})
}

// One bin gets more than 2³².
func hugeHistogram(r *rig, n int) {
	src, counts := ramp(r, n), newOutput[int64](r, 2)
	OK(r, algo.Histogram(r.s, counts.buf, src, 0, 255))
	counts.expect("two bins", []int64{int64(n / 251 * 128), int64(n / 251 * 123)})
	counts = newOutput[int64](r, 1)
	OK(r, algo.Histogram(r.s, counts.buf, src, 1, 255))
	counts.expect("one bin", []int64{int64(n / 251 * 250)})
}

func hugeTopK(r *rig, n int) {
	b := ramp(r, n)
	OK(r, Must(b.View(n-4, n))(r).Write(r.ctx, r.s, []uint8{254, 255, 254, 250}))
	values, positions := newOutput[uint8](r, 6), newOutput[int](r, 6)
	OK(r, algo.TopK(r.s, values.buf, positions.buf, b, algo.Largest()))
	positions.expect("the positions", []int{n - 3, n - 4, n - 2, 250, 501, 752})
	values.expect("the values", []uint8{255, 254, 254, 250, 250, 250})
}

func hugeGather(r *rig, n int) {
	dst := hugeBuffer[uint8](r, n)
	OK(r, algo.Gather(r.s, dst, ramp(r, n), algo.Sequence(n, n-1, -1)))
	expectFormula(r, "Gather", dst, "(n - 1 - i) % 251", func(i int) int { return (n - 1 - i) % 251 })
}

func expectSortedRamp(r *rig, b *mem.Buffer[uint8]) {
	r.Helper()
	expectFormula(r, "the keys", b, "i / (n / 251)", func(i int) int { return i / (b.Len() / 251) })
}

func hugeSort(r *rig, n int) {
	b := ramp(r, n)
	OK(r, algo.Sort(r.s, b, b, algo.Ascending))
	expectSortedRamp(r, b)
}

// The values count the periods, so they rise within each key only if the sort is stable across its portions.
func hugeSortPairs(r *rig, n int) {
	keys, values := hugeBuffer[uint8](r, n), hugeBuffer[uint8](r, n)
	OK(r, algo.SortPairs(r.s, keys, values, formula(n, "x % 251"), formula(n, "x / 251 % 241"), algo.Ascending))
	expectSortedRamp(r, keys)
	expectFormula(r, "the values", values, "i % (n / 251) % 241", func(i int) int { return i % (n / 251) % 241 })
}

// The keys are the first n multiples of 7, shuffled by a factor that is a prime. All four of their bytes vary.
func sortOfTwoPortions(r *rig, n int) {
	n = min(n, 1<<29+12_345)
	r.trial.n = n
	b := hugeBuffer[uint32](r, n)
	keys := algo.Map[uint32](algo.Sequence[int64](n, 0, 2654435761), "x % n * 7", algo.With("n", int64(n)))
	OK(r, algo.Copy(r.s, b, keys))
	OK(r, algo.Sort(r.s, b, b, algo.Ascending))
	expectFormula(r, "Sort", b, "i * 7", func(i int) int { return i * 7 })
}
