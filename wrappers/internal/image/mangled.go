package image

import (
	"slices"
	"strconv"
	"strings"
)

// This file and mangled_types.go decode the part of the Itanium C++ ABI's names that kernels use.
// A construct that they do not know fails the whole name, since the substitutions after it would be misnumbered.

// MangledParams returns the types of the parameters in a function's symbol, spelt much as in C++: "const float*".
// A type that the symbol does not fix, such as T::value_type, is UnknownType.
func MangledParams(symbol string) (types []string, ok bool) {
	d := newDecoder(symbol)
	function := d.name()
	d.bound = function.args
	if function.args != nil {
		d.typ() // a template's symbol has the result
	}
	types = d.paramList()
	if d.failed || d.rest != "" {
		return nil, false
	}
	return types, true
}

// TemplateArgumentParams is MangledParams for the function type that is the first template argument in a symbol.
func TemplateArgumentParams(symbol string) (types []string, ok bool) {
	d := newDecoder(symbol)
	args := d.name().args
	if d.failed || len(args) == 0 || args[0].params == nil {
		return nil, false
	}
	return args[0].params, true
}

// A term is a decoded name, type or template argument.
type term struct {
	texts     []string // one, or one for each member of a pack
	pack      bool
	dependent bool     // perhaps, on a template's parameter
	args      []term   // of a name that ends in template arguments
	params    []string // of a function type
}

func named(text string) term { return term{texts: []string{text}} }

func (t term) String() string { return strings.Join(t.texts, ", ") }

type decoder struct {
	rest   string
	seen   []term // what S_, S0_ and so on stand for
	bound  []term // what T_, T0_ and so on stand for
	failed bool
	depth  int
	// allowance is how many more bytes of text may be made. Substitutions could else double it at each step.
	allowance int
}

const maxDepth = 200

func newDecoder(symbol string) *decoder {
	d := &decoder{rest: symbol, allowance: 4096 + 256*len(symbol)}
	d.expect("_Z")
	return d
}

// fail empties the input, which ends every loop.
func (d *decoder) fail() term {
	d.failed, d.rest = true, ""
	return term{}
}

func (d *decoder) take(prefix string) bool {
	rest, ok := strings.CutPrefix(d.rest, prefix)
	d.rest = rest
	return ok
}

func (d *decoder) expect(prefix string) {
	if !d.take(prefix) {
		d.fail()
	}
}

// inList reports whether a list has another item before its E.
func (d *decoder) inList() bool { return d.rest != "" && d.rest[0] != 'E' }

// charge counts the text of t against the allowance.
func (d *decoder) charge(t term) term {
	for _, text := range t.texts {
		d.allowance -= 1 + len(text)
	}
	if d.allowance < 0 {
		return d.fail()
	}
	return t
}

func (d *decoder) remember(t term) term {
	d.seen = append(d.seen, t)
	return d.charge(t)
}

// upTo returns the text before the next end, and moves past both.
func (d *decoder) upTo(end string) string {
	text, rest, ok := strings.Cut(d.rest, end)
	d.rest = rest
	if !ok {
		d.fail()
	}
	return text
}

// lookUp reads an index that ends in "_". The first has no digits.
func (d *decoder) lookUp(list []term, base int) term {
	digits, at := d.upTo("_"), 0
	if digits != "" {
		n, err := strconv.ParseUint(digits, base, 24)
		if err != nil {
			return d.fail()
		}
		at = int(n) + 1
	}
	if at >= len(list) {
		return d.fail()
	}
	return d.charge(list[at])
}

func (d *decoder) templateParam() term {
	t := d.lookUp(d.bound, 10)
	return term{texts: t.texts, pack: t.pack, dependent: true}
}

func (d *decoder) identifier() string {
	d.take("L") // internal linkage
	digits := len(d.rest) - len(strings.TrimLeft(d.rest, "0123456789"))
	n, err := strconv.Atoi(d.rest[:digits])
	if err != nil || n > len(d.rest)-digits {
		d.fail()
		return ""
	}
	text := d.rest[digits : digits+n]
	d.rest = d.rest[digits+n:]
	if strings.HasPrefix(text, "_GLOBAL__N") {
		return "(anonymous)"
	}
	return text
}

// name reads a name. It remembers each prefix, and leaves the whole to the caller: a function's is not remembered.
func (d *decoder) name() term {
	nested := d.take("N")
	t, isNew := d.firstComponent()
	for nested && d.inList() || t.args == nil && strings.HasPrefix(d.rest, "I") {
		if isNew {
			d.remember(t)
		}
		t, isNew = d.extend(t), true
	}
	if nested {
		d.expect("E")
	}
	return t
}

func (d *decoder) firstComponent() (t term, isNew bool) {
	switch {
	case d.take("St"):
		return named("std::" + d.identifier()), true
	case d.take("S"):
		return d.lookUp(d.seen, 36), false
	case d.take("T"):
		return d.templateParam(), true
	}
	return named(d.identifier()), true
}

// longestArguments keeps messages readable.
const longestArguments = 100

// extend adds template arguments or a member to a name.
func (d *decoder) extend(prefix term) term {
	if !d.take("I") {
		member := d.identifier()
		if !prefix.dependent {
			return named(prefix.String() + "::" + member)
		}
		// It may be an alias of any type.
		return term{texts: slices.Repeat([]string{UnknownType}, len(prefix.texts)), pack: prefix.pack, dependent: true}
	}
	t := term{args: d.templateArgs(), dependent: d.bound != nil}
	var texts []string
	for _, arg := range t.args {
		texts = append(texts, arg.texts...)
	}
	list := strings.Join(texts, ", ")
	if len(list) > longestArguments {
		list = "..."
	}
	t.texts = []string{prefix.String() + "<" + list + ">"}
	if prefix.dependent {
		t.texts[0] = UnknownType
	}
	return t
}
