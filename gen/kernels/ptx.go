package kernels

import (
	"regexp"
	"strconv"

	"github.com/cudagen/cudagen/wrappers/kernel"
)

// ptxSymbols are the kernels and variables that the optimiser has left.
type ptxSymbols struct {
	kernels   map[string][]kernel.Param
	variables map[string]bool
}

var (
	ptxEntry    = regexp.MustCompile(`(?m)^(?:\.\w+\s+)*\.entry\s+([\w$]+)\s*\(([^)]*)\)`)
	ptxParam    = regexp.MustCompile(`\.param\s+(?:\.align\s+(\d+)\s+)?\.[a-z]+(\d+)[^,\[]*(?:\[(\d+)\])?`)
	ptxVariable = regexp.MustCompile(`(?m)^(?:\.\w+\s+)*\.(?:global|const)\s[^=;\n]*?([\w$]+)(?:\[\d*\])?\s*[=;]`)
)

// portableAlignment is the most that the start of the parameters has on every device.
const portableAlignment = 16

// readPTX reads what DWARF lacks: which functions are kernels, and the alignment of their parameters.
func readPTX(text string) ptxSymbols {
	s := ptxSymbols{map[string][]kernel.Param{}, map[string]bool{}}
	for _, entry := range ptxEntry.FindAllStringSubmatch(text, -1) {
		params, end, portable := []kernel.Param{}, 0, true
		for _, m := range ptxParam.FindAllStringSubmatch(entry[2], -1) {
			width := number(m[2], 8) / 8
			align := number(m[1], width)
			p := kernel.Param{Offset: (end + align - 1) / align * align, Size: width * number(m[3], 1)}
			end = p.Offset + p.Size
			if portable = portable && align <= portableAlignment; !portable {
				p.Offset = -1
			}
			params = append(params, p)
		}
		s.kernels[entry[1]] = params
	}
	for _, m := range ptxVariable.FindAllStringSubmatch(text, -1) {
		s.variables[m[1]] = true
	}
	return s
}

func number(digits string, otherwise int) int {
	if n, err := strconv.Atoi(digits); err == nil {
		return n
	}
	return otherwise
}
