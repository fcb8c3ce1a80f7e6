package mem_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/cudagen/cudagen/wrappers/mem"
)

// frexpHalf is the baseline: the NewHalf that packages from an earlier cudagen have.
func frexpHalf(f float32) mem.Float16 {
	sign, size := uint16(math.Float32bits(f)>>16)&0x8000, math.Abs(float64(f))
	switch {
	case math.IsNaN(size):
		return 0x7fff
	case size >= 0x1p16:
		return mem.Float16(sign | 0x7c00)
	}
	_, exponent := math.Frexp(max(size, 0x1p-14))
	return mem.Float16(sign | uint16((exponent+13)<<10+int(math.RoundToEven(math.Ldexp(size, 11-exponent)))))
}

func BenchmarkFloat16Slices(b *testing.B) {
	const n = 1 << 20
	random := rand.New(rand.NewPCG(1, 2))
	for _, data := range []struct {
		name string
		next func() float64
	}{
		{"normal", random.NormFloat64},
		{"half zeros", func() float64 { return max(random.NormFloat64(), 0) }},
	} {
		in, out := make([]float32, n), make([]float32, n)
		for i := range in {
			in[i] = float32(data.next())
		}
		halves, brains := mem.AppendFloat16s(nil, in), mem.AppendBFloat16s(nil, in)
		var baseline float64
		run := func(name string, convert func()) {
			b.Run(data.name+"/"+name, func(b *testing.B) {
				for b.Loop() {
					convert()
				}
				each := float64(b.Elapsed()) / float64(b.N) / n
				b.ReportMetric(each, "ns/element")
				if name == "baseline" {
					baseline = each
				} else if baseline > 0 {
					b.ReportMetric(baseline/each, "times-faster")
				}
			})
		}
		run("baseline", func() {
			for i, f := range in {
				halves[i] = frexpHalf(f)
			}
		})
		run("to Float16", func() { mem.AppendFloat16s(halves[:0], in) })
		run("from Float16", func() { mem.AppendFloat32s(out[:0], halves) })
		run("to BFloat16", func() { mem.AppendBFloat16s(brains[:0], in) })
		run("from BFloat16", func() { mem.AppendFloat32s(out[:0], brains) })
	}
}
