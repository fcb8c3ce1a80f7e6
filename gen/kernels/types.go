package kernels

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A goType is the Go form of a C++ type, of the same size.
type goType struct {
	expr  string
	align int
}

type goEnum struct {
	named
	Base   string
	Values []goConstant
}

type goConstant struct {
	named
	Value string
	Alias bool // an earlier constant has the value
}

// halves are the 16-bit floats, by their C++ names.
var halves = map[string]string{"__half": "Half", "__nv_bfloat16": "BFloat16"}

// paramType returns what a function takes for a parameter: a wrapper, where one keeps the object alive.
func (a *api) paramType(t *cType) (string, error) {
	switch r := t.resolved(); {
	case t.isCalled("cudaTextureObject_t", "CUtexObject"):
		return "*mem.Texture", nil
	case t.isCalled("cudaSurfaceObject_t", "CUsurfObject"):
		return "*mem.Surface", nil
	case t.isCalled("CUtensorMap", "CUtensorMap_st") && r.size == 128:
		return "*mem.TensorMap", nil
	case r.kind == kindPointer && r.elem.resolved().kind != kindFunction:
		return "*mem.Buffer[" + a.pointee(r.elem, "") + "]", nil
	}
	g, err := a.valueType(t, "")
	return g.expr, err
}

// pointee returns the element type for a pointer to t. Memory of a type with no Go form is bytes.
func (a *api) pointee(t *cType, hint string) string {
	if r := t.resolved(); r.kind == kindRecord && whyNoForm(r) == nil && halves[r.name] == "" {
		return a.structName(r, hint) // its fields may lead back to the struct that is being laid out
	}
	if r := t.resolved(); r.kind == kindArray && whyNoForm(r) == nil {
		return fmt.Sprintf("[%d]%s", r.length, a.pointee(r.elem, hint))
	}
	g, err := a.valueType(t, hint)
	if err == nil {
		return g.expr
	}
	if t.resolved().name != "void" {
		a.notice("a pointer to %s is given as one to bytes: %v", cmp.Or(t.core().name, "a pointer"), err)
	}
	return "byte"
}

// whyNoForm says what keeps a value of type t from having a Go form, if anything does.
func whyNoForm(t *cType) error {
	switch t = t.resolved(); {
	case t.kind == kindArray:
		return whyNoForm(t.elem)
	case t.kind == kindReference:
		return errors.New("it is a reference; use a pointer")
	case t.kind == kindFunction || t.kind == kindPointer && t.elem.resolved().kind == kindFunction:
		return errors.New("it is a function pointer, which only device code can make; use an enum and a switch")
	case t.kind == kindRecord && t.size == 0:
		return fmt.Errorf("the debug build has no definition of %s; define it, and use it in a kernel", t.name)
	case t.kind == kindRecord && slices.ContainsFunc(flatten(t), func(m member) bool { return m.name == virtualTable }):
		return fmt.Errorf("%s has virtual functions or bases, so only device code can make one", t.name)
	case t.kind == kindRecord:
		return nil
	case t.kind == kindOther:
		return fmt.Errorf("the type %s is not known", t.name)
	case t.size > 8 || t.kind == kindFloat && t.size < 4:
		return fmt.Errorf("there is no %d-bit Go number like it", 8*t.size)
	}
	return nil
}

// valueType returns the Go form of t, and declares what that needs. hint names a struct or an enum that has no name.
func (a *api) valueType(t *cType, hint string) (goType, error) {
	if err := whyNoForm(t); err != nil {
		return goType{}, err
	}
	switch t = t.resolved(); t.kind {
	case kindBool:
		return goType{"bool", 1}, nil
	case kindSigned:
		return goType{fmt.Sprint("int", 8*t.size), t.size}, nil
	case kindUnsigned:
		return goType{fmt.Sprint("uint", 8*t.size), t.size}, nil
	case kindFloat:
		return goType{fmt.Sprint("float", 8*t.size), t.size}, nil
	case kindPointer:
		return goType{"mem.Ptr[" + a.pointee(t.elem, hint) + "]", t.size}, nil
	case kindArray:
		g, err := a.valueType(t.elem, hint)
		return goType{fmt.Sprintf("[%d]%s", t.length, g.expr), g.align}, err
	case kindEnum:
		return a.enum(t, hint), nil
	}
	if name := halves[t.name]; name != "" {
		a.Uses[name] = true
		return goType{name, t.size}, nil
	}
	a.structName(t, hint)
	a.layOut(t)
	return a.types[t], nil
}

// madeUp matches the names that the front end gives to types that have none.
var madeUp = regexp.MustCompile(`^(__[CE]\d+|_Z.*U[tl].*|)$`)

// typeName claims the Go name of a struct or an enum. Only some compilers give its namespace, so that has no part in it.
func (a *api) typeName(t *cType, hint string) named {
	n := named{CName: unqualified(t.name)}
	want := exported(strings.NewReplacer("__nv_bfloat162", "BFloat162", "__nv_bfloat16", "BFloat16").Replace(n.CName))
	if madeUp.MatchString(t.name) {
		if n.CName, want = "an unnamed type", hint+"Type"; hint == "" {
			want = "Unnamed"
		}
	}
	if n.Name = a.names.claim(want); n.Name != want {
		a.notice("%s is called %s, because %s is taken", n.CName, n.Name, want)
	}
	return n
}

func (t *cType) hasNegative() bool {
	return slices.ContainsFunc(t.values, func(e enumerator) bool { return e.value < 0 })
}

func (a *api) enum(t *cType, hint string) goType {
	if g, ok := a.types[t]; ok {
		return g
	}
	// DWARF does not give the underlying type. This is the usual one of its size that holds the values.
	e := &goEnum{named: a.typeName(t, hint), Base: fmt.Sprint("uint", 8*t.size)}
	if t.hasNegative() || t.size == 4 && !slices.ContainsFunc(t.values, func(e enumerator) bool { return e.value >= 1<<31 }) {
		e.Base = e.Base[1:]
	}
	seen := map[int64]bool{}
	for _, v := range t.values {
		c := goConstant{named{CName: unqualified(v.name)}, strconv.FormatInt(v.value, 10), seen[v.value]}
		c.Name, seen[v.value] = a.names.claim(constantName(e.Name, c.CName)), true
		e.Values = append(e.Values, c)
	}
	a.Enums, a.types[t] = append(a.Enums, e), goType{e.Name, t.size}
	return a.types[t]
}
