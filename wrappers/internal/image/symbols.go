package image

import "slices"

// Symbol is a function or a variable that a part defines.
type Symbol struct {
	Name     string
	Linkage  Linkage
	Variable bool    // in global or constant memory
	Kernel   *Kernel // nil for anything else
}

// Linkage says who else sees a symbol.
type Linkage int

// The linkages.
const (
	Local  Linkage = iota
	Weak           // other images may define it too
	Strong         // no other image may

	undefined // another image or the driver must define it
)

// Kernel is what code tells of a __global__ function.
type Kernel struct {
	Params  []Param
	Damaged bool   // its parameters could not be read
	Block   [3]int // from .reqntid or else .maxntid; zeros without either
}

// Param is one parameter of a kernel.
type Param struct {
	Offset int // or DeviceOffset
	Size   int
	Type   Type // the little that PTX tells; a cubin tells nothing
}

// DeviceOffset stands for an offset that depends on the device, since the parameters start at an address that does.
const DeviceOffset = -1

// MaxParamBytes is the most that any device takes.
const MaxParamBytes = 32764

// Symbols lists what a cubin or PTX defines. Other parts, and compressed ones, give none.
func (p Part) Symbols() []Symbol {
	return slices.DeleteFunc(p.allSymbols(), func(s Symbol) bool { return s.Linkage == undefined })
}

// Undefined lists the symbols that a cubin or PTX leaves to other images, or to the driver.
func (p Part) Undefined() (names []string) {
	for _, s := range p.allSymbols() {
		if s.Linkage == undefined {
			names = append(names, s.Name)
		}
	}
	return names
}

func (p Part) allSymbols() []Symbol {
	switch p.Format {
	case PTX:
		return ptxSymbols(p.Code)
	case Cubin:
		return cubinSymbols(p.Code)
	}
	return nil
}
