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
	Minor, Major         uint16 // of the payload's format
	Arch                 uint32
	NameOffset, NameSize uint32
	Flags                uint64
	_                    uint64
	UnpackedSize         uint64 // 0 unless the payload is compressed
}

const (
	fatbinHeaderSize = 16
	fatbinEntrySize  = 64

	entryLZ4      = 1 << 13
	entryZstd     = 1 << 15
	entrySpecific = 1 << 20 // sm_90a
	entryFamily   = 1 << 21 // sm_100f
)

var entryFormats = map[uint16]Format{1: PTX, 2: Cubin, 8: LTOIR}

// fatbinEntries returns what follows the header, and where that starts.
func fatbinEntries(code []byte) (start int, entries []byte, err error) {
	headers, err := readTable[fatbinHeader](code, 0, 1, "the fatbin's header")
	if err != nil {
		return 0, nil, err
	}
	h := headers[0]
	if h.HeaderSize < fatbinHeaderSize {
		return 0, nil, fmt.Errorf("the fatbin's header gives its own size as %d bytes", h.HeaderSize)
	}
	entries, err = span(code, uint64(h.HeaderSize), h.Size, "the fatbin's content")
	return int(h.HeaderSize), entries, err
}

func readFatbin(code []byte) ([]Part, error) {
	_, rest, err := fatbinEntries(code)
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
	} else if part.Format != LTOIR { // LTO-IR is scrambled as well
		part.packed = packed{payload[:e.PackedSize], e.Flags & (entryLZ4 | entryZstd), e.UnpackedSize}
	}
	if part.Format == PTX {
		part.PTXMajor = int(e.Major)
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

// packed is a compressed cubin or PTX.
type packed struct {
	data   []byte
	method uint64 // as its entry's flag
	size   uint64 // when unpacked
}

// maxUnpacked bounds what a few bytes of Zstandard can ask for. LZ4 is bounded by its own length.
const maxUnpacked = 1 << 30

func (p packed) unpack() ([]byte, error) {
	switch {
	case p.method == entryLZ4:
		return unpackLZ4(p.data, p.size)
	case p.method == entryZstd && p.size <= maxUnpacked:
		return unpackZstd(p.data, p.size)
	}
	return nil, errors.ErrUnsupported
}

// Unpack gives Code to a cubin or PTX that is compressed with LZ4, as CUDA 12 does, and checks it.
// It returns any other part as it is: CUDA 13 compresses with Zstandard.
func (p Part) Unpack() (Part, error) {
	if p.packed.method != entryLZ4 {
		return p, nil
	}
	return p.unpacked()
}

// unpacked is Unpack for either method.
func (p Part) unpacked() (Part, error) {
	code, err := p.packed.unpack()
	if err != nil {
		return Part{}, err
	}
	p.Code, p.packed = code, packed{}
	if p.Format == Cubin {
		cubin, err := readCubin(code)
		if err != nil {
			return Part{}, err
		}
		p.Linked = cubin.Linked
	}
	return p, nil
}
