package image

import (
	"encoding/binary"
	"fmt"
	"strings"
)

// textPrelude is what the NVVM IR specification asks of every module.
const textPrelude = `target datalayout = "e-p:64:64:64-i1:8:8-i8:8:8-i16:16:16-i32:32:32-i64:64:64-i128:128:128-` +
	`f32:32:32-f64:64:64-v16:16:16-v32:32:32-v64:64:64-v128:128:128-n16:32:64"
target triple = "nvptx64-nvidia-cuda"
!nvvmir.version = !{!0}
!0 = !{i32 2, i32 0}
`

// LTOIRDefining makes LTO-IR in which each symbol is an empty function. arch is 90 for sm_90.
func LTOIRDefining(arch int, symbols ...string) []byte {
	var text strings.Builder
	for _, symbol := range symbols {
		fmt.Fprintf(&text, "define void %s() { ret void }\n", globalName(symbol))
	}
	return textLTOIR(arch, text.String())
}

// LTOIRCalling makes LTO-IR with one function, which calls another that it leaves undefined.
func LTOIRCalling(arch int, caller, callee string) []byte {
	const form = "declare void %[2]s()\ndefine void %[1]s() { call void %[2]s()\nret void }\n"
	return textLTOIR(arch, fmt.Sprintf(form, globalName(caller), globalName(callee)))
}

// globalName escapes every byte, since a cubin's symbol may hold any.
func globalName(symbol string) string {
	const digits = "0123456789ABCDEF"
	name := []byte(`@"`)
	for _, c := range []byte(symbol) {
		name = append(name, '\\', digits[c>>4], digits[c&15])
	}
	return string(name) + `"`
}

// textLTOIR puts an ltoHeader before NVVM IR in its text form. It gives the versions of CUDA 12.0, which every
// nvJitLink takes.
func textLTOIR(arch int, text string) []byte {
	const (
		magicAndVersions        = "\xed\x43\x4e\x7f" + "\x01\x39\x02\x33\x03\x01\x07\x00"
		fieldsOffset, fieldsEnd = 24, 36
	)
	code := []byte(magicAndVersions)
	for _, word := range []uint16{
		fieldsOffset, 1,
		fieldsEnd, 0, // FieldsEnd
		fieldsEnd, 0, // CodeOffset
		1, uint16(10 * arch), // each field is a tag and a value
		2, 2,
		0, 0,
	} {
		code = binary.LittleEndian.AppendUint16(code, word)
	}
	return append(code, textPrelude+text...)
}
