package main

import (
	"context"
	"errors"
	"io"

	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/mem"
)

const (
	histogramBins = 256
	topCount      = 100
)

// word is the upper half of SplitMix64's output, without its last step. It depends on the position alone, so
// algo_peer.py makes the same data without being sent a gibibyte.
func word(i int) uint32 {
	z := uint64(i+1) * 0x9e3779b97f4a7c15
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return uint32(z >> 32)
}

// uniform maps a word to a number from 0 to 1.
func uniform(word uint32) float32 { return float32(word) / (1 << 32) }

// arrays are the inputs and outputs of all the algorithms' rows.
type arrays struct {
	floats           *mem.Buffer[float32] // uniform
	words, positions *mem.Buffer[uint32]  // random bits; 0, 1, 2, ...
	bytes            *mem.Buffer[int32]   // from 0 to 255
	out, outValues   *mem.Buffer[uint32]

	// Views of the outputs, made beforehand so that no row's time includes them.
	outFloats, top     *mem.Buffer[float32]
	outIntegers        *mem.Buffer[int32]
	bins, topPositions *mem.Buffer[uint32]
}

// newArrays returns filled arrays without the views, which [arrays.first] adds.
func newArrays(ctx context.Context, s *cuda.Stream, n int) (*arrays, error) {
	var a arrays
	var errs [6]error
	a.floats, errs[0] = mem.Alloc[float32](s.Context(), n)
	a.words, errs[1] = mem.Alloc[uint32](s.Context(), n)
	a.positions, errs[2] = mem.Alloc[uint32](s.Context(), n)
	a.bytes, errs[3] = mem.Alloc[int32](s.Context(), n)
	a.out, errs[4] = mem.Alloc[uint32](s.Context(), n)
	a.outValues, errs[5] = mem.Alloc[uint32](s.Context(), n)
	err := errors.Join(errs[:]...)
	if err == nil {
		err = a.fill(ctx, s)
	}
	if err != nil {
		return nil, errors.Join(err, a.Close())
	}
	return &a, nil
}

// fill uploads in pieces, as the first touch of so much host memory takes longer than the rest.
func (a *arrays) fill(ctx context.Context, s *cuda.Stream) error {
	const piece = 1 << 22
	floats, bytes := make([]float32, piece), make([]int32, piece)
	words, positions := make([]uint32, piece), make([]uint32, piece)
	for start := 0; start < a.words.Len(); start += piece {
		n := min(piece, a.words.Len()-start)
		for i := range n {
			w := word(start + i)
			floats[i], words[i], positions[i], bytes[i] = uniform(w), w, uint32(start+i), int32(w&255)
		}
		err := errors.Join(
			writeAt(ctx, s, a.floats, start, floats[:n]), writeAt(ctx, s, a.words, start, words[:n]),
			writeAt(ctx, s, a.positions, start, positions[:n]), writeAt(ctx, s, a.bytes, start, bytes[:n]))
		if err != nil {
			return err
		}
	}
	return s.Wait(ctx)
}

func writeAt[T any](ctx context.Context, s *cuda.Stream, b *mem.Buffer[T], start int, data []T) error {
	view, err := b.View(start, start+len(data))
	if err != nil {
		return err
	}
	return view.Write(ctx, s, data)
}

// first returns views of the first n elements.
func (a *arrays) first(n int) (*arrays, error) {
	var v arrays
	var errs [11]error
	v.floats, errs[0] = a.floats.View(0, n)
	v.words, errs[1] = a.words.View(0, n)
	v.positions, errs[2] = a.positions.View(0, n)
	v.bytes, errs[3] = a.bytes.View(0, n)
	v.out, errs[4] = a.out.View(0, n)
	v.outValues, errs[5] = a.outValues.View(0, n)
	v.outFloats, errs[6] = mem.Cast[float32](v.out)
	v.outIntegers, errs[7] = mem.Cast[int32](v.out)
	v.bins, errs[8] = v.out.View(0, histogramBins)
	v.top, errs[9] = v.outFloats.View(0, topCount)
	v.topPositions, errs[10] = v.outValues.View(0, topCount)
	return &v, errors.Join(errs[:]...)
}

func (a *arrays) Close() (err error) {
	if a == nil {
		return nil
	}
	for _, b := range []io.Closer{a.floats, a.words, a.positions, a.bytes, a.out, a.outValues} {
		err = errors.Join(err, b.Close())
	}
	return err
}
