package main

import (
	"slices"
	"testing"
)

func TestAHeatInterleavesAndJudgesOnlyTheBaseline(t *testing.T) {
	var order string
	side := func(name string, ns float64) sampler {
		return func(int) (float64, float64, error) {
			order += name
			return ns, 0, nil
		}
	}
	h := heat{work: work{name: "sum", baseline: libCUB, short: 1, long: 3}, length: 1 << 10}
	err := h.measure([libraries]sampler{libOurs: side("a", 20), libCUB: side("b", 10), libCuPy: side("c", 80)}, 2)
	if err != nil || order != "abcbcacab" || len(h.ns[libOurs]) != 2 || h.ran(libPyTorch) {
		t.Fatalf("order %q, times %v, error %v", order, h.ns, err)
	}
	var got []string
	for _, m := range []measured{h.against(libCUB), h.against(libCuPy)} {
		got = append(got, m.name, m.target.verdict(m.result))
	}
	want := []string{"sum, 2^10, against CUB", "time <= 1x: MISSED", "sum, 2^10, against CuPy", "none"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTheWordsAreSplitMix64s(t *testing.T) {
	got := []uint32{word(0), word(1), word(2)}
	if want := []uint32{0xe220a838, 0x6e789e6a, 0x06c45d18}; !slices.Equal(got, want) {
		t.Errorf("got %#x, want %#x", got, want)
	}
}
