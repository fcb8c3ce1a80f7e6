package model

import (
	"fmt"
	"strconv"
	"strings"
)

// MaxTypeDepth bounds the nesting of pointers, arrays and functions in one type.
const MaxTypeDepth = 64

// ParseType is the inverse of Type.String.
func ParseType(s string) (*Type, error) {
	p := typeParser{rest: s}
	t := p.parse(0)
	if t == nil || p.rest != "" {
		return nil, fmt.Errorf("malformed type %.80q", s)
	}
	return t, nil
}

type typeParser struct{ rest string }

func (p *typeParser) take(prefix string) (ok bool) {
	p.rest, ok = strings.CutPrefix(p.rest, prefix)
	return ok
}

func (p *typeParser) word() string {
	end := strings.IndexAny(p.rest, " ,()[]*")
	if end < 0 {
		end = len(p.rest)
	}
	w := strings.TrimSuffix(p.rest[:end], "...")
	p.rest = p.rest[len(w):]
	return w
}

func (p *typeParser) parse(depth int) *Type {
	var t Type
	switch {
	case depth > MaxTypeDepth:
		return nil
	case p.take("*"):
		t = Type{Form: Pointer, Const: p.take("const ")}
	case p.take("["):
		n, err := strconv.ParseUint(p.word(), 10, 40)
		if err != nil || !p.take("]") {
			return nil
		}
		t = Type{Form: Array, Len: int64(n)}
	case p.take("fn("):
		t.Form = Func
		if !p.params(&t, depth) {
			return nil
		}
	default:
		return leaf(p.word())
	}
	if t.Elem = p.parse(depth + 1); t.Elem == nil {
		return nil
	}
	return &t
}

func (p *typeParser) params(t *Type, depth int) bool {
	for {
		t.Variadic = p.take("...")
		if p.take(") ") {
			return true
		}
		if t.Variadic || len(t.Params) > 0 && !p.take(", ") {
			return false
		}
		param := Param{Name: p.word()}
		if !IsIdentifier(param.Name) || !p.take(" ") {
			return false
		}
		if param.Name == "_" {
			param.Name = ""
		}
		if param.Type = p.parse(depth + 1); param.Type == nil {
			return false
		}
		t.Params = append(t.Params, param)
	}
}

func leaf(name string) *Type {
	if tag, ok := strings.CutPrefix(name, "opaque:"); ok && IsIdentifier(tag) {
		return &Type{Form: Opaque, Name: tag}
	}
	what, unsupported := strings.CutPrefix(name, Unsupported)
	if name == "void" || Primitives[name] != "" || unsupported && IsIdentifier(what) {
		return &Type{Form: Primitive, Name: name}
	}
	if IsName(name) {
		return &Type{Form: Named, Name: name}
	}
	return nil
}

// IsName reports whether s has the form of a Decl's name.
func IsName(s string) bool {
	for part := range strings.SplitSeq(Untagged(s), ".") {
		if !IsIdentifier(part) {
			return false
		}
	}
	return true
}

// Untagged returns a declaration's name without its "struct:", "union:" or "enum:".
func Untagged(name string) string {
	if kind, tag, ok := strings.Cut(name, ":"); ok && (kind == "struct" || kind == "union" || kind == "enum") {
		return tag
	}
	return name
}
