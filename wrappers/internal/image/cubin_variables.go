package image

import (
	"cmp"
	"debug/elf"
	"encoding/binary"
	"slices"
	"strings"
)

// Relocatable code names a variable by a relocation in its instructions. Whole programs have a table of addresses in a
// bank of constant memory instead, which the instructions read.
// The user's constants have another bank, and may hold addresses too.
const (
	addressBank, addressSection   = 4, ".nv.constant4"
	constantBank, constantSection = 3, ".nv.constant3"
	sectionCalls                  = elf.SHT_LOPROC + 1
)

// A resident is a function or a variable, at its place in a section.
type resident struct {
	start uint64
	node  int
}

type cubinReader struct {
	*cubin
	graph     *references
	nodes     []int // of each symbol, or -1
	residents map[uint32][]resident
	addresses map[uint64]int // the node in each slot of the table
}

func (g *references) readCubin(code []byte) {
	c, ok := openCubin(code)
	if !ok {
		return
	}
	r := cubinReader{cubin: c, graph: g, residents: map[uint32][]resident{}, addresses: map[uint64]int{}}
	r.readSymbols()
	if len(g.writable) == 0 {
		return
	}
	for _, s := range c.sections {
		switch elf.SectionType(s.Type) {
		case elf.SHT_REL:
			r.readRelocations(s, 16)
		case elf.SHT_RELA: //nolint:misspell // ELF's own name
			r.readRelocations(s, 24)
		case sectionCalls:
			r.readCalls(s)
		}
	}
	debug := slices.ContainsFunc(c.sections, func(s elf.Section64) bool { return strings.HasPrefix(c.sectionNames[s.Name:], ".debug_info") })
	for i, s := range c.sections {
		if elf.SectionType(s.Type) != elf.SHT_PROGBITS || elf.SectionFlag(s.Flags)&elf.SHF_EXECINSTR == 0 {
			continue
		}
		r.readInstructions(uint32(i))
		if debug { // its code reads constants as it does any memory, so any function may
			r.link(uint32(i), 0, g.node(constantSection))
		}
	}
}

func (r *cubinReader) sectionName(i uint32) string {
	if int(i) >= len(r.sections) || r.allowance < 0 {
		return ""
	}
	return r.name(r.sectionNames, r.sections[i].Name)
}

func (r *cubinReader) readSymbols() {
	for entry := range slices.Chunk(r.table, elf.Sym64Size) {
		kind, home := elf.ST_TYPE(entry[4]), uint32(binary.LittleEndian.Uint16(entry[6:]))
		variable := kind == elf.STT_OBJECT || kind == symbolCUDAObject
		if !variable && kind != elf.STT_FUNC || r.allowance < 0 {
			r.nodes = append(r.nodes, -1)
			continue
		}
		name := r.name(r.symbolNames, binary.LittleEndian.Uint32(entry))
		node, start := r.graph.node(name), binary.LittleEndian.Uint64(entry[8:])
		r.nodes = append(r.nodes, node)
		if variable && strings.HasPrefix(r.sectionName(home), ".nv.global") {
			r.graph.addVariable(name)
		}
		if variable || start == 0 { // any other function in a kernel's section is the kernel's own copy
			r.residents[home] = append(r.residents[home], resident{start, node})
		}
	}
	for _, list := range r.residents {
		slices.SortFunc(list, func(a, b resident) int { return cmp.Compare(a.start, b.start) })
	}
}

// link notes that what lies at an offset of a section names used.
func (r *cubinReader) link(section uint32, offset uint64, used int) {
	list := r.residents[section]
	i, exact := slices.BinarySearchFunc(list, offset, func(r resident, at uint64) int { return cmp.Compare(r.start, at) })
	if !exact {
		i--
	}
	if i >= 0 {
		r.graph.add(list[i].node, used)
	}
}

func (r *cubinReader) readRelocations(table elf.Section64, size int) {
	if r.allowance < 0 {
		return
	}
	section := r.sectionName(table.Info)
	for entry := range slices.Chunk(r.content(table), size) {
		offset, used := binary.LittleEndian.Uint64(entry), r.nodes[elf.R_SYM64(binary.LittleEndian.Uint64(entry[8:]))]
		switch {
		case used < 0:
		case section == addressSection:
			r.addresses[offset/8] = used
		case section == constantSection:
			r.graph.add(r.graph.node(constantSection), used)
			r.link(table.Info, offset, used)
		default:
			r.link(table.Info, offset, used)
		}
	}
}

// readCalls takes the calls through pointers from the call graph. That is pairs of words, in lists that a marker opens.
func (r *cubinReader) readCalls(s elf.Section64) {
	const addressTaken, callsThroughPointer = -2, -3
	if r.allowance < 0 {
		return
	}
	var list int32
	for pairs := r.content(s); len(pairs) >= 8; pairs = pairs[8:] {
		switch symbol := int(binary.LittleEndian.Uint32(pairs)); {
		case symbol == 0:
			list = int32(binary.LittleEndian.Uint32(pairs[4:]))
		case symbol >= len(r.nodes) || r.nodes[symbol] < 0:
		case list == addressTaken:
			r.graph.add(r.graph.node(anyFunction), r.nodes[symbol])
		case list == callsThroughPointer:
			r.graph.add(r.nodes[symbol], r.graph.node(anyFunction))
		}
	}
}

func (r *cubinReader) readInstructions(section uint32) {
	if r.allowance < 0 {
		return
	}
	for code := r.content(r.sections[section]); len(code) >= 16; code = code[16:] {
		switch bank, offset, fixed := constantRead(binary.LittleEndian.Uint64(code)); {
		case bank == constantBank:
			r.link(section, 0, r.graph.node(constantSection))
		case bank == addressBank && fixed: // only the driver's functions are found by an index
			if used, found := r.addresses[offset/8]; found {
				r.link(section, 0, used)
			}
		}
	}
}

// constantRead returns where in constant memory an instruction of sm_70 or later reads, given its first 64 bits.
// The bank is -1 if it reads none. Unless the place is fixed, a register is added to it.
func constantRead(word uint64) (bank int, offset uint64, fixed bool) {
	const (
		thirdIsConstant, secondIsConstant = 3, 5 // forms of operands
		uniformLoad, indexedLoad          = 0x7ac, 0xb82
		zeroRegister                      = 0xff
	)
	opcode, bank := word&0xfff, int(word>>54&31)
	switch form := opcode >> 9; {
	case form != thirdIsConstant && form != secondIsConstant:
		return -1, 0, false
	case opcode == uniformLoad:
		return bank, word >> 37 & 0x1ffff, true
	}
	return bank, word >> 38 & 0xffff, opcode != indexedLoad || word>>24&0xff == zeroRegister
}
