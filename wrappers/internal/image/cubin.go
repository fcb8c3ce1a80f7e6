package image

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
)

const (
	elfHeaderSize  = 64
	elfSectionSize = 64
	elfSegmentSize = 56
)

// Relocatable cubins have section types of their own for memory that takes no room in the file.
const (
	sectionGlobal         = elf.SHT_LOPROC + 0x07
	sectionLocal          = elf.SHT_LOPROC + 0x09
	sectionShared         = elf.SHT_LOPROC + 0x0a
	sectionReservedShared = elf.SHT_LOPROC + 0x15
	sectionCompat         = elf.SHT_LOPROC + 0x86
)

// span returns size bytes of code from offset on, or an error that names them.
func span(code []byte, offset, size uint64, what string) ([]byte, error) {
	if n := uint64(len(code)); offset > n || size > n-offset {
		return nil, fmt.Errorf("%s takes %d bytes from offset %d, but there are only %d in all; was it cut short?", what, size, offset, n)
	}
	return code[offset : offset+size], nil
}

// readTable decodes count records of type T from offset on.
func readTable[T any](code []byte, offset uint64, count uint32, what string) ([]T, error) {
	data, err := span(code, offset, uint64(count)*uint64(binary.Size(new(T))), what)
	if err != nil {
		return nil, err
	}
	table := make([]T, count)
	_, err = binary.Decode(data, binary.LittleEndian, table)
	return table, err
}

// readCubin walks the tables itself: debug/elf does not compare them with the file's length.
func readCubin(code []byte) (Part, error) {
	headers, err := readTable[elf.Header64](code, 0, 1, "the cubin's header")
	if err != nil {
		return Part{}, err
	}
	h := headers[0]
	switch {
	case !bytes.HasPrefix(code, []byte(elf.ELFMAG)):
		return Part{}, errors.New("the cubin is not an ELF file")
	case elf.Machine(h.Machine) != elf.EM_CUDA:
		return Part{}, fmt.Errorf("it is an ELF file for %v, not for a GPU", elf.Machine(h.Machine))
	case elf.Class(h.Ident[elf.EI_CLASS]) != elf.ELFCLASS64 || elf.Data(h.Ident[elf.EI_DATA]) != elf.ELFDATA2LSB:
		return Part{}, errors.New("the cubin is not 64-bit and little-endian")
	case h.Shoff < elfHeaderSize || h.Shentsize != elfSectionSize || h.Phnum > 0 && h.Phentsize != elfSegmentSize:
		return Part{}, errors.New("the cubin's header misstates the shape of its tables")
	}
	sections, err := readSections(code, h)
	if err != nil {
		return Part{}, err
	}
	segments, err := readTable[elf.Prog64](code, h.Phoff, uint32(h.Phnum), "the cubin's segment table")
	if err != nil {
		return Part{}, err
	}
	for _, s := range segments {
		if _, err := span(code, s.Off, s.Filesz, "a segment of the cubin"); err != nil {
			return Part{}, err
		}
	}
	return Part{Format: Cubin, Arch: cubinArch(code, h, sections), Linked: elf.Type(h.Type) != elf.ET_REL, Code: code}, nil
}

func readSections(code []byte, h elf.Header64) ([]elf.Section64, error) {
	sections, _, err := sectionTable(code, h, "cubin")
	if err != nil {
		return nil, err
	}
	return sections, checkReferences(code, sections)
}

// sectionTable checks that each section of an ELF file, and its name, lies inside code.
func sectionTable(code []byte, h elf.Header64, kind string) (sections []elf.Section64, names []byte, err error) {
	what := "the " + kind + "'s section table"
	first, err := readTable[elf.Section64](code, h.Shoff, 1, what)
	if err != nil {
		return nil, nil, err
	}
	// Numbers too large for the header are kept in section 0.
	count, namesAt := uint32(h.Shnum), namesSection(h, first[0])
	if count == 0 {
		count = uint32(min(first[0].Size, 1<<32-1))
	}
	sections, err = readTable[elf.Section64](code, h.Shoff, count, what)
	if err != nil {
		return nil, nil, err
	}
	if namesAt >= count {
		return nil, nil, fmt.Errorf("the %s keeps its section names in section %d of %d", kind, namesAt, count)
	}
	names, err = span(code, sections[namesAt].Off, sections[namesAt].Size, "the "+kind+"'s table of section names")
	if err != nil {
		return nil, nil, err
	}
	lastEnd := bytes.LastIndexByte(names, 0)
	for i, s := range sections {
		if int64(s.Name) > int64(lastEnd) || s.Link >= count {
			return nil, nil, fmt.Errorf("section %d of the %s refers to a name or a section that is not there", i, kind)
		}
		switch elf.SectionType(s.Type) {
		case elf.SHT_NULL, elf.SHT_NOBITS, sectionGlobal, sectionLocal, sectionShared, sectionReservedShared:
			continue
		}
		if _, err := span(code, s.Off, s.Size, "it"); err != nil {
			name, _, _ := bytes.Cut(names[s.Name:], []byte{0})
			return nil, nil, fmt.Errorf("section %q of the %s: %w", name, kind, err)
		}
	}
	return sections, names, nil
}

func namesSection(h elf.Header64, first elf.Section64) uint32 {
	if elf.SectionIndex(h.Shstrndx) == elf.SHN_XINDEX {
		return first.Link
	}
	return uint32(h.Shstrndx)
}

func cubinArch(code []byte, h elf.Header64, sections []elf.Section64) string {
	// The flags were rearranged in version 8 of the ABI, and CUDA 13 moved the "a" to an attribute.
	number, specific := h.Flags&0xff, h.Flags&0x800 != 0
	if h.Ident[elf.EI_ABIVERSION] >= 8 {
		number, specific = h.Flags>>8&0xff, h.Flags&0x8 != 0
	}
	for _, s := range sections {
		if elf.SectionType(s.Type) == sectionCompat && hasSpecificAttribute(code[s.Off:s.Off+s.Size]) {
			specific = true
		}
	}
	if specific {
		return archName(number, "a")
	}
	return archName(number, "")
}

func hasSpecificAttribute(section []byte) bool {
	const tagSpecific = 9
	for a := range attributes(section) {
		if a.tag == tagSpecific && a.data == nil {
			return a.value != 0
		}
	}
	return false
}

func archName(number uint32, suffix string) string {
	return fmt.Sprintf("sm_%d%s", number, suffix)
}
