package kernels

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

type goStruct struct {
	named
	Size      int
	Fields    []goField
	Accessors []goAccessor
}

type goField struct{ Name, Type, Note string }

// A goAccessor stands for a member that cannot be a field: one of a union, a misaligned one, or a bit-field.
type goAccessor struct {
	named
	Setter    string // of a bit-field
	Type      string
	Storage   string // the field that holds its bytes
	Offset    int    // in that field
	Bit, Bits int
	Signed    bool
}

// flatten returns the members of a record, with those of its bases and anonymous members in their place.
func flatten(t *cType) (list []member) {
	for _, m := range t.members {
		inner := m.typ.resolved()
		if inner.kind != kindRecord || m.name != "" && !strings.HasPrefix(m.name, basePrefix) {
			if m.name != "" {
				list = append(list, m)
			}
			continue
		}
		for _, nested := range flatten(inner) {
			nested.offset += m.offset
			list = append(list, nested)
		}
	}
	return list
}

// end returns the offset after the member's last byte.
func (m member) end() int {
	if m.bits > 0 {
		return m.offset + (m.bit+m.bits+7)/8
	}
	return m.offset + m.typ.sizeOf()
}

// structName declares a record. It is laid out when something needs its alignment, or else at the end.
func (a *api) structName(t *cType, hint string) string {
	if _, ok := a.types[t]; !ok {
		s := &goStruct{named: a.typeName(t, hint), Size: t.size}
		a.Structs, a.types[t], a.records[t] = append(a.Structs, s), goType{expr: s.Name}, s
		a.pending = append(a.pending, t)
	}
	return a.types[t].expr
}

// A placed member has its Go name and type.
type placed struct {
	member
	goType
	goName, note string
}

// layOut gives a struct its fields. All padding is spelt out, so Go's own rules add none on any platform.
func (a *api) layOut(t *cType) {
	if a.types[t].align > 0 {
		return
	}
	s, names := a.records[t], newScope()
	members := a.place(t, names)
	align, end := 1, 0
	pad := func(to int) {
		if to > end {
			s.Fields = append(s.Fields, goField{Name: "_", Type: fmt.Sprintf("[%d]byte", to-end)})
		}
	}
	for len(members) > 0 {
		first, n := members[0], 1
		pad(first.offset)
		for end = first.end(); n < len(members) && members[n].offset < end; n++ {
			end = max(end, members[n].end())
		}
		if n == 1 && first.bits == 0 && first.offset%first.align == 0 && t.size%first.align == 0 {
			s.Fields, align = append(s.Fields, goField{first.goName, first.expr, first.note}), max(align, first.align)
		} else {
			a.addAccessors(s, members[:n], end, names)
		}
		members = members[n:]
	}
	pad(t.size)
	a.types[t] = goType{s.Name, align}
}

// place returns the members that take up room, by offset.
func (a *api) place(t *cType, names scope) (list []placed) {
	for _, m := range flatten(t) {
		if m.end() == m.offset {
			continue
		}
		p := placed{member: m, goName: names.claim(exported(m.name))}
		var err error
		if p.goType, err = a.valueType(m.typ, a.records[t].Name+p.goName); err != nil {
			p.goType, p.note = goType{fmt.Sprintf("[%d]byte", m.end()-m.offset), 1}, err.Error()
			a.notice("the member %s of %s is given as bytes: %v", m.name, a.records[t].CName, err)
			p.bit, p.bits, p.typ = 0, 0, &cType{size: m.end() - m.offset}
		}
		list = append(list, p)
	}
	slices.SortStableFunc(list, func(x, y placed) int { return cmp.Compare(x.offset, y.offset) })
	return list
}

// addAccessors puts members that share bytes, or a misaligned one, into one unexported field.
func (a *api) addAccessors(s *goStruct, members []placed, end int, names scope) {
	start := members[0].offset
	storage := fmt.Sprint("at", start)
	var held []string
	for _, m := range members {
		g := goAccessor{named: named{m.goName, m.name}, Type: m.expr, Storage: storage, Offset: m.offset - start, Bit: m.bit, Bits: m.bits}
		if t := m.typ.resolved(); m.bits > 0 {
			g.Setter, g.Signed = names.claim("Set"+m.goName), t.kind == kindSigned || t.hasNegative()
			a.Uses["bits"] = true
		}
		s.Accessors, held = append(s.Accessors, g), append(held, m.goName)
	}
	s.Fields = append(s.Fields, goField{storage, fmt.Sprintf("[%d]byte", end-start), strings.Join(held, ", ")})
}
