package emit

import (
	"github.com/dave/jennifer/jen"

	"github.com/cudagen/cudagen/gen/plan"
)

func callbackType(f *jen.File, d *plan.Def) {
	note := "It is the address of a C function."
	if d.Constructor != "" {
		note = "It is the address of a C function; [" + d.Constructor + "] makes one from a Go function."
	}
	f.Add(doc(d.Origin, is(d.Name, d.Origin), note)).Type().Id(d.Name).Uintptr().Line()
	if d.Constructor == "" {
		return
	}
	t := d.Callback.Thunk
	f.Add(doc(d.Origin, d.Constructor+" makes f a "+d.CName,
		"Pass both results to C, and release the second once C is done with it. A panic in f ends the program.")).
		Func().Id(d.Constructor).Params(jen.Id("f").Add(funcType(t))).Params(jen.Id(d.Name), jen.Id(plan.UserData)).Block(
		jen.If(jen.Id("f").Op("==").Nil()).Block(jen.Return(jen.Lit(0), jen.Lit(0))),
		jen.Return(jen.Id(d.Name).Call(jen.Id("thunkAddress").Call(jen.Lit(t.ID))), jen.Id("addCallback").Call(adapter(t, "f"))),
	).Line()
}

// hides reports whether parameter i is the user data, which the Go function does not see.
func hides(t *plan.Thunk, i int) bool { return t.Key == plan.KeyData && i == t.Data }

func funcType(t *plan.Thunk) *jen.Statement {
	s := jen.Func().ParamsFunc(func(g *jen.Group) {
		for i, p := range t.Params {
			if !hides(t, i) {
				g.Id(p.Name).Add(paramType(p))
			}
		}
	})
	if t.Result != nil {
		s.Add(paramType(t.Result))
	}
	return s
}

// adapter is the function that reads C's arguments and calls the Go function named f.
func adapter(t *plan.Thunk, f string) *jen.Statement {
	at := func(t jen.Code, address jen.Code) *jen.Statement {
		return jen.Op("*").Parens(jen.Op("*").Add(t)).Call(address)
	}
	call := jen.Id(f).CallFunc(func(g *jen.Group) {
		for i, p := range t.Params {
			switch arg := jen.Id("args").Index(jen.Lit(i)); {
			case hides(t, i):
			case p.Pass == plan.PassString:
				g.Id("goString").Call(at(unsafePointer(), arg))
			default:
				g.Add(at(goType(p.Type), arg))
			}
		}
	})
	if t.Result != nil {
		call = at(goType(t.Result.Type), jen.Id("ret")).Op("=").Add(call)
	}
	return jen.Func().Params(jen.Id("args").Op("*").Id("callbackArgs"), jen.Id("ret").Add(unsafePointer())).Block(call)
}
