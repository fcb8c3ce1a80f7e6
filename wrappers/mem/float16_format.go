package mem

import (
	"fmt"
	"strconv"
)

// String returns the number, as its float32 prints.
func (h Float16) String() string { return strconv.FormatFloat(float64(h.Float32()), 'g', -1, 32) }

// String returns the number, as its float32 prints.
func (b BFloat16) String() string { return strconv.FormatFloat(float64(b.Float32()), 'g', -1, 32) }

// Format prints the number for %v, %s, %q, %e, %f and %g, and the bits for %#v and the verbs of integers, such as %x.
func (h Float16) Format(f fmt.State, verb rune) { format16(f, verb, uint16(h), h.Float32()) }

// Format is like [Float16.Format].
func (b BFloat16) Format(f fmt.State, verb rune) { format16(f, verb, uint16(b), b.Float32()) }

func format16(f fmt.State, verb rune, bits uint16, number float32) {
	format := fmt.FormatString(f, verb)
	switch {
	case verb == 's' || verb == 'q':
		fmt.Fprintf(f, format, fmt.Sprint(number))
	case verb == 'v' && !f.Flag('#'), 'e' <= verb && verb <= 'g', 'E' <= verb && verb <= 'G':
		fmt.Fprintf(f, format, number)
	default:
		fmt.Fprintf(f, format, bits)
	}
}
