// Package textfile undoes what editors and checkouts do to a text file.
//
//	text = textfile.Clean(text)
package textfile

import (
	"bytes"

	"golang.org/x/text/encoding/unicode"
)

// Clean returns text as UTF-8 with no byte-order mark and with "\n" line ends.
// UTF-16 is known by its mark, or by the zero byte of a first character in ASCII. Malformed UTF-8 is left as it is.
func Clean(text []byte) []byte {
	switch {
	case len(text) < 2:
	case text[0] == 0xff && text[1] == 0xfe, text[0] != 0 && text[1] == 0:
		text = fromUTF16(text, unicode.LittleEndian)
	case text[0] == 0xfe && text[1] == 0xff, text[0] == 0 && text[1] != 0:
		text = fromUTF16(text, unicode.BigEndian)
	}
	for mark := []byte("\ufeff"); bytes.HasPrefix(text, mark); {
		text = text[len(mark):]
	}
	if bytes.IndexByte(text, '\r') < 0 {
		return text
	}
	for _, end := range []string{"\r\r\n", "\r\n", "\r"} { // the first is CRLF converted twice
		text = bytes.ReplaceAll(text, []byte(end), []byte("\n"))
	}
	return text
}

func fromUTF16(text []byte, order unicode.Endianness) []byte {
	decoded, _ := unicode.UTF16(order, unicode.IgnoreBOM).NewDecoder().Bytes(text) // it replaces what is malformed
	return decoded
}
