package kernels

import (
	"cmp"
	"slices"

	"github.com/cudagen/cudagen/wrappers/kernel"
)

// A unit is what a source declares for one architecture, in the source's order.
type unit struct {
	kernels   []*symbol
	variables []*symbol
}

// A symbol is a kernel or a variable.
type symbol struct {
	link   string // as the driver knows it
	file   string
	line   int
	typ    *cType   // of a variable
	params []member // of a kernel
	layout []kernel.Param

	source    string   // the file that was compiled
	module    int      // the group's index
	signature []string // as kernel.Image has it
	exported  bool     // other files see it
	wanted    bool     // an instance names it
	ofItsFile bool     // the instance names its file too
	path      string   // of file, with no links in it
	goName    string   // the user's choice, if any
}

// isCopyOf reports whether s and other come from one definition, in a header, and the user has not told them apart.
func (s *symbol) isCopyOf(other *symbol) bool {
	return s.line == other.line && s.path == other.path && !s.ofItsFile && !other.ofItsFile
}

// takeRequest has s stand for a copy of itself.
func (s *symbol) takeRequest(copied *symbol) {
	s.wanted, s.goName = s.wanted || copied.wanted, cmp.Or(s.goName, copied.goName)
}

type kind int

const (
	kindOther kind = iota // void, or what DWARF describes in a way that is not read here
	kindBool
	kindSigned
	kindUnsigned
	kindFloat
	kindEnum
	kindRecord // a struct, class or union
	kindArray
	kindPointer
	kindReference
	kindFunction
	kindAlias // a typedef or a qualifier
)

// constQualifier is the name of the alias that makes a type const.
const constQualifier = "const"

// A cType is a C++ type. One type is one pointer.
type cType struct {
	kind    kind
	name    string // without its namespace
	size    int    // 0 for a record whose definition the debug build left out
	elem    *cType
	length  int
	members []member
	values  []enumerator
}

// A member is a field or a parameter.
type member struct {
	name      string
	typ       *cType
	offset    int
	bit, bits int // of a bit-field; bit counts from the lowest of the byte at offset
}

type enumerator struct {
	name  string
	value int64
}

// resolved looks through typedefs and qualifiers.
func (t *cType) resolved() *cType {
	for t.kind == kindAlias {
		t = t.elem
	}
	return t
}

// isCalled reports whether t, or a type that it is an alias of, has one of the names.
func (t *cType) isCalled(names ...string) bool {
	return slices.Contains(names, t.name) || t.kind == kindAlias && t.elem.isCalled(names...)
}

func (t *cType) sizeOf() int {
	if t = t.resolved(); t.kind == kindArray {
		return t.length * t.elem.sizeOf()
	}
	return t.size
}

// core looks through pointers and arrays too.
func (t *cType) core() *cType {
	for t.kind == kindAlias || t.kind == kindArray || t.kind == kindPointer {
		t = t.elem
	}
	return t
}

// The front end turns a base class into a member, and gives a class with virtual functions another.
const (
	basePrefix   = "__b_"
	virtualTable = "__vptr"
)
