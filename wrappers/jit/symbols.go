package jit

import (
	"fmt"
	"slices"

	"github.com/cudagen/cudagen/wrappers/internal/image"
	"github.com/cudagen/cudagen/wrappers/kernel"
)

func symbolsOf(p kernel.Part) []image.Symbol {
	return image.Part{Format: image.Format(p.Format), Code: p.Code}.Symbols()
}

// cubinHas reports whether a cubin defines a symbol of some kind.
func cubinHas(code []byte, wanted func(image.Symbol) bool) bool {
	return slices.ContainsFunc(symbolsOf(kernel.Part{Format: kernel.Cubin, Code: code}), wanted)
}

func isKernel(s image.Symbol) bool { return s.Kernel != nil }

func isExported(s image.Symbol) bool { return s.Linkage != image.Local }

// definitions maps each symbol to the image that defines it. Given a second definition outside LTO-IR,
// nvJitLink writes to standard error and reports success.
type definitions map[string]string

// add reads the first of an image's parts that it can: they are forms of the same code.
func (d definitions) add(from string, parts []kernel.Part) error {
	for _, p := range parts {
		if p.Code == nil || p.Format == kernel.LTOIR {
			continue
		}
		for _, s := range symbolsOf(p) {
			if s.Linkage != image.Strong {
				continue
			}
			if other, ok := d[s.Name]; ok && other != from {
				return fmt.Errorf("%s is %w, here and in %s", s.Name, ErrDefinedTwice, other)
			}
			d[s.Name] = from
		}
		break
	}
	return nil
}
