package kernel

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"unsafe"

	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/image"
)

// contents is what is kept of an Image once it is loaded. It never changes. A borrowed module has the zero value.
type contents struct {
	names      map[string]string
	signatures map[string][]string
	archs      []cuda.Arch // each once
	catalog    image.Catalog
	silent     bool // no kernel calls printf
}

// open checks the image, and returns its code as the driver wants it. That may share Code's memory.
func (im Image) open() ([]byte, *contents, error) {
	parts, err := im.read()
	if err != nil {
		return nil, nil, err
	}
	code := im.Code
	switch format := im.Format(); {
	case format == LTOIR:
		return nil, nil, fmt.Errorf("%w: the driver cannot load LTO-IR; link it with jit.Link", ErrBadImage)
	case format == Object, format == Archive:
		return nil, nil, fmt.Errorf("%w: it is an %v from nvcc, which the driver cannot load; "+
			"compile with nvcc -dc, and link it with jit.Link", ErrBadImage, format)
	case format == PTX:
		code = alignedCopy(bytes.ReplaceAll(image.PTXText(code), []byte("\r\n"), []byte("\n")))
	case uintptr(unsafe.Pointer(&code[0]))%8 != 0:
		code = alignedCopy(code)
	}
	c := &contents{names: maps.Clone(im.Names), signatures: map[string][]string{}, catalog: image.NewCatalog(parts)}
	c.silent = !image.MayPrint(im.Code)
	for symbol, types := range im.Signatures {
		c.signatures[symbol] = slices.Clone(types)
	}
	seen := map[string]bool{"": true}
	for _, p := range parts {
		if !seen[p.Arch] {
			seen[p.Arch] = true
			c.archs = append(c.archs, cuda.Arch(p.Arch))
		}
	}
	return code, c, nil
}

// alignedCopy returns code and a closing NUL at an address that suits its 64-bit fields.
func alignedCopy(code []byte) []byte {
	words := make([]uint64, len(code)/8+1)
	aligned := unsafe.Slice((*byte)(unsafe.Pointer(&words[0])), len(code)+1)
	copy(aligned, code)
	return aligned
}

func (c *contents) symbol(name string) string {
	if symbol, ok := c.names[name]; ok {
		return symbol
	}
	return name
}

// signature returns the types of a kernel's parameters: the recorded ones, or else those in its mangled name.
func (c *contents) signature(symbol string) ([]image.Type, bool) {
	names, ok := c.signatures[symbol]
	if !ok {
		names, ok = image.MangledParams(symbol)
	}
	types := make([]image.Type, len(names))
	for i, name := range names {
		types[i] = image.ParseType(name)
	}
	return types, ok
}
