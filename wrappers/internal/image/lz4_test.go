package image

import (
	"strings"
	"testing"
)

func TestUnpackLZ4(t *testing.T) {
	long := strings.Repeat("x", 15+255+1)
	for block, want := range map[string]string{
		"\x30abc":                      "abc",
		"\x21ab\x02\x00\x10!":          "abababa!",
		"\xf0\xff\x01" + long:          long,
		"\x1fa\x01\x00\xff\x00\x10!":   strings.Repeat("a", 1+15+255+4) + "!",
		"\x40abcd\x04\x00\x00\x08\x00": "abcdabcdabcd",
	} {
		if got, err := unpackLZ4([]byte(block), uint64(len(want))); string(got) != want || err != nil {
			t.Errorf("%q gives %q, %v; want %q", block, got, err, want)
		}
		for _, size := range []uint64{uint64(len(want) - 1), uint64(len(want) + 1), 1 << 62} {
			if _, err := unpackLZ4([]byte(block), size); err == nil {
				t.Errorf("%q passes for %d bytes", block, size)
			}
		}
		for n := range len(block) {
			if _, err := unpackLZ4([]byte(block[:n]), uint64(len(want))); err == nil {
				t.Errorf("%q passes, though it is cut", block[:n])
			}
		}
	}
	for _, block := range []string{"\x10a\x00\x00", "\x10a\x02\x00"} {
		if _, err := unpackLZ4([]byte(block), 5); err == nil {
			t.Errorf("%q passes, though it repeats what is not there", block)
		}
	}
}
