package image

import (
	"bytes"
	"cmp"
	"debug/dwarf"
	"debug/elf"
	"encoding/binary"
	"errors"
	"strconv"
	"strings"
)

// DWARF returns the debug information of a cubin.
func (p Part) DWARF() (*dwarf.Data, error) {
	const typeAt, versionAt = 16, 20
	if p.Format != Cubin || p.Code == nil {
		return nil, errors.New("only a cubin that is not compressed has debug information that can be read")
	}
	if _, err := readCubin(p.Code); err != nil {
		return nil, err
	}
	// CUDA 12 puts its own version where debug/elf insists on ELF's.
	code := bytes.Clone(p.Code)
	binary.LittleEndian.PutUint32(code[versionAt:], uint32(elf.EV_CURRENT))
	// debug/elf fails on a GPU's relocations, and skips those of a linked file. They only fill in addresses.
	binary.LittleEndian.PutUint16(code[typeAt:], uint16(elf.ET_EXEC))
	file, err := elf.NewFile(bytes.NewReader(code))
	if err != nil {
		return nil, err
	}
	return file.DWARF()
}

const attrMIPSLinkageName = dwarf.Attr(0x2007)

// DebugParams returns the types of each function's parameters, by its symbol and as MangledParams spells them.
func DebugParams(data *dwarf.Data) map[string][]string {
	functions := map[string][]string{}
	types := debugTypes{data.Reader(), map[dwarf.Offset]string{}}
	var parents []string // a function's symbol, or "", for each entry whose children are being read
	for r := data.Reader(); ; {
		entry, err := r.Next()
		if err != nil {
			return nil
		}
		if entry == nil {
			return functions
		}
		symbol, depth := "", len(parents)
		switch {
		case entry.Tag == 0 && depth > 0:
			parents = parents[:depth-1]
		case entry.Tag == dwarf.TagSubprogram:
			symbol = cmp.Or(text(entry, attrMIPSLinkageName), text(entry, dwarf.AttrLinkageName), text(entry, dwarf.AttrName))
			functions[symbol] = []string{}
		case entry.Tag == dwarf.TagFormalParameter && depth > 0 && parents[depth-1] != "":
			name, _ := unqualified(types.nameOf(entry, 0))
			functions[parents[depth-1]] = append(functions[parents[depth-1]], name)
		}
		if entry.Children {
			parents = append(parents, symbol)
		}
	}
}

func text(entry *dwarf.Entry, a dwarf.Attr) string {
	s, _ := entry.Val(a).(string)
	return s
}

// debugTypes reads entries itself, since the types of package dwarf lack references.
type debugTypes struct {
	reader *dwarf.Reader
	names  map[dwarf.Offset]string
}

// nameOf spells the type that an entry refers to.
func (d debugTypes) nameOf(user *dwarf.Entry, depth int) string {
	offset, ok := user.Val(dwarf.AttrType).(dwarf.Offset)
	if !ok {
		return "void"
	}
	if name, ok := d.names[offset]; ok {
		return name
	}
	d.reader.Seek(offset)
	entry, err := d.reader.Next()
	if err != nil || entry == nil || depth > maxDepth {
		return UnknownType
	}
	d.names[offset] = d.spell(entry, depth+1)
	return d.names[offset]
}

func (d debugTypes) spell(entry *dwarf.Entry, depth int) string {
	switch entry.Tag {
	case dwarf.TagTypedef, dwarf.TagRestrictType:
		return d.nameOf(entry, depth)
	case dwarf.TagConstType:
		return qualified(d.nameOf(entry, depth), "const")
	case dwarf.TagVolatileType:
		return qualified(d.nameOf(entry, depth), "volatile")
	case dwarf.TagPointerType:
		return d.nameOf(entry, depth) + "*"
	case dwarf.TagReferenceType, dwarf.TagRvalueReferenceType:
		return d.nameOf(entry, depth) + "&"
	case dwarf.TagSubroutineType:
		return functionType
	case dwarf.TagArrayType:
		bounds := d.bounds(entry)
		return d.nameOf(entry, depth) + bounds
	}
	name := text(entry, dwarf.AttrName)
	if strings.HasPrefix(name, "_Z") { // a class in a namespace, or of a template
		decoder := newDecoder(name)
		name = decoder.name().String()
	}
	return cmp.Or(name, UnknownType)
}

// bounds reads the children of the array that the reader has just passed.
func (d debugTypes) bounds(array *dwarf.Entry) string {
	var all strings.Builder
	for array.Children {
		child, err := d.reader.Next()
		if err != nil || child == nil || child.Tag != dwarf.TagSubrangeType {
			break
		}
		count, _ := child.Val(dwarf.AttrCount).(int64)
		all.WriteString("[" + strconv.FormatInt(count, 10) + "]")
	}
	return all.String()
}
