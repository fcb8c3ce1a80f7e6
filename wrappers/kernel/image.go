package kernel

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"github.com/cudagen/cudagen/wrappers/cuda"
)

// Image is compiled device code: PTX, a cubin or a fatbin, or LTO-IR for the linker.
// Package jit makes them; one from a file is Image{Code: data}.
type Image struct {
	Code []byte
	// Names maps C++ expressions such as "scale<float>" to the symbols in Code.
	Names map[string]string
	// Log holds the compiler's or the linker's warnings.
	Log string
}

// ErrBadImage means that an Image is cut short, damaged, or not the kind of device code that was needed.
// It also matches [cuda.ErrInvalidValue].
var ErrBadImage = cuda.Refusal(cuda.ErrInvalidValue, "bad image")

// Format is a kind of device code.
type Format int

// The formats of an Image.
const (
	UnknownFormat Format = iota
	PTX                  // assembly text, which the driver compiles for its device
	Cubin                // machine code for one architecture
	Fatbin               // several of the others in one file
	LTOIR                // input for link-time optimisation
)

// String returns the format's usual name.
func (f Format) String() string {
	if f < PTX || f > LTOIR {
		return "unknown"
	}
	return [...]string{PTX: "PTX", Cubin: "cubin", Fatbin: "fatbin", LTOIR: "LTO-IR"}[f]
}

// Part describes the code for one architecture. A fatbin has several parts, and any other image has one.
type Part struct {
	Format Format
	// Arch is empty for PTX that names no target. Only PTX and fatbins record the "f" of "sm_100f".
	Arch cuda.Arch
	// Linked marks a cubin that is ready to load, and so cannot be linked with others.
	// It is not known, and false, for a compressed part of a fatbin.
	Linked bool
	// Code is the part's share of the image's Code, or nil if it is compressed.
	Code []byte
}

// Format tells the kind of code from its first bytes. Check looks at the rest.
func (im Image) Format() Format {
	switch {
	case bytes.HasPrefix(im.Code, []byte("\x7fELF")):
		return Cubin
	case bytes.HasPrefix(im.Code, []byte("\x50\xed\x55\xba")):
		return Fatbin
	case bytes.HasPrefix(im.Code, []byte("\xed\x43\x4e\x7f")):
		return LTOIR
	case bytes.HasPrefix(skipComments(ptxText(im.Code)), []byte(".version")):
		return PTX
	}
	return UnknownFormat
}

// Check returns an ErrBadImage unless all that the image's headers point to lies inside Code.
// The driver takes no length, and reads past the end of an image that was cut short.
// Instructions and compressed parts are not checked: an image must come from a source that you trust.
func (im Image) Check() error {
	_, err := im.Parts()
	return err
}

// Parts checks the image, and lists what it holds.
func (im Image) Parts() ([]Part, error) {
	var (
		parts = make([]Part, 1)
		err   error
	)
	switch im.Format() {
	case PTX:
		parts[0], err = readPTX(im.Code)
	case Cubin:
		parts[0], err = readCubin(im.Code)
	case LTOIR:
		parts[0], err = readLTOIR(im.Code)
	case Fatbin:
		parts, err = readFatbin(im.Code)
	case UnknownFormat:
		err = whyUnknown(im.Code)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrBadImage, err)
	}
	return parts, nil
}

func whyUnknown(code []byte) error {
	switch {
	case len(code) == 0:
		return errors.New("it is empty")
	case bytes.HasPrefix(code, []byte("\xff\xfe")), bytes.HasPrefix(code, []byte("\xfe\xff")):
		return errors.New("it is UTF-16 text; save PTX as ASCII or UTF-8")
	case bytes.Contains(code, []byte("__global__")):
		return errors.New("it is CUDA C++ source; compile it with jit.Compile")
	}
	return fmt.Errorf("it is not a cubin, a fatbin, LTO-IR, or PTX that opens with .version; it starts with %q", code[:min(len(code), 16)])
}

// loadable checks the image and returns it as the driver wants it. The result may share Code's memory.
func (im Image) loadable() ([]byte, error) {
	if err := im.Check(); err != nil {
		return nil, err
	}
	switch format := im.Format(); {
	case format == LTOIR:
		return nil, fmt.Errorf("%w: the driver cannot load LTO-IR; link it with jit.Link", ErrBadImage)
	case format == PTX:
		text := bytes.ReplaceAll(ptxText(im.Code), []byte("\r\n"), []byte("\n"))
		return alignedCopy(text), nil
	case uintptr(unsafe.Pointer(&im.Code[0]))%8 != 0:
		return alignedCopy(im.Code), nil
	}
	return im.Code, nil
}

// alignedCopy returns code and a closing NUL at an address that suits its 64-bit fields.
func alignedCopy(code []byte) []byte {
	words := make([]uint64, len(code)/8+1)
	aligned := unsafe.Slice((*byte)(unsafe.Pointer(&words[0])), len(code)+1)
	copy(aligned, code)
	return aligned
}

// archs lists the image's architectures, each once. It is empty for a bad image.
func (im Image) archs() []cuda.Arch {
	parts, _ := im.Parts()
	var archs []cuda.Arch
	for _, p := range parts {
		if p.Arch != "" && !slices.Contains(archs, p.Arch) {
			archs = append(archs, p.Arch)
		}
	}
	return archs
}
