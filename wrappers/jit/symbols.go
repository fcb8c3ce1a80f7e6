package jit

import (
	"fmt"

	"github.com/cudagen/cudagen/wrappers/internal/image"
)

func isKernel(s image.Symbol) bool { return s.Kernel != nil }

func isExported(s image.Symbol) bool { return s.Linkage != image.Local }

// definitions maps each symbol to the image that defines it. Given a second definition outside LTO-IR,
// nvJitLink writes to standard error and reports success.
type definitions map[string]string

func (d definitions) add(from string, symbols []image.Symbol) error {
	for _, s := range symbols {
		if s.Linkage != image.Strong {
			continue
		}
		if other, ok := d[s.Name]; ok && other != from {
			return fmt.Errorf("%s is %w, here and in %s", s.Name, ErrDefinedTwice, other)
		}
		d[s.Name] = from
	}
	return nil
}
