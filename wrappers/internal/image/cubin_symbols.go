package image

import (
	"debug/elf"
	"encoding/binary"
	"slices"
	"strings"
)

const (
	symbolCUDAObject = 13   // a variable's type in a relocatable cubin
	otherKernel      = 0x10 // in a symbol's Other
	sectionInfo      = elf.SHT_LOPROC
)

// A cubin is a checked file whose symbols can be read.
type cubin struct {
	code                      []byte
	sections                  []elf.Section64
	table                     []byte // of symbols
	symbolNames, sectionNames string
	// allowance is how many more bytes may be read. Names and sections can overlap, and would else cost the square.
	allowance int
}

func openCubin(code []byte) (*cubin, bool) {
	headers, err := readTable[elf.Header64](code, 0, 1, "")
	if err != nil {
		return nil, false
	}
	sections, err := readSections(code, headers[0])
	if err != nil {
		return nil, false
	}
	table, ok := symbolTable(sections)
	if !ok {
		return nil, false
	}
	c := &cubin{code: code, sections: sections, allowance: 8 * len(code)}
	c.table = c.content(table)
	c.symbolNames = string(c.content(sections[table.Link]))
	c.sectionNames = string(c.content(sections[namesSection(headers[0], sections[0])]))
	return c, true
}

// content is for a section that readSections has found to lie inside the file.
func (c *cubin) content(s elf.Section64) []byte {
	c.allowance -= int(s.Size)
	return c.code[s.Off : s.Off+s.Size]
}

func (c *cubin) name(names string, at uint32) string {
	name, _, _ := strings.Cut(names[at:], "\x00")
	c.allowance -= len(name)
	return name
}

// infoSections returns the section that describes each function.
func (c *cubin) infoSections() map[string]elf.Section64 {
	found := map[string]elf.Section64{}
	for _, s := range c.sections {
		if elf.SectionType(s.Type) != sectionInfo || c.allowance < 0 {
			continue
		}
		if function, ok := strings.CutPrefix(c.name(c.sectionNames, s.Name), ".nv.info."); ok {
			found[function] = s
		}
	}
	return found
}

func cubinSymbols(code []byte) (symbols []Symbol) {
	c, ok := openCubin(code)
	if !ok {
		return nil
	}
	infos := c.infoSections()
	for entry := range slices.Chunk(c.table, elf.Sym64Size) {
		if c.allowance < 0 {
			return nil
		}
		info, other := entry[4], entry[5]
		kind, home := elf.ST_TYPE(info), elf.SectionIndex(binary.LittleEndian.Uint16(entry[6:]))
		variable := kind == elf.STT_OBJECT || kind == symbolCUDAObject
		if !variable && kind != elf.STT_FUNC {
			continue
		}
		s := Symbol{Name: c.name(c.symbolNames, binary.LittleEndian.Uint32(entry)), Variable: variable}
		s.Linkage = cubinLinkage(elf.ST_BIND(info), home)
		if kind == elf.STT_FUNC && other&otherKernel != 0 {
			s.Kernel = &Kernel{Damaged: true}
			if section, ok := infos[s.Name]; ok {
				s.Kernel = cubinKernel(c.content(section))
			}
		}
		symbols = append(symbols, s)
	}
	return symbols
}

func cubinLinkage(binding elf.SymBind, home elf.SectionIndex) Linkage {
	switch {
	case home == elf.SHN_UNDEF:
		return undefined
	case binding == elf.STB_LOCAL:
		return Local
	case binding == elf.STB_GLOBAL && home != elf.SHN_COMMON:
		return Strong
	}
	return Weak
}
