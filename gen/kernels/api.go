package kernels

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/cudagen/cudagen/wrappers/kernel"
)

// An api is the Go package, with every decision made. The templates read its exported fields.
type api struct {
	Kernels   []*goKernel
	Variables []*goVariable
	Structs   []*goStruct
	Enums     []*goEnum
	Constants []goConstant
	Uses      map[string]bool // the helpers that it needs

	names   scope
	types   map[*cType]goType
	records map[*cType]*goStruct
	pending []*cType // records that have a name, and perhaps no fields yet
	noticeBoard
}

// named is what every declaration has.
type named struct{ Name, CName string }

func (n named) cName() string { return n.CName }

type declaration interface{ cName() string }

// A method of Module stands for a kernel or a variable.
type method struct {
	named
	Link   string
	Module int
	source string // its file
	chosen string // by the user, as its name
}

func newMethod(s *symbol, cName string) method {
	return method{named{exported(sourceName(s.link)), cName}, s.link, s.module, s.source, s.goName}
}

type goKernel struct {
	method
	Signature []string
	Params    []goParam
	Layout    []kernel.Param
}

type goParam struct {
	Name, Type string
	Large      bool // Go would copy it to the heap to put it in an interface
}

type goVariable struct {
	method
	Element string
	Len     int
}

// largestOnStack is the most bytes that Go puts in an interface without allocating.
const largestOnStack = 1024

func newAPI(u *unit, constants []constant) (*api, error) {
	a := &api{Uses: map[string]bool{}, types: map[*cType]goType{}, records: map[*cType]*goStruct{}, names: newScope(fixedNames...)}
	if err := a.addKernels(u.kernels); err != nil {
		return nil, err
	}
	for _, v := range u.variables {
		a.addVariable(v)
	}
	for ; len(a.pending) > 0; a.pending = a.pending[1:] {
		a.layOut(a.pending[0]) // it may add more
	}
	return a, errors.Join(a.addConstants(constants), a.nameMethods())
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

// addKernels leaves out those that Go cannot call, unless the user asked for one or none is left.
// A program's other kernels are of use without them.
func (a *api) addKernels(kernels []*symbol) error {
	var refusals []error
	for _, k := range kernels {
		switch err := k.whyUncallable(); {
		case err == nil:
			if err := a.addKernel(k); err != nil {
				return err
			}
		case k.wanted:
			return err
		default:
			refusals = append(refusals, err)
			a.notice("%v; the kernel is left out", err)
		}
	}
	if len(a.Kernels) == 0 {
		return errors.Join(refusals...)
	}
	return nil
}

func (s *symbol) where() string {
	return fmt.Sprintf("%s:%d: kernel %s", s.file, s.line, sourceName(s.link))
}

func (s *symbol) whyUncallable() error {
	if len(s.params) != len(s.layout) {
		return fmt.Errorf("%s: it has %d parameters, but the debug build describes %d", s.where(), len(s.layout), len(s.params))
	}
	var errs []error
	for i, p := range s.params {
		err := whyNoForm(p.typ)
		if size := p.typ.sizeOf(); err == nil && size != s.layout[i].Size {
			err = fmt.Errorf("it has %d bytes, but %d in the debug build", s.layout[i].Size, size)
		}
		if err != nil {
			which := strings.TrimSuffix(fmt.Sprintf("%d (%s)", i+1, p.name), " ()")
			errs = append(errs, fmt.Errorf("%s: parameter %s has no Go form: %w", s.where(), which, err))
		}
	}
	return errors.Join(errs...)
}

func (a *api) addKernel(s *symbol) error {
	k := &goKernel{method: newMethod(s, signature(s.link)), Signature: s.signature, Layout: s.layout}
	for i, name := range paramNames(s.params) {
		expr, err := a.paramType(s.params[i].typ)
		if err != nil {
			return fmt.Errorf("%s: %w", s.where(), err)
		}
		k.Params = append(k.Params, goParam{name, expr, s.layout[i].Size > largestOnStack})
		a.Uses["large"] = a.Uses["large"] || k.Params[i].Large
	}
	a.Kernels = append(a.Kernels, k)
	return nil
}

// addConstants comes after the types, so that asking for a constant renames none of them.
func (a *api) addConstants(constants []constant) error {
	for _, c := range constants {
		if c.goName == "" && strings.ContainsAny(c.expression, "+-*/%&|^~!=?") {
			return fmt.Errorf("%v: it needs a name, as in --const \"Value=%s\"", c.request, c.expression)
		}
		name := cmp.Or(c.goName, exported(c.expression))
		if a.names.claim(name) != name {
			return fmt.Errorf("%v: the package has another %s; choose a name, as in --const \"Other%[2]s=%s\"", c.request, name, c.expression)
		}
		a.Constants = append(a.Constants, goConstant{named: named{name, c.expression}, Value: c.value})
	}
	return nil
}

func (a *api) addVariable(s *symbol) {
	// The kernels have the value of a constant built in, so writing it would change nothing.
	if k := s.typ.resolved().kind; s.typ.isCalled(constQualifier) && k != kindArray && k != kindRecord {
		return
	}
	v := &goVariable{method: newMethod(s, sourceName(s.link)), Len: 1}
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
