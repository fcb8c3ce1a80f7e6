package image

import (
	"errors"
	"fmt"
)

type fatbinHeader struct {
	Magic               uint32
	Version, HeaderSize uint16
	Size                uint64 // of the entries
}

// A fatbinEntry is the fixed start of an entry's header. The payload follows the header.
type fatbinEntry struct {
	Kind, Version        uint16
	HeaderSize           uint32
	Size                 uint64
	PackedSize           uint32
	OptionsOffset        uint32
	_                    uint32
	Arch                 uint32
	NameOffset, NameSize uint32
	Flags                uint64
	_                    uint64
	UnpackedSize         uint64 // 0 unless the payload is compressed
}

const (
	fatbinHeaderSize = 16
	fatbinEntrySize  = 64

	entrySpecific = 1 << 20 // sm_90a
	entryFamily   = 1 << 21 // sm_100f
)

var entryFormats = map[uint16]Format{1: PTX, 2: Cubin, 8: LTOIR}

func readFatbin(code []byte) ([]Part, error) {
	headers, err := readTable[fatbinHeader](code, 0, 1, "the fatbin's header")
	if err != nil {
		return nil, err
	}
	h := headers[0]
	if h.HeaderSize < fatbinHeaderSize {
		return nil, fmt.Errorf("the fatbin's header gives its own size as %d bytes", h.HeaderSize)
	}
	rest, err := span(code, uint64(h.HeaderSize), h.Size, "the fatbin's content")
	if err != nil {
		return nil, err
	}
	if len(rest) == 0 {
		return nil, errors.New("the fatbin holds no code")
	}
	var parts []Part
	for len(rest) > 0 {
		part, size, err := readFatbinEntry(rest)
		if err != nil {
			return nil, fmt.Errorf("entry %d of the fatbin: %w", len(parts)+1, err)
		}
		parts, rest = append(parts, part), rest[size:]
	}
	return parts, nil
}

func readFatbinEntry(code []byte) (part Part, size uint64, err error) {
	entries, err := readTable[fatbinEntry](code, 0, 1, "its header")
	if err != nil {
		return Part{}, 0, err
	}
	e := entries[0]
	payload, err := span(code, uint64(e.HeaderSize), e.Size, "its code")
	if err != nil {
		return Part{}, 0, err
	}
	if e.HeaderSize < fatbinEntrySize || uint64(e.PackedSize) > e.Size || e.OptionsOffset > e.HeaderSize ||
		uint64(e.NameOffset)+uint64(e.NameSize) > uint64(e.HeaderSize) {
		return Part{}, 0, errors.New("its header points outside the entry")
	}
	part.Format = entryFormats[e.Kind]
	if e.UnpackedSize == 0 {
		part.Code = payload
	}
	if part.Format == Cubin && part.Code != nil {
		if part, err = readCubin(payload); err != nil {
			return Part{}, 0, err
		}
	}
	switch {
	case e.Flags&entrySpecific != 0:
		part.Arch = archName(e.Arch, "a")
	case e.Flags&entryFamily != 0:
		part.Arch = archName(e.Arch, "f")
	default:
		part.Arch = archName(e.Arch, "")
	}
	return part, uint64(e.HeaderSize) + e.Size, nil
}
