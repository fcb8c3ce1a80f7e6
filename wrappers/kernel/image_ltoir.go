package kernel

import (
	"encoding/binary"
	"errors"
)

// An ltoHeader leads to a list of fields and then the code, whose length is not recorded.
type ltoHeader struct {
	Magic        uint32
	_            [8]byte
	FieldsOffset uint16
	_            uint16
	FieldsEnd    uint32
	CodeOffset   uint32
}

func readLTOIR(code []byte) (Part, error) {
	headers, err := readTable[ltoHeader](code, 0, 1, "the LTO-IR's header")
	if err != nil {
		return Part{}, err
	}
	h := headers[0]
	if _, err := span(code, uint64(h.CodeOffset), 1, "the LTO-IR's code"); err != nil {
		return Part{}, err
	}
	if uint32(h.FieldsOffset) > h.FieldsEnd || h.FieldsEnd > h.CodeOffset {
		return Part{}, errors.New("the LTO-IR's header is damaged")
	}
	// The first field is the architecture, as 900 for sm_90.
	const tagArch = 1
	part := Part{Format: LTOIR}
	if fields := code[h.FieldsOffset:h.FieldsEnd]; len(fields) >= 4 && binary.LittleEndian.Uint16(fields) == tagArch {
		part.Arch = archName(uint32(binary.LittleEndian.Uint16(fields[2:]))/10, "")
	}
	return part, nil
}
