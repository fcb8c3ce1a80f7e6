package kernels

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cudagen/cudagen/wrappers/kernel"
)

// An api is the Go package, with every decision made. The templates read its exported fields.
type api struct {
	Kernels   []*goKernel
	Variables []*goVariable
	Structs   []*goStruct
	Enums     []*goEnum
	Uses      map[string]bool // the helpers that it needs

	names   scope
	types   map[*cType]goType
	records map[*cType]*goStruct
	pending []*cType // records that have a name, and perhaps no fields yet
	notices []string
}

// named is what every declaration has.
type named struct{ Name, CName string }

func (n named) cName() string { return n.CName }

type declaration interface{ cName() string }

type goKernel struct {
	named
	Link   string
	Params []goParam
	Layout []kernel.Param
}

type goParam struct {
	Name, Type string
	Large      bool // Go would copy it to the heap to put it in an interface
}

type goVariable struct {
	named
	Link, Element string
	Len           int
}

// largestOnStack is the most bytes that Go puts in an interface without allocating.
const largestOnStack = 1024

func newAPI(u *unit, given map[string]string) (*api, error) {
	a := &api{Uses: map[string]bool{}, types: map[*cType]goType{}, records: map[*cType]*goStruct{}, names: newScope(fixedNames...)}
	var errs []error
	for _, k := range u.kernels {
		errs = append(errs, a.addKernel(k))
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	for _, v := range u.variables {
		a.addVariable(v)
	}
	for ; len(a.pending) > 0; a.pending = a.pending[1:] {
		a.layOut(a.pending[0]) // it may add more
	}
	return a, a.nameMethods(given)
}

// fixedNames are the exported names of the templates.
var fixedNames = []string{"Module", "Kernels", "Load", "Half", "NewHalf", "BFloat16", "NewBFloat16"}

func (a *api) declarations() (list []declaration) {
	for _, d := range a.Structs {
		list = append(list, d)
	}
	for _, d := range a.Enums {
		list = append(list, d)
	}
	for _, d := range a.Kernels {
		list = append(list, d)
	}
	for _, d := range a.Variables {
		list = append(list, d)
	}
	return list
}

func (a *api) notice(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(a.notices, text) {
		a.notices = append(a.notices, text)
	}
}

func (a *api) addKernel(s *symbol) error {
	k := &goKernel{named: named{exported(sourceName(s.link)), signature(s.link)}, Link: s.link, Layout: s.layout}
	where := fmt.Sprintf("%s:%d: kernel %s", s.file, s.line, sourceName(s.link))
	if len(s.params) != len(s.layout) {
		return fmt.Errorf("%s: it has %d parameters, but the debug build describes %d", where, len(s.layout), len(s.params))
	}
	var errs []error
	for i, name := range paramNames(s.params) {
		p := s.params[i]
		expr, err := a.paramType(p.typ)
		if size := p.typ.sizeOf(); err == nil && size != s.layout[i].Size {
			err = fmt.Errorf("it has %d bytes, but %d in the debug build", s.layout[i].Size, size)
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("%s: parameter %s has no Go form: %w", where, strings.TrimSuffix(fmt.Sprintf("%d (%s)", i+1, p.name), " ()"), err))
		}
		k.Params = append(k.Params, goParam{name, expr, s.layout[i].Size > largestOnStack})
		a.Uses["large"] = a.Uses["large"] || k.Params[i].Large
	}
	a.Kernels = append(a.Kernels, k)
	return errors.Join(errs...)
}

func (a *api) addVariable(s *symbol) {
	// The kernels have the value of a constant built in, so writing it would change nothing.
	if k := s.typ.resolved().kind; s.typ.isCalled(constQualifier) && k != kindArray && k != kindRecord {
		return
	}
	v := &goVariable{named: named{exported(sourceName(s.link)), sourceName(s.link)}, Link: s.link, Len: 1}
	t := s.typ.resolved()
	if t.kind == kindArray {
		t, v.Len = t.elem, t.length
	}
	element, err := a.valueType(t, v.Name)
	if err != nil {
		a.notice("%s:%d: the variable %s is given as bytes: %v", s.file, s.line, v.CName, err)
		element.expr, v.Len = "byte", s.typ.sizeOf()
	}
	v.Element = element.expr
	a.Variables = append(a.Variables, v)
}

// nameMethods settles the names of Module's methods. The user's come first.
func (a *api) nameMethods(given map[string]string) error {
	overloads := map[string][]*goKernel{}
	for _, k := range a.Kernels {
		overloads[sourceName(k.Link)] = append(overloads[sourceName(k.Link)], k)
	}
	for _, set := range overloads {
		nameOverloads(set)
	}
	var methods []*named
	var chosen []string
	for _, k := range a.Kernels {
		methods, chosen = append(methods, &k.named), append(chosen, given[k.Link])
	}
	for _, v := range a.Variables {
		methods, chosen = append(methods, &v.named), append(chosen, given[v.Link])
	}
	taken := newScope("Close", "Kernels")
	for i, m := range methods {
		if chosen[i] != "" {
			if m.Name = taken.claim(chosen[i]); m.Name != chosen[i] {
				return fmt.Errorf("instance %s: Module has another method called %s", m.CName, chosen[i])
			}
		}
	}
	for i, m := range methods {
		if want := m.Name; chosen[i] == "" {
			if m.Name = taken.claim(want); m.Name != want {
				a.notice("%s is called %s, because %s is taken", m.CName, m.Name, want)
			}
		}
	}
	return nil
}

// nameOverloads appends the parameters' types, from the first that differs and for as long as two names are the same.
func nameOverloads(set []*goKernel) {
	longest := 0
	for _, k := range set {
		longest = max(longest, len(k.Params))
	}
	for i := range longest {
		words, groups := map[*goKernel]string{}, map[string][]*goKernel{}
		for _, k := range set {
			if groups[k.Name] = append(groups[k.Name], k); i < len(k.Params) {
				words[k] = exported(typeNoise.Replace(k.Params[i].Type))
			}
		}
		for _, group := range groups {
			if slices.ContainsFunc(group, func(k *goKernel) bool { return words[k] != words[group[0]] }) {
				for _, k := range group {
					k.Name += words[k]
				}
			}
		}
	}
}

var typeNoise = strings.NewReplacer("*mem.Buffer", "", "*mem.", "", "mem.", "")
