package image

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"io"
)

// unpackZstd decodes Zstandard, which must give size bytes. The standard library offers its decoder only for the
// sections of an ELF file, so the frames become the one section of such a file.
func unpackZstd(frames []byte, size uint64) ([]byte, error) {
	var front struct {
		File     elf.Header64
		Sections [2]elf.Section64 // the first is always empty
		Packing  elf.Chdr64
	}
	fileSize, sectionSize, packingSize := binary.Size(front.File), binary.Size(front.Sections[0]), binary.Size(front.Packing)
	front.File = elf.Header64{
		Version: uint32(elf.EV_CURRENT),
		Shoff:   uint64(fileSize), Shentsize: uint16(sectionSize), Shnum: uint16(len(front.Sections)),
	}
	copy(front.File.Ident[:], elf.ELFMAG)
	front.File.Ident[elf.EI_CLASS] = byte(elf.ELFCLASS64)
	front.File.Ident[elf.EI_DATA] = byte(elf.ELFDATA2LSB)
	front.File.Ident[elf.EI_VERSION] = byte(elf.EV_CURRENT)
	front.Sections[1] = elf.Section64{
		Type: uint32(elf.SHT_PROGBITS), Flags: uint64(elf.SHF_COMPRESSED),
		Off: uint64(binary.Size(front) - packingSize), Size: uint64(packingSize + len(frames)),
	}
	front.Packing = elf.Chdr64{Type: uint32(elf.COMPRESS_ZSTD), Size: size}

	whole, _ := binary.Append(nil, binary.LittleEndian, front) // it has a fixed size
	file, err := elf.NewFile(bytes.NewReader(append(whole, frames...)))
	if err != nil {
		return nil, err
	}
	var code bytes.Buffer
	_, err = io.CopyN(&code, file.Sections[1].Open(), int64(size))
	return code.Bytes(), err
}
