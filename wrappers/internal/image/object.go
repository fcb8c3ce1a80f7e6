package image

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
)

// A Unit is the device code of one source file, in an object file or an archive.
type Unit struct {
	Member      string // of the archive; empty for an object file
	Relocatable bool   // it was compiled with nvcc -dc
	Fatbin      []byte // a share of the image
}

// Units lists the device code of an object file or an archive. It fails if there is none.
func Units(code []byte) ([]Unit, error) {
	read, kind := objectUnits, "object file"
	if FormatOf(code) == Archive {
		read, kind = archiveUnits, "archive"
	}
	units, err := read(code)
	if err == nil && len(units) == 0 {
		err = fmt.Errorf("the %s has no device code from nvcc for Linux", kind)
	}
	return units, err
}

func unitParts(code []byte) (parts []Part, err error) {
	units, err := Units(code)
	if err != nil {
		return nil, err
	}
	for _, u := range units {
		more, err := readFatbin(u.Fatbin)
		if err != nil {
			return nil, inMember(u.Member, err)
		}
		parts = append(parts, more...)
	}
	return parts, nil
}

// isObject tells a host compiler's output from a cubin. Both are ELF files.
func isObject(code []byte) bool {
	const typeAt, machineAt = 16, 18
	return bytes.HasPrefix(code, []byte(elf.ELFMAG)) && len(code) >= machineAt+2 &&
		elf.Type(binary.LittleEndian.Uint16(code[typeAt:])) == elf.ET_REL &&
		elf.Machine(binary.LittleEndian.Uint16(code[machineAt:])) != elf.EM_CUDA
}

// The sections in which nvcc keeps fatbins.
const relocatableSection, finishedSection = "__nv_relfatbin", ".nv_fatbin"

func objectUnits(code []byte) (units []Unit, err error) {
	headers, err := readTable[elf.Header64](code, 0, 1, "the object file's header")
	if err != nil {
		return nil, err
	}
	h := headers[0]
	if elf.Class(h.Ident[elf.EI_CLASS]) != elf.ELFCLASS64 || h.Shentsize != elfSectionSize {
		return nil, errors.New("the object file is not 64-bit and little-endian")
	}
	sections, names, err := sectionTable(code, h, "object file")
	if err != nil {
		return nil, err
	}
	for _, name := range []string{relocatableSection, finishedSection} {
		for _, s := range sections {
			if elf.SectionType(s.Type) != elf.SHT_PROGBITS || !bytes.HasPrefix(names[s.Name:], []byte(name+"\x00")) {
				continue
			}
			fatbins, err := splitFatbins(code[s.Off : s.Off+s.Size])
			if err != nil {
				return nil, fmt.Errorf("section %q of the object file: %w", name, err)
			}
			for _, fatbin := range fatbins {
				units = append(units, Unit{Relocatable: name == relocatableSection, Fatbin: fatbin})
			}
			break
		}
	}
	return units, nil
}

// splitFatbins takes a section apart. "ld -r" joins those of several files, with zeros between them.
func splitFatbins(section []byte) (fatbins [][]byte, err error) {
	for len(section) > 0 {
		if FormatOf(section) != Fatbin {
			return nil, errors.New("it holds something other than a fatbin")
		}
		start, entries, err := fatbinEntries(section)
		if err != nil {
			return nil, err
		}
		end := start + len(entries)
		if len(entries) > 0 {
			fatbins = append(fatbins, section[:end])
		}
		section = bytes.TrimLeft(section[end:], "\x00")
	}
	return fatbins, nil
}
