package image

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
)

const archiveMagic, thinArchiveMagic = "!<arch>\n", "!<thin>\n"

// A memberHeader comes before each file of an archive. Its fields are text, padded with spaces.
type memberHeader struct {
	Name [16]byte
	_    [32]byte
	Size [10]byte
	End  [2]byte
}

const memberHeaderSize = 60

// archiveUnits passes over members that are no object files, such as the index.
func archiveUnits(code []byte) (units []Unit, err error) {
	var longNames []byte
	for at := uint64(len(archiveMagic)); at < uint64(len(code)); {
		name, content, err := readMember(code, at)
		if err != nil {
			return nil, err
		}
		at += memberHeaderSize + uint64(len(content)+len(content)%2)
		if name == "//" {
			longNames = content
		}
		if !isObject(content) {
			continue
		}
		name = memberName(name, longNames)
		found, err := objectUnits(content)
		if err != nil {
			return nil, inMember(name, err)
		}
		for _, u := range found {
			u.Member = name
			units = append(units, u)
		}
	}
	return units, nil
}

func readMember(code []byte, at uint64) (name string, content []byte, err error) {
	headers, err := readTable[memberHeader](code, at, 1, "a header in the archive")
	if err != nil {
		return "", nil, err
	}
	h := headers[0]
	size, err := strconv.ParseUint(strings.TrimSpace(string(h.Size[:])), 10, 64)
	if err != nil || string(h.End[:]) != "`\n" {
		return "", nil, fmt.Errorf("the archive's header at offset %d is damaged", at)
	}
	content, err = span(code, at+memberHeaderSize, size, "a member of the archive")
	return strings.TrimSpace(string(h.Name[:])), content, err
}

// memberName reads a header's name, which is "name/", or "/offset" for one in the table of long names.
func memberName(field string, longNames []byte) string {
	const longest = 255
	offset, err := strconv.ParseUint(strings.TrimPrefix(field, "/"), 10, 31)
	if err == nil && strings.HasPrefix(field, "/") && int(offset) < len(longNames) {
		rest := longNames[offset:]
		name, _, _ := bytes.Cut(rest[:min(len(rest), longest)], []byte("\n"))
		field = string(name)
	}
	return strings.TrimSuffix(field, "/")
}

func inMember(name string, err error) error {
	if name == "" {
		return err
	}
	return fmt.Errorf("%q in the archive: %w", name, err)
}
