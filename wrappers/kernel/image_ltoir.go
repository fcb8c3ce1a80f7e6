package kernel

import (
	"bytes"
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
	if err := checkLTOLength(code, code[h.FieldsEnd:h.CodeOffset]); err != nil {
		return Part{}, err
	}
	// The first field is the architecture, as 900 for sm_90.
	const tagArch = 1
	part := Part{Format: LTOIR, Code: code}
	if fields := code[h.FieldsOffset:h.FieldsEnd]; len(fields) >= 4 && binary.LittleEndian.Uint16(fields) == tagArch {
		part.Arch = archName(uint32(binary.LittleEndian.Uint16(fields[2:]))/10, "")
	}
	return part, nil
}

// checkLTOLength uses the note of the whole length that package jit puts at the end of the header, if there is one.
func checkLTOLength(code, headerEnd []byte) error {
	_, length, _ := bytes.Cut(headerEnd, []byte("cudagen:"))
	if len(length) != 8 {
		return nil
	}
	_, err := span(code, 0, binary.LittleEndian.Uint64(length), "the LTO-IR")
	return err
}
