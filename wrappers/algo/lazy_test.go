package algo_test

import (
	"testing"

	. "github.com/cudagen/cudagen/internal/testing/gputest"
	"github.com/cudagen/cudagen/wrappers/algo"
)

// nestedSource has every kind of lazy source, buffers of three widths, and one name with two meanings.
func nestedSource(r *rig, n int) (algo.Lazy[uint32], []uint32) {
	runs, scale := formData(r, n), r.rand.Uint32()|1
	shorts := tabulate(n, func(i int) int16 { return int16(runs[i]) })
	bytes := tabulate(n, func(i int) uint8 { return uint8(runs[i] >> 16) })
	longs := tabulate(n, func(i int) uint64 { return uint64(runs[i]) << 20 })

	steps := algo.Map[uint32](algo.Sequence[int64](n, 5, 3), "(x + i) / scale + (y >> 30)",
		algo.With("scale", int64(64)), algo.Zip("y", input(r, longs)))
	src := algo.Map[uint32](algo.Convert[uint32](input(r, shorts)), "(x + y) * scale + z",
		algo.Zip("y", steps), algo.With("scale", scale), algo.Zip("z", input(r, bytes)))
	return src, tabulate(n, func(i int) uint32 {
		step := uint32((5+3*i+i)/64) + uint32(longs[i]>>30)
		return (uint32(shorts[i])+step)*scale + uint32(bytes[i])
	})
}

func TestEveryAlgorithmReadsALazySource(t *testing.T) {
	r := onGPU(t)
	plan := append(formSizes(), trial{n: 33_300, pattern: inRuns, shifted: true})
	for _, form := range queuedForms {
		if form.twin {
			continue
		}
		r.spawnEach(form.name, plan, func(r *rig, n int) {
			src, data := nestedSource(r, n)
			call := form.prepare(r, src)
			OK(r, call.queue(r.s))
			call.verify(data)
		})
	}
}

func TestALazySourceIsReadWhenItIsUsed(t *testing.T) {
	r := onGPU(t)
	r.each(trialsOf(1, severalTiles), func(n int) {
		bytes := trialBuffer[uint8](r, n)
		src := algo.Convert[int64](bytes)
		for _, x := range []uint8{255, 3} {
			OK(r, bytes.FillAsync(r.s, x))
			expectInt(r, "Sum", int(Must(algo.Sum(r.ctx, r.s, src))(r)), n*int(x))
		}
	})
}
