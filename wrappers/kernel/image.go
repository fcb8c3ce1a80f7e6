package kernel

import (
	"debug/dwarf"
	"fmt"

	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/image"
)

// Image is compiled device code: PTX, a cubin or a fatbin, or for the linker LTO-IR, an object file or an archive.
// Package jit makes them; one from a file is Image{Code: data}.
type Image struct {
	Code []byte
	// Names maps C++ expressions such as "scale<float>" to the symbols in Code.
	Names map[string]string
	// Log holds the compiler's or the linker's warnings.
	Log string
	// Signatures maps a kernel's symbol to the C++ types of its parameters, such as "const float*" and "int".
	// Launches are checked against them. A kernel that has none is checked against what Code itself tells.
	Signatures map[string][]string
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
	Object               // a .o file from nvcc, which holds a fatbin
	Archive              // a .a file of those
)

// String returns the format's usual name.
func (f Format) String() string { return image.Format(f).String() }

// Part describes the code for one architecture. A fatbin, also in an object file or an archive, has several.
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
func (im Image) Format() Format { return Format(image.FormatOf(im.Code)) }

// Check returns an ErrBadImage unless all that the image's headers point to lies inside Code.
// The driver takes no length, and reads past the end of an image that was cut short.
// Instructions and compressed parts are not checked: an image must come from a source that you trust.
func (im Image) Check() error {
	_, err := im.Parts()
	return err
}

// Parts checks the image, and lists what it holds.
func (im Image) Parts() ([]Part, error) {
	found, err := im.read()
	if err != nil {
		return nil, err
	}
	parts := make([]Part, len(found))
	for i, p := range found {
		parts[i] = Part{Format: Format(p.Format), Arch: cuda.Arch(p.Arch), Linked: p.Linked, Code: p.Code}
	}
	return parts, nil
}

func (im Image) read() ([]image.Part, error) {
	parts, err := image.Parts(im.Code)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrBadImage, err)
	}
	return parts, nil
}

func (p Part) reader() image.Part { return image.Part{Format: image.Format(p.Format), Code: p.Code} }

// Symbols are what a [Part] defines and needs.
type Symbols struct {
	// Kernels maps each kernel's symbol to its parameters.
	Kernels map[string][]Param
	// Variables are the symbols of those in global and constant memory.
	Variables []string
	// Exported are the kernels, functions and variables that a link would let other images use.
	Exported []string
	// Undefined are those that it uses and leaves to a link, or to the driver.
	Undefined []string
}

// Symbols reads a cubin or PTX, with no driver. LTO-IR and compressed parts give none.
func (p Part) Symbols() Symbols {
	all := Symbols{Kernels: map[string][]Param{}, Undefined: p.reader().Undefined()}
	for _, s := range p.reader().Symbols() {
		if s.Linkage != image.Local {
			all.Exported = append(all.Exported, s.Name)
		}
		switch {
		case s.Variable:
			all.Variables = append(all.Variables, s.Name)
		case s.Kernel != nil && !s.Kernel.Damaged:
			all.Kernels[s.Name] = layoutOf(s.Kernel.Params)
		}
	}
	return all
}

func layoutOf(params []image.Param) []Param {
	layout := make([]Param, len(params))
	for i, p := range params {
		layout[i] = Param{p.Offset, p.Size}
	}
	return layout
}

// DWARF returns the debug information of a cubin that was compiled with it.
func (p Part) DWARF() (*dwarf.Data, error) {
	data, err := p.reader().DWARF()
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrBadImage, err)
	}
	return data, nil
}
