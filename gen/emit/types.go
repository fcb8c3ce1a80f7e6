package emit

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/dave/jennifer/jen"

	"github.com/cudagen/cudagen/gen/plan"
)

func unsafePointer() *jen.Statement { return jen.Qual("unsafe", "Pointer") }

func number(n int64) *jen.Statement { return jen.Id(strconv.FormatInt(n, 10)) }

func goType(t *plan.Type) *jen.Statement {
	switch {
	case t.Builtin == plan.UnsafePointer:
		return unsafePointer()
	case t.Len > 0:
		return jen.Index(number(t.Len)).Add(goType(t.Elem))
	case t.Elem != nil:
		return jen.Op("*").Add(goType(t.Elem))
	}
	return jen.Id(t.String())
}

func (e *emitter) def(d *plan.Def) {
	var f *jen.File
	switch d.Kind {
	case plan.DefStruct, plan.DefUnion:
		f = e.section(d.Origin, "structs")
		aggregate(f, d)
	case plan.DefEnum:
		f = e.section(d.Origin, "enums")
		enum(f, d)
	case plan.DefAlias:
		f = e.section(d.Origin, "names")
		f.Add(doc(d.Origin, is(d.Name, d.Origin))).Type().Id(d.Name).Op("=").Add(goType(d.Base)).Line()
	case plan.DefCallback:
		f = e.section(d.Origin, "names")
		callbackType(f, d)
	case plan.DefHandle, plan.DefNumber:
		f = e.section(d.Origin, "names")
		f.Add(doc(d.Origin, is(d.Name, d.Origin))).Type().Id(d.Name).Add(goType(d.Base)).Line()
	}
	for _, a := range d.Aliases {
		if a.Name != "" {
			f.Add(doc(a.Origin, is(a.Name, a.Origin))).Type().Id(a.Name).Op("=").Id(d.Name).Line()
		}
	}
}

func constDoc(c *plan.Const) *jen.Statement {
	if len(c.Variants) < 2 {
		return doc(c.Origin, is(c.Name, c.Origin))
	}
	var others []string
	for _, v := range c.Variants[1:] {
		others = append(others, "["+v.Name+"]")
	}
	return doc(c.Origin, is(c.Name, c.Origin), "Other toolkits give it other values: "+strings.Join(others, ", ")+".")
}

func constSpec(c *plan.Const) *jen.Statement {
	s := jen.Id(c.Name)
	if c.Type != nil {
		s.Add(goType(c.Type))
	}
	return s.Op("=").Id(c.Value)
}

func enum(f *jen.File, d *plan.Def) {
	f.Add(doc(d.Origin, is(d.Name, d.Origin))).Type().Id(d.Name).Add(goType(d.Base)).Line()
	f.Const().DefsFunc(func(g *jen.Group) {
		for _, c := range d.Values {
			g.Add(constDoc(c)).Add(constSpec(c))
		}
	}).Line()
	table := "names_" + d.Name
	f.Var().Id(table).Op("=").Index().Id("enumName").CustomFunc(oneALine, func(g *jen.Group) {
		for _, c := range d.Names {
			g.Values(jen.Id(c.Value), jen.Lit(c.CName))
		}
	}).Line()
	text, call := "String returns the C name of v.", jen.Id("enumString").Call(jen.Lit(d.Name), jen.Int64().Call(jen.Id("v")), jen.Id(table))
	if d.Bits {
		mask := jen.Id(fmt.Sprintf("1<<%d-1", d.Base.Size()*8))
		text, call = "String returns the C names of the flags in v.", jen.Id("bitsString").Call(jen.Int64().Call(jen.Id("v")), mask, jen.Id(table))
	}
	f.Add(comment(text)).Func().Params(jen.Id("v").Id(d.Name)).Id("String").Params().String().Block(jen.Return(call)).Line()
}

var oneALine = jen.Options{Open: "{", Close: "}", Separator: ",", Multi: true}

// status makes the status type an error.
func (e *emitter) status() {
	s := e.pkg.Status
	if s == nil {
		return
	}
	f, name := e.file("rt_status"), s.Def.Name
	f.Add(comment("Error describes s. Functions return nil for success, and otherwise a value that compares equal to its constant.")).
		Func().Params(jen.Id("s").Id(name)).Id("Error").Params().String().Block(
		jen.Switch(jen.Id("s")).BlockFunc(func(g *jen.Group) {
			for _, c := range s.Def.Names {
				g.Case(jen.Id(c.Name)).Block(jen.Return(jen.Lit(fmt.Sprintf("%s: %s (%s)", e.pkg.Name, c.Message, c.CName))))
			}
		}),
		jen.Return(jen.Lit(e.pkg.Name+": status ").Op("+").Qual("strconv", "FormatInt").Call(jen.Int64().Call(jen.Id("s")), jen.Lit(10))),
	).Line()
	f.Add(comment("Is makes a status that a later toolkit renumbered match its first constant.")).
		Func().Params(jen.Id("s").Id(name)).Id("Is").Params(jen.Id("target").Error()).Bool().BlockFunc(func(g *jen.Group) {
		for _, first := range s.Renumbered {
			for _, later := range first.Variants[1:] {
				g.If(jen.Id("s == " + later.Name + " && target == " + first.Name)).Block(jen.Return(jen.True()))
			}
		}
		g.Return(jen.False())
	}).Line()
	f.Func().Id("statusError").Params(jen.Id("ret").Uint32()).Error().Block(
		jen.If(jen.Id(name).Call(jen.Id("ret")).Op("==").Id(s.OK.Name)).Block(jen.Return(jen.Nil())),
		jen.Return(jen.Id("failure").Call(jen.Id(name).Call(jen.Id("ret")))),
	).Line()
	f.Add(comment("failure returns constants, because making an interface from a variable can allocate.")).
		Func().Id("failure").Params(jen.Id("s").Id(name)).Error().Block(
		jen.Switch(jen.Id("s")).BlockFunc(func(g *jen.Group) {
			for _, c := range s.Def.Names {
				g.Case(jen.Id(c.Name)).Block(jen.Return(jen.Id(c.Name)))
			}
		}),
		jen.Return(jen.Id("s")),
	)
}
