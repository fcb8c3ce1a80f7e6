package image

import (
	"strconv"
	"strings"
)

// portableAlignment is the most that the start of the parameters has on every device.
const portableAlignment = 16

func ptxSymbols(code []byte) (symbols []Symbol) {
	s := newScanner(code)
	linkage, external := Local, false
	for !s.ended() {
		s.skipGroup("{", "}")
		var symbol Symbol
		defined := true
		switch string(s.next()) {
		case ".visible":
			linkage = Strong
			continue
		case ".weak", ".common":
			linkage = Weak
			continue
		case ".extern":
			external = true
			continue
		case ".entry":
			symbol.Name = string(s.next())
			symbol.Kernel = s.kernel()
			defined = s.is("{")
		case ".func":
			symbol.Name = s.function()
			defined = s.is("{")
		case ".global", ".const":
			symbol.Name, symbol.Variable = s.declaration().name, true
		}
		if external {
			linkage = undefined
		}
		if symbol.Name != "" && (defined || external) {
			symbol.Linkage = linkage
			symbols = append(symbols, symbol)
		}
		linkage, external = Local, false
	}
	return symbols
}

// atBody reports whether a function's heading has ended, with its body or without one.
func (s *scanner) atBody() bool { return s.ended() || s.is("{") || s.is(";") }

// function reads the heading of a device function, and returns its name.
func (s *scanner) function() string {
	if s.take(".attribute") {
		s.skipGroup("(", ")")
	}
	s.skipGroup("(", ")") // the results
	name := string(s.next())
	for !s.atBody() {
		s.next()
	}
	return name
}

// kernel reads a heading from after the name.
func (s *scanner) kernel() *Kernel {
	k := new(Kernel)
	if s.take("(") {
		k.Params = s.params()
		if !s.take(")") {
			k.Params, k.Damaged = nil, true
		}
	}
	for !s.atBody() {
		switch directive := string(s.next()); {
		case directive == ".reqntid", directive == ".maxntid" && k.Block[0] == 0:
			k.Block = [3]int{s.number(), 1, 1}
			for i := 1; i < 3 && s.take(","); i++ {
				k.Block[i] = s.number()
			}
		case directive == ".pragma": // it has a semicolon of its own
			s.next()
			s.take(";")
		}
	}
	return k
}

// params stops at the closing bracket only if it has understood all before it.
func (s *scanner) params() (params []Param) {
	end, portable := 0, true
	for s.take(".param") {
		d := s.declaration()
		offset := (end + d.align - 1) / d.align * d.align
		end = offset + d.size
		if d.size == 0 || end > MaxParamBytes {
			s.take(")")
			return nil
		}
		portable = portable && d.align <= portableAlignment
		if !portable {
			offset = DeviceOffset
		}
		params = append(params, Param{offset, d.size, d.paramType()})
		s.take(",")
	}
	return params
}

// A declaration is a variable or a parameter.
type declaration struct {
	name           string
	class          byte // the letter of its type, as in .u32
	size, align    int  // size is 0 if it is not known
	array, pointer bool
}

// declaration reads from after the state space to the end of the array bounds.
func (s *scanner) declaration() (d declaration) {
	lanes := 1
	for s.atDirective() {
		switch directive := string(s.next()); directive {
		case ".attribute":
			s.skipGroup("(", ")")
		case ".align":
			align := s.number()
			if !d.pointer { // after .ptr it describes the target
				d.align = align
			}
		case ".ptr":
			d.pointer = true
		case ".v2", ".v4":
			lanes, d.array = int(directive[2]-'0'), true
		default:
			if size := typeSize(directive); size > 0 {
				d.class, d.size = directive[1], size
			}
		}
	}
	d.size *= lanes
	if d.align == 0 {
		d.align = max(d.size, 1)
	}
	d.name = string(s.next())
	for s.take("[") {
		d.array = true
		if s.take("]") {
			d.size = 0
			continue
		}
		d.size = int(min(int64(d.size)*int64(s.number()), 1<<24))
		s.take("]")
	}
	return d
}

// typeSize returns the bytes of a type such as .u64, and 0 for any other directive.
func typeSize(directive string) int {
	if len(directive) < 3 || !strings.ContainsAny(directive[1:2], "busf") {
		return 0
	}
	bits, err := strconv.ParseUint(directive[2:], 10, 8)
	if err != nil {
		return 0
	}
	return int(bits / 8)
}

// paramType goes no further than compilers are exact: they write .u for either sign, for bool and for pointers.
func (d declaration) paramType() Type {
	switch {
	case d.array:
		return Type{Name: "struct", Kind: Struct}
	case d.pointer:
		return Type{Name: "pointer", Kind: Pointer, Size: d.size, Lanes: 1, Elem: new(Type)}
	case d.class == 'f' && d.size == 4:
		return ParseType("float")
	case d.class == 'f' && d.size == 8:
		return ParseType("double")
	case d.class != 'u' && d.class != 's' || d.size > 8:
		return Type{}
	case d.size == 8:
		return Type{Name: "64-bit integer or pointer", Kind: Word, Size: 8, Lanes: 1}
	}
	return Type{Name: strconv.Itoa(8*d.size) + "-bit integer", Kind: Integer, Size: d.size, Lanes: 1}
}
