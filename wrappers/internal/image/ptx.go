package image

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
)

var (
	ptxVersion = regexp.MustCompile(`^\.version\s+\d+\.\d+`)
	ptxTarget  = regexp.MustCompile(`^\.target\s+(?:\w+\s*,\s*)*(sm_\d+[a-z]?)\b`)
)

// PTXText drops an editor's byte-order mark and a compiler's closing NULs.
func PTXText(code []byte) []byte {
	return bytes.TrimRight(bytes.TrimPrefix(code, []byte("\ufeff")), "\x00")
}

// skipComments returns text from its first token on.
func skipComments(text []byte) []byte {
	for {
		text = bytes.TrimLeft(text, " \t\r\n\f\v")
		switch {
		case bytes.HasPrefix(text, []byte("//")):
			_, text, _ = bytes.Cut(text, []byte("\n"))
		case bytes.HasPrefix(text, []byte("/*")):
			_, text, _ = bytes.Cut(text[2:], []byte("*/"))
		default:
			return text
		}
	}
}

func readPTX(code []byte) (Part, error) {
	text := PTXText(code)
	if at := bytes.IndexByte(text, 0); at >= 0 {
		return Part{}, fmt.Errorf("the PTX has a NUL byte in line %d, where the driver would stop reading", 1+bytes.Count(text[:at], []byte("\n")))
	}
	text = skipComments(text)
	version := ptxVersion.Find(text)
	if version == nil {
		return Part{}, errors.New("the PTX's .version has no number such as 8.0")
	}
	part := Part{Format: PTX, Code: code}
	if m := ptxTarget.FindSubmatch(skipComments(text[len(version):])); m != nil {
		part.Arch = string(m[1])
	}
	return part, nil
}
