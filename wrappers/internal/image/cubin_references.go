package image

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
)

// checkReferences follows the indexes in a cubin's symbols and relocations, which nvJitLink trusts.
// The sections are known to lie inside code.
func checkReferences(code []byte, sections []elf.Section64) error {
	// NVRTC 12.0 to 12.2 name the wrong section in a relocation table's Link. A cubin has one table of symbols.
	var symbols uint64
	if table, ok := symbolTable(sections); ok {
		symbols = table.Size / elf.Sym64Size
	}
	for i, s := range sections {
		var err error
		switch elf.SectionType(s.Type) {
		case elf.SHT_SYMTAB:
			err = checkSymbols(code, s, sections)
		case elf.SHT_REL:
			err = checkRelocations(code, s, len(sections), symbols, 16)
		case elf.SHT_RELA: //nolint:misspell // ELF's own name
			err = checkRelocations(code, s, len(sections), symbols, 24)
		}
		if err != nil {
			return fmt.Errorf("section %d of the cubin is damaged: %w", i, err)
		}
	}
	return nil
}

func symbolTable(sections []elf.Section64) (elf.Section64, bool) {
	for _, s := range sections {
		if elf.SectionType(s.Type) == elf.SHT_SYMTAB {
			return s, true
		}
	}
	return elf.Section64{}, false
}

func checkSymbols(code []byte, table elf.Section64, sections []elf.Section64) error {
	names := sections[table.Link]
	if table.Entsize != elf.Sym64Size || table.Size%elf.Sym64Size != 0 || elf.SectionType(names.Type) != elf.SHT_STRTAB {
		return errors.New("it is not a table of symbols")
	}
	lastEnd := int64(bytes.LastIndexByte(code[names.Off:names.Off+names.Size], 0))
	for at := table.Off; at < table.Off+table.Size; at += elf.Sym64Size {
		name, section := binary.LittleEndian.Uint32(code[at:]), elf.SectionIndex(binary.LittleEndian.Uint16(code[at+6:]))
		special := section == elf.SHN_ABS || section == elf.SHN_COMMON || section == elf.SHN_XINDEX
		if int64(name) > lastEnd || int(section) >= len(sections) && !special {
			return errors.New("a symbol's name or section is not there")
		}
	}
	return nil
}

func checkRelocations(code []byte, table elf.Section64, sections int, symbols, size uint64) error {
	if table.Size%size != 0 || uint64(table.Info) >= uint64(sections) {
		return errors.New("it is not a table of relocations")
	}
	for at := table.Off; at < table.Off+table.Size; at += size {
		if uint64(elf.R_SYM64(binary.LittleEndian.Uint64(code[at+8:]))) >= symbols {
			return errors.New("a relocation's symbol is not there")
		}
	}
	return nil
}
