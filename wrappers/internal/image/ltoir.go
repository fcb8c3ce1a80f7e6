package image

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"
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

// lengthNote, and the whole length in 8 bytes, end the header of LTO-IR that has been through WithLength.
const lengthNote = "cudagen:"

// WithLength notes LTO-IR's length in the unused end of its header, for Parts. The format has none,
// and nvJitLink 12 ends the process when it is given LTO-IR that was cut short.
func WithLength(code []byte) []byte {
	const codeOffsetAt, noteSize = 20, len(lengthNote) + 8
	if _, err := readLTOIR(code); err != nil {
		return code
	}
	offset := int(binary.LittleEndian.Uint32(code[codeOffsetAt:]))
	note := binary.LittleEndian.AppendUint64([]byte(lengthNote), uint64(len(code)+noteSize))
	code = slices.Insert(code, offset, note...)
	binary.LittleEndian.PutUint32(code[codeOffsetAt:], uint32(offset+noteSize))
	return code
}

// checkLTOLength uses the note of WithLength, if there is one.
func checkLTOLength(code, headerEnd []byte) error {
	_, length, _ := bytes.Cut(headerEnd, []byte(lengthNote))
	if len(length) != 8 {
		return nil
	}
	_, err := span(code, 0, binary.LittleEndian.Uint64(length), "the LTO-IR")
	return err
}
