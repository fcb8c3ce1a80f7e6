package jit

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"regexp"

	"github.com/cudagen/cudagen/wrappers/kernel"
)

// cubinSymbols returns none for code that cannot be read.
func cubinSymbols(code []byte) []elf.Symbol {
	const versionAt = 20
	if len(code) < versionAt+4 {
		return nil
	}
	// CUDA 12 puts its own version where debug/elf insists on ELF's.
	code = bytes.Clone(code)
	binary.LittleEndian.PutUint32(code[versionAt:], uint32(elf.EV_CURRENT))
	file, err := elf.NewFile(bytes.NewReader(code))
	if err != nil {
		return nil
	}
	symbols, _ := file.Symbols() // without a table there are none
	return symbols
}

func isKernel(s elf.Symbol) bool {
	const entryPoint = 0x10
	return elf.ST_TYPE(s.Info) == elf.STT_FUNC && s.Other&entryPoint != 0
}

func isExported(s elf.Symbol) bool {
	return elf.ST_BIND(s.Info) != elf.STB_LOCAL && s.Section != elf.SHN_UNDEF
}

var (
	ptxFunction = regexp.MustCompile(`(?m)^\.visible\s+\.(?:entry|func)\s+(?:\.attribute\([^\n]*?\)\)\s*)?(?:\([^)]*\)\s*)?([\w$]+)\s*(?:\([^)]*\))?[^;{]*([;{])`)
	ptxVariable = regexp.MustCompile(`(?m)^\.visible\s+\.(?:global|const)\s[^=;\[]*?([\w$]+)\s*[=;\[]`)
)

// strongSymbols lists what a cubin or PTX defines that no other image may.
func strongSymbols(p kernel.Part) (names []string) {
	if p.Format == kernel.Cubin {
		for _, s := range cubinSymbols(p.Code) {
			if elf.ST_BIND(s.Info) == elf.STB_GLOBAL && s.Section != elf.SHN_UNDEF && s.Section != elf.SHN_COMMON {
				names = append(names, s.Name)
			}
		}
		return names
	}
	for _, m := range ptxFunction.FindAllSubmatch(p.Code, -1) {
		if string(m[2]) == "{" { // not a mere declaration
			names = append(names, string(m[1]))
		}
	}
	for _, m := range ptxVariable.FindAllSubmatch(p.Code, -1) {
		names = append(names, string(m[1]))
	}
	return names
}

// definitions maps each symbol to the image that defines it. Given a second definition outside LTO-IR,
// nvJitLink writes to standard error and reports success.
type definitions map[string]string

// add reads the first of an image's parts that it can: they are forms of the same code.
func (d definitions) add(image string, parts []kernel.Part) error {
	for _, p := range parts {
		if p.Code == nil || p.Format == kernel.LTOIR {
			continue
		}
		for _, name := range strongSymbols(p) {
			if other, ok := d[name]; ok && other != image {
				return fmt.Errorf("%s is %w, here and in %s", name, ErrDefinedTwice, other)
			}
			d[name] = image
		}
		break
	}
	return nil
}
