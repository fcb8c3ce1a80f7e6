package image

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Catalog is what an image tells of its kernels. It keeps only code that is compressed. The zero Catalog knows nothing.
type Catalog struct{ parts []catalogPart }

type catalogPart struct {
	format  Format
	arch    int  // 90 for sm_90
	exact   bool // sm_90a
	family  bool // sm_100f
	kernels map[string]*Kernel
	groups  func() (map[string]int, error)
}

// NewCatalog reads the kernels of every part that the driver can load.
func NewCatalog(parts []Part) Catalog {
	var c Catalog
	for _, p := range parts {
		if p.Format != Cubin && p.Format != PTX {
			continue
		}
		entry := catalogPart{
			format: p.Format, arch: archNumber(p.Arch),
			exact: strings.HasSuffix(p.Arch, "a"), family: strings.HasSuffix(p.Arch, "f"),
			kernels: map[string]*Kernel{}, groups: groupsOf(p),
		}
		for _, s := range p.Symbols() {
			if s.Kernel != nil && !s.Kernel.Damaged {
				entry.kernels[s.Name] = s.Kernel
			}
		}
		c.parts = append(c.parts, entry)
	}
	return c
}

// groupsOf puts off unpacking, as a device runs only one of the parts.
func groupsOf(p Part) func() (map[string]int, error) {
	if p.Code != nil {
		groups := p.VariableGroups()
		return func() (map[string]int, error) { return groups, nil }
	}
	p.packed.data = slices.Clone(p.packed.data)
	return sync.OnceValues(func() (map[string]int, error) {
		readable, err := p.unpacked()
		if err != nil {
			return nil, err
		}
		return readable.VariableGroups(), nil
	})
}

func archNumber(arch string) int {
	n, _ := strconv.Atoi(strings.Trim(arch, "sm_af")) // without a number it suits any device
	return n
}

// Kernel describes a kernel as a device of that architecture runs it.
func (c Catalog) Kernel(symbol, arch string) (k Kernel, ok bool) {
	found := c.loadedBy(archNumber(arch)).kernels[symbol]
	if found == nil {
		return Kernel{}, false
	}
	k = *found
	k.Params = slices.Clone(k.Params)
	sameSize := func(a, b Param) bool { return a.Size == b.Size }
	for _, p := range c.parts { // a cubin has no types, but PTX beside it has some
		if twin := p.kernels[symbol]; p.format == PTX && twin != nil && slices.EqualFunc(k.Params, twin.Params, sameSize) {
			for i := range k.Params {
				k.Params[i].Type = twin.Params[i].Type
			}
		}
	}
	return k, true
}

// Group returns a kernel's number from [Part.VariableGroups], for a device of that architecture.
// The kernels of code that cannot be read may all share a variable, so they have one number.
func (c Catalog) Group(symbol, arch string) int {
	const unknown = 1
	read := c.loadedBy(archNumber(arch)).groups
	if read == nil {
		return unknown
	}
	groups, err := read()
	if err != nil {
		return unknown
	}
	return groups[symbol]
}

// KernelSymbols lists, in order, the kernels that a device of that architecture gets.
func (c Catalog) KernelSymbols(arch string) []string {
	return slices.Sorted(maps.Keys(c.loadedBy(archNumber(arch)).kernels))
}

// loadedBy returns the part that the driver picks: the newest cubin that the device runs, or else the newest PTX.
func (c Catalog) loadedBy(device int) catalogPart {
	for _, format := range []Format{Cubin, PTX} {
		best := catalogPart{arch: -1}
		for _, p := range c.parts {
			newer := p.arch > best.arch || p.arch == best.arch && p.exact
			if p.format == format && p.runsOn(device) && newer {
				best = p
			}
		}
		if best.format == format {
			return best
		}
	}
	return catalogPart{}
}

func (p catalogPart) runsOn(device int) bool {
	if p.exact {
		return p.arch == device
	}
	return p.arch <= device && (p.format == PTX && !p.family || p.arch/10 == device/10)
}
