package jit

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/cudagen/cudagen/wrappers/kernel"
)

// An entry's first line names its format. A change needs a new number, and the old ones stay readable.
// docs/compiling.md describes the format.
const (
	format1 = "cudagen-jit-cache 1" // has no signatures
	format2 = "cudagen-jit-cache 2"
)

// An entry is one kept compile.
type entry struct {
	Key        string
	Search     string // the searchID, if the compile depends on it
	Files      []fileState
	Names      map[string]string
	Signatures map[string][]string
	Log        string
	Code       []byte

	LacksSignatures bool // it was read from format 1
}

func (e *entry) image() kernel.Image {
	return kernel.Image{Code: e.Code, Names: e.Names, Log: e.Log, Signatures: e.Signatures}
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

func (e *entry) encode() []byte {
	body := fmt.Appendf(nil, "key\t%s\n", e.Key)
	if e.Search != "" {
		body = fmt.Appendf(body, "search\t%s\n", e.Search)
	}
	for _, f := range e.Files {
		body = fmt.Appendf(body, "file\t%q\t%s\t%s\n", f.Path, f.Content, f.Stamp)
	}
	for _, expression := range slices.Sorted(maps.Keys(e.Names)) {
		body = fmt.Appendf(body, "name\t%q\t%q\n", expression, e.Names[expression])
	}
	for _, symbol := range slices.Sorted(maps.Keys(e.Signatures)) {
		body = fmt.Appendf(body, "signature\t%q", symbol)
		for _, name := range e.Signatures[symbol] {
			body = fmt.Appendf(body, "\t%q", name)
		}
		body = append(body, '\n')
	}
	body = fmt.Appendf(body, "log\t%q\n\n%s", e.Log, e.Code)
	return fmt.Appendf(nil, "%s\n%s\n%s", format2, digest(body), body)
}

// decodeEntry reports false for anything but a whole, undamaged entry of a known format.
func decodeEntry(data []byte) (*entry, bool) {
	format, data, _ := bytes.Cut(data, []byte("\n"))
	sum, body, _ := bytes.Cut(data, []byte("\n"))
	if string(format) != format1 && string(format) != format2 || string(sum) != digest(body) {
		return nil, false
	}
	head, code, ok := bytes.Cut(body, []byte("\n\n"))
	e := &entry{Code: bytes.Clone(code)} // a copy is aligned, and does not keep the rest alive
	e.LacksSignatures = string(format) == format1
	unquote := func(field string) string {
		text, err := strconv.Unquote(field)
		ok = ok && err == nil
		return text
	}
	for line := range strings.SplitSeq(string(head), "\n") {
		switch f := strings.Split(line, "\t"); {
		case f[0] == "key" && len(f) == 2:
			e.Key = f[1]
		case f[0] == "search" && len(f) == 2 && !e.LacksSignatures:
			e.Search = f[1]
		case f[0] == "file" && len(f) == 4:
			e.Files = append(e.Files, fileState{Path: unquote(f[1]), Content: f[2], Stamp: f[3]})
		case f[0] == "name" && len(f) == 3:
			if e.Names == nil {
				e.Names = map[string]string{}
			}
			e.Names[unquote(f[1])] = unquote(f[2])
		case f[0] == "signature" && len(f) >= 2 && !e.LacksSignatures:
			if e.Signatures == nil {
				e.Signatures = map[string][]string{}
			}
			types := []string{}
			for _, field := range f[2:] {
				types = append(types, unquote(field))
			}
			e.Signatures[unquote(f[1])] = types
		case f[0] == "log" && len(f) == 2:
			e.Log = unquote(f[1])
		default:
			return nil, false
		}
	}
	return e, ok
}
