package image

import (
	"regexp"
	"strings"
)

// Type is a C++ type, as far as a launch can be checked against it. The zero Type is unknown.
type Type struct {
	Name  string
	Kind  Kind
	Size  int   // of a number, or of one lane of a vector; 0 where the name does not fix it, as for an enum
	Lanes int   // 4 for float4, and 1 for a number or a pointer
	Const bool  // of what a pointer points to
	Elem  *Type // of a pointer; an array counts as its element
}

// Kind is a class of types.
type Kind uint8

// The kinds.
const (
	Unknown Kind = iota // also a name that may be a struct's or an enum's
	Void
	Bool
	Signed
	Unsigned
	Integer // of either sign: char, an enum, or what PTX declares
	Word    // an integer or a pointer, which PTX does not tell apart
	Float
	Half
	BFloat16
	Pointer // or a reference
	Struct
)

// UnknownType is the name of a type that could not be found out.
const UnknownType = "?"

// numbers has no size for long, which has 4 bytes in code for Windows and else 8.
var numbers = map[string]struct {
	kind Kind
	size int
}{
	"bool": {Bool, 1}, "char": {Integer, 1}, "signed char": {Signed, 1}, "unsigned char": {Unsigned, 1},
	"short": {Signed, 2}, "unsigned short": {Unsigned, 2}, "int": {Signed, 4}, "unsigned int": {Unsigned, 4},
	"long": {Signed, 0}, "unsigned long": {Unsigned, 0}, "long long": {Signed, 8}, "unsigned long long": {Unsigned, 8},
	"unsigned": {Unsigned, 4}, "size_t": {Unsigned, 8},
	"wchar_t": {Integer, 0}, "char8_t": {Unsigned, 1}, "char16_t": {Unsigned, 2}, "char32_t": {Unsigned, 4},
	"float": {Float, 4}, "double": {Float, 8}, "__half": {Half, 2}, "__nv_bfloat16": {BFloat16, 2},
}

var vectorName = regexp.MustCompile(`^(u?)(char|short|int|long|longlong|float|double|__half|__nv_bfloat16)([1-4])(?:_16a|_32a)?$`)

// ParseType reads a type as MangledParams spells it, with an optional "enum " or "struct " before a name.
func ParseType(name string) Type {
	t := parseOuter(name)
	if t.Kind == Pointer {
		text, _ := unqualified(name)
		elem := parseOuter(strings.TrimSpace(text[:len(text)-1]))
		t.Elem = &elem
	}
	return t
}

// Target returns what a pointer points to, also for a pointer that is itself an Elem. It is unknown for any other type.
func (t Type) Target() Type {
	if t.Elem == nil {
		t = ParseType(t.Name)
	}
	if t.Elem == nil {
		return Type{}
	}
	return *t.Elem
}

// parseOuter does not look at what a pointer points to.
func parseOuter(name string) Type {
	text, constant := unqualified(name)
	t := Type{Name: name, Const: constant, Lanes: 1}
	if m := vectorName.FindStringSubmatch(text); m != nil {
		text, t.Lanes = strings.Replace(m[2], "longlong", "long long", 1), int(m[3][0]-'0')
		if m[1] != "" {
			text = "unsigned " + text
		}
	}
	switch n, isNumber := numbers[text]; {
	case isNumber:
		t.Kind, t.Size = n.kind, n.size
	case text == "void":
		t.Kind = Void
	case text == functionType+"*": // only device code can make one, and hands it over as any 8 bytes
	case isPointerName(text):
		t.Kind, t.Size = Pointer, 8
	case strings.HasPrefix(text, "enum "):
		t.Kind = Integer
	case strings.HasPrefix(text, "struct "):
		t.Kind = Struct
	}
	return t
}

func isPointerName(text string) bool {
	return strings.HasSuffix(text, "*") || strings.HasSuffix(text, "&")
}

// unqualified drops the qualifiers and the array bounds of the outermost type.
func unqualified(name string) (text string, constant bool) {
	text = strings.TrimSpace(name)
	for {
		at := strings.LastIndexAny(text, " [")
		if at < 0 {
			break
		}
		last := text[at:]
		isBound := last[0] == '[' && strings.HasSuffix(last, "]")
		if last != " const" && last != " volatile" && !isBound {
			break
		}
		text, constant = text[:at], constant || last == " const"
	}
	for !isPointerName(text) { // those before a pointer's name belong to its target
		first, rest, _ := strings.Cut(text, " ")
		if first != "const" && first != "volatile" {
			break
		}
		text, constant = rest, constant || first == "const"
	}
	return text, constant
}

// qualified returns the name of a type with a qualifier such as "const".
func qualified(name, qualifier string) string {
	if text, _ := unqualified(name); isPointerName(text) {
		return name + " " + qualifier
	}
	return qualifier + " " + name
}

// Fits reports whether a parameter of this type can have that many bytes.
func (t Type) Fits(size int) bool {
	switch {
	case t.Kind == Unknown || t.Kind == Struct:
		return true
	case t.Size > 0:
		return size == t.Size*t.Lanes
	}
	lane := size / t.Lanes
	return t.Kind != Void && size%t.Lanes == 0 && (lane == 1 || lane == 2 || lane == 4 || lane == 8)
}

// Refine adds what PTX tells of a parameter to the name of its type. A mangled name spells a struct and an enum alike.
func Refine(name string, fromPTX Type) string {
	text, _ := unqualified(name)
	if parseOuter(name).Kind != Unknown || text == UnknownType || isPointerName(text) || strings.Contains(text, "__int128") {
		return name
	}
	switch fromPTX.Kind {
	case Struct:
		return "struct " + text
	case Integer, Word:
		return "enum " + text
	}
	return name
}
