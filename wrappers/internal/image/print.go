package image

import (
	"bytes"
	"slices"
	"strings"
)

// printer is the driver's function behind printf.
const printer = "vprintf"

// MayPrint reports whether code may call printf. It is true where that cannot be told, as for a compressed part.
func MayPrint(code []byte) bool {
	parts, err := Parts(code)
	return err != nil || slices.ContainsFunc(parts, Part.mayPrint)
}

func (p Part) mayPrint() bool {
	switch {
	case p.Code == nil:
		return true
	case p.Format == PTX:
		return bytes.Contains(p.Code, []byte(printer))
	case p.Format == Cubin:
		c, ok := openCubin(p.Code)
		return !ok || strings.Contains(c.symbolNames, printer)
	}
	return true
}
