// Package image is the one reader of compiled device code: PTX, cubins, fatbins and LTO-IR, also in nvcc's objects.
//
//	parts, err := image.Parts(code)
//	for _, symbol := range parts[0].Symbols() {
//		types, ok := image.MangledParams(symbol.Name)
//	}
//
// It takes any bytes without a panic, in time that grows with their length. What it cannot tell it leaves unknown.
package image

import (
	"bytes"
	"errors"
	"fmt"
)

// Format is a kind of device code. Package kernel publishes the same numbers.
type Format int

// The formats.
const (
	UnknownFormat Format = iota
	PTX
	Cubin
	Fatbin
	LTOIR
	Object
	Archive
)

func (f Format) String() string {
	if f < PTX || f > Archive {
		return "unknown"
	}
	return [...]string{
		PTX: "PTX", Cubin: "cubin", Fatbin: "fatbin", LTOIR: "LTO-IR", Object: "object file", Archive: "archive",
	}[f]
}

// Part is the code for one architecture. A fatbin, also in an object file or an archive, has several.
type Part struct {
	Format Format
	Arch   string // such as "sm_90a"; empty for PTX that names no target
	Linked bool   // a cubin that is ready to load
	Code   []byte // a share of the image, or nil if the part is compressed
	// PTXMajor is the major version of the language, for PTX in a fatbin.
	PTXMajor int

	packed packed
}

// FormatOf tells the kind of code from its first bytes.
func FormatOf(code []byte) Format {
	switch {
	case isObject(code):
		return Object
	case bytes.HasPrefix(code, []byte(archiveMagic)):
		return Archive
	case bytes.HasPrefix(code, []byte("\x7fELF")):
		return Cubin
	case bytes.HasPrefix(code, []byte("\x50\xed\x55\xba")):
		return Fatbin
	case bytes.HasPrefix(code, []byte("\xed\x43\x4e\x7f")):
		return LTOIR
	case bytes.HasPrefix(skipComments(PTXText(code)), []byte(".version")):
		return PTX
	}
	return UnknownFormat
}

// Parts lists what an image holds. It fails unless all that the headers point to lies inside code.
func Parts(code []byte) ([]Part, error) {
	var part Part
	var err error
	switch FormatOf(code) {
	case Fatbin:
		return readFatbin(code)
	case Object, Archive:
		return unitParts(code)
	case PTX:
		part, err = readPTX(code)
	case Cubin:
		part, err = readCubin(code)
	case LTOIR:
		part, err = readLTOIR(code)
	case UnknownFormat:
		err = whyUnknown(code)
	}
	if err != nil {
		return nil, err
	}
	return []Part{part}, nil
}

func whyUnknown(code []byte) error {
	switch {
	case len(code) == 0:
		return errors.New("it is empty")
	case bytes.HasPrefix(code, []byte("\xff\xfe")), bytes.HasPrefix(code, []byte("\xfe\xff")):
		return errors.New("it is UTF-16 text; save PTX as ASCII or UTF-8")
	case bytes.HasPrefix(code, []byte(thinArchiveMagic)):
		return errors.New("it is a thin archive, which only names its files; give those, or make it without ar's T")
	case bytes.HasPrefix(code, []byte("\x64\x86")):
		return errors.New("it is an object file for Windows; make a fatbin with nvcc -rdc=true -fatbin, and link that")
	case bytes.Contains(code, []byte("__global__")) && !bytes.Contains(bytes.TrimRight(code, "\x00"), []byte{0}):
		return errors.New("it is CUDA C++ source; compile it with jit.Compile")
	}
	return fmt.Errorf("it is not a cubin, a fatbin, LTO-IR, or PTX that opens with .version; it starts with %q",
		code[:min(len(code), 16)])
}
