package image

import "strings"

// functionType names every function type.
const functionType = "function"

var builtinTypes = map[string]string{
	"v": "void", "b": "bool", "c": "char", "a": "signed char", "h": "unsigned char", "w": "wchar_t",
	"s": "short", "t": "unsigned short", "i": "int", "j": "unsigned int", "l": "long", "m": "unsigned long",
	"x": "long long", "y": "unsigned long long", "n": "__int128", "o": "unsigned __int128", "f": "float", "d": "double",
	"Du": "char8_t", "Ds": "char16_t", "Di": "char32_t", "e": UnknownType, "g": UnknownType, "Dn": UnknownType,
}

// enter guards the stack. Each call is followed by one of leave.
func (d *decoder) enter() bool {
	d.depth++
	if d.depth > maxDepth || d.rest == "" {
		d.fail()
	}
	return !d.failed
}

func (d *decoder) leave() { d.depth-- }

func (d *decoder) paramList() []string {
	if !d.inList() {
		d.fail()
	}
	types := []string{}
	for d.inList() {
		types = append(types, d.typ().texts...)
	}
	if len(types) == 1 && types[0] == "void" {
		return types[:0]
	}
	return types
}

func (d *decoder) typ() term {
	defer d.leave()
	if !d.enter() {
		return term{}
	}
	for n := 1; n <= min(2, len(d.rest)); n++ {
		if text, ok := builtinTypes[d.rest[:n]]; ok {
			d.rest = d.rest[n:]
			return named(text)
		}
	}
	switch first := d.rest[0]; {
	case first == 'r' || first == 'V' || first == 'K':
		return d.remember(d.qualifiedType())
	case d.take("P"):
		return d.remember(d.typ().with("*"))
	case d.take("R"), d.take("O"):
		return d.remember(d.typ().with("&"))
	case d.take("A"):
		bound := d.arrayBound()
		return d.remember(d.typ().with("[" + bound + "]"))
	case d.take("F"):
		return d.remember(d.function())
	case d.take("Dp"):
		return d.remember(d.packExpansion())
	case first == 'S' && !strings.HasPrefix(d.rest, "St"):
		return d.substitution()
	}
	return d.remember(d.name())
}

// each changes a type, or every member of a pack.
func (t term) each(change func(string) string) term {
	changed := term{pack: t.pack, dependent: t.dependent}
	for _, text := range t.texts {
		changed.texts = append(changed.texts, change(text))
	}
	return changed
}

func (t term) with(suffix string) term {
	return t.each(func(text string) string { return text + suffix })
}

func (d *decoder) qualifiedType() term {
	d.take("r")
	isVolatile := d.take("V")
	isConst := d.take("K")
	return d.typ().each(func(text string) string {
		if isVolatile {
			text = qualified(text, "volatile")
		}
		if isConst {
			text = qualified(text, "const")
		}
		return text
	})
}

func (d *decoder) arrayBound() string {
	if d.take("T") {
		bound := d.templateParam()
		d.expect("_")
		return bound.String()
	}
	bound := d.upTo("_")
	if strings.Trim(bound, "0123456789") != "" {
		d.fail()
	}
	return bound
}

func (d *decoder) function() term {
	d.take("Y") // extern "C"
	t := named(functionType)
	d.typ()
	t.params = d.paramList()
	d.expect("E")
	return t
}

// packExpansion knows only patterns that keep a pack's members apart, such as const T*...
func (d *decoder) packExpansion() term {
	pattern := d.typ()
	if !pattern.pack {
		return d.fail()
	}
	return term{texts: pattern.texts, dependent: true}
}

func (d *decoder) substitution() term {
	d.expect("S")
	t := d.lookUp(d.seen, 36)
	if t.args == nil && strings.HasPrefix(d.rest, "I") {
		return d.remember(d.extend(t))
	}
	return t
}

// templateArgs reads from after the I, or the J of a pack.
func (d *decoder) templateArgs() []term {
	args := []term{}
	for d.inList() {
		args = append(args, d.templateArg())
	}
	d.expect("E")
	return args
}

func (d *decoder) templateArg() term {
	defer d.leave()
	switch {
	case !d.enter():
		return term{}
	case d.take("J"):
		pack := term{pack: true}
		for _, member := range d.templateArgs() {
			pack.texts = append(pack.texts, member.texts...)
		}
		return d.charge(pack)
	case d.take("XT"): // the one expression that is common: a number that is handed on
		t := d.templateParam()
		d.expect("E")
		return t
	case d.take("L"):
		d.typ()
		return named(strings.Replace(d.upTo("E"), "n", "-", 1))
	}
	return d.typ()
}
