package algo

import (
	"math"
	"math/bits"

	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/libwork"
	"github.com/cudagen/cudagen/wrappers/mem"
)

var counting = &algorithm{
	files:   []string{"histogram"},
	kernels: []string{"histogram_clear", "histogram_shared", "histogram_global"},
	roles:   []string{"Input", "Count"},
	tune:    tuneHistogram,
}

const (
	histogramClear = iota
	histogramShared
	histogramGlobal
)

// Histogram divides the values from lo to hi, both included, into as many equal bins as counts has elements, and sets
// each to the number of elements in its bin. Values outside, and NaNs, are not counted. A count that overflows wraps.
//
// The bin of an integer is exactly (x-lo)*bins/(hi-lo+1), so 256 bins from 0 to 255 count each byte. That of a float is
// (x-lo)*(bins/(hi-lo)), computed in float64 with that scale rounded up, and hi itself is in the last.
//
// Each bound may be a constant, or of any type of number. For integers they must be values of T.
func Histogram[C Index, T, L, H Number](s *cuda.Stream, counts *mem.Buffer[C], src Source[T], lo L, hi H) error {
	c := newQueuedCall("histogram", s)
	out := output(c, "counts", counts)
	bins, err := binsOf[T](lo, hi, out.length)
	return c.queueHistogram(&out, sourceOf(src), &bins, err)
}

func (c *call) queueHistogram(out *target, src *node, bins *[4]word, badBounds error) error {
	in := c.input("the source", src)
	if out.length == 0 {
		c.refuse(libwork.Invalid("counts has no elements"))
	}
	c.refuse(badBounds)
	c.histogram(*out, in, *bins)
	return c.queue()
}

// binsOf takes bounds of two types, so that a constant beside a half is not taken for the bits of one.
func binsOf[T, L, H Number](lo L, hi H, bins int) ([4]word, error) {
	if e := elementOf[T](); e.isFloat() {
		return floatBins(e, floatOf(lo), floatOf(hi), bins)
	}
	first, firstFits := exactly[T](lo)
	last, lastFits := exactly[T](hi)
	if !firstFits || !lastFits {
		return [4]word{}, libwork.Invalid("the bounds %v and %v are not both values of %T", lo, hi, first)
	}
	if first > last {
		return [4]word{}, libwork.Invalid("the range from %v to %v is empty", first, last)
	}
	return integerBins(uint64(first), uint64(last), bins), nil
}

// exactly converts a number to an integer type, and reports whether that kept its value.
func exactly[T, B Number](x B) (T, bool) {
	if elementOf[B]().isFloat() {
		return T(floatOf(x)), float64(T(floatOf(x))) == floatOf(x)
	}
	return T(x), B(T(x)) == x && (T(x) < 0) == (x < 0)
}

// floatBins rounds the scale up, so that a value on an edge is in the bin that starts there.
func floatBins(e *element, lo, hi float64, bins int) ([4]word, error) {
	if e.size != 8 {
		lo, hi = float64(float32(lo)), float64(float32(hi))
	}
	scale := float64(bins) / (hi - lo)
	if math.FMA(scale, hi-lo, -float64(bins)) < 0 {
		scale = math.Nextafter(scale, math.Inf(1))
	}
	if !(lo < hi) || math.IsInf(hi-lo, 0) || math.IsInf(scale, 0) {
		return [4]word{}, libwork.Invalid("the range from %v to %v is empty, or has no finite width in float64", lo, hi)
	}
	return [4]word{number(math.Float64bits(lo)), number(math.Float64bits(hi)), number(math.Float64bits(scale))}, nil
}

// integerBins gives bins/(hi-lo+1) with 64 bits of fraction, rounded up. Signed bounds come sign-extended.
func integerBins(lo, hi uint64, bins int) [4]word {
	last := hi - lo
	whole, fraction := uint64(0), uint64(bins)
	if values := last + 1; values != 0 {
		var rest uint64
		whole = uint64(bins) / values
		fraction, rest = bits.Div64(uint64(bins)%values, 0, values)
		fraction += min(rest, 1)
	}
	return [4]word{number(lo), number(last), number(whole), number(fraction)}
}

func (c *call) histogram(counts target, src *node, bins [4]word) {
	j, ok := c.job(counting, src, &counts.element.node)
	if !ok {
		return
	}
	params := []word{counts.word, number(src.length), number(counts.length), bins[0], bins[1], bins[2], bins[3]}
	blocks := j.striding(src.length, j.tile(), j.blocks)
	copies := min(plainSharedBytes/4/(counts.length+1), 32)
	if blocks != 1 || copies == 0 {
		j.launch(histogramClear, j.striding(counts.length, j.threads, 8), counts.word, number(counts.length))
	}
	if copies == 0 {
		j.launch(histogramGlobal, blocks, params...)
		return
	}
	copyBits := bits.Len(uint(copies)) - 1
	j.launchOn(histogramShared, grid{blocks: blocks, threads: j.threads, sharedBytes: 4 * (counts.length + 1) << copyBits}, append(params, number(copyBits))...)
}
