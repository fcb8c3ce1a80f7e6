package emit

import (
	"slices"
	"strconv"

	"github.com/dave/jennifer/jen"

	"github.com/cudagen/cudagen/gen/plan"
)

func procName(p *plan.Proc) string { return "proc_" + p.CName }

// procs writes the table of entry points.
func (e *emitter) procs() {
	f := e.file("rt_procs")
	if e.pkg.Inject != nil {
		f.Var().Id("slots").Op("=").Map(jen.String()).Int().CustomFunc(oneALine, func(g *jen.Group) {
			for _, p := range e.pkg.Procs {
				for _, name := range p.Names {
					g.Lit(name).Op(":").Lit(p.Slot)
				}
			}
		})
		return
	}
	if c := e.pkg.Context; c != nil {
		f.Add(comment(
			"In makes calls with a context current, from any goroutine: In(ctx).F(x) is F(x) in ctx.",
			"The thread's own context is back in place when the call returns. In(0) changes nothing.",
		)).Type().Id("In").Id(c.Def.Name).Line()
	}
	for _, p := range e.pkg.Procs {
		f.Var().Id(procName(p)).Op("=").Id("proc").ValuesFunc(func(g *jen.Group) {
			g.Id("symbols").Op(":").Id(stringList(p.Symbols))
			if names := slices.DeleteFunc(slices.Clone(p.Names), func(n string) bool { return n == p.CName }); len(names) > 0 {
				g.Id("names").Op(":").Id(stringList(names))
			}
			if !p.Since.IsZero() {
				g.Id("since").Op(":").Lit(p.Since.String())
			}
			if !p.Until.IsZero() {
				g.Id("until").Op(":").Lit(p.Until.String())
			}
		})
	}
	f.Line().Var().Id("procs").Op("=").Index().Op("*").Id("proc").CustomFunc(oneALine, func(g *jen.Group) {
		for _, p := range e.pkg.Procs {
			g.Op("&").Id(procName(p))
		}
	})
}

func paramType(p *plan.Param) *jen.Statement {
	switch p.Pass {
	case plan.PassString, plan.PassOptional, plan.PassWideString:
		return jen.String()
	case plan.PassStrings:
		return jen.Index().String()
	case plan.PassStringOut:
		return jen.Op("*").String()
	case plan.PassFunc:
		return funcType(p.Thunk)
	}
	return goType(p.Type)
}

func (e *emitter) function(fn *plan.Func) {
	f := e.file(fn.File)
	first := fn.Name + " calls " + fn.CName
	if fn.CName != fn.Proc.CName {
		first += " (" + fn.Proc.CName + ")"
	}
	if !fn.Bound {
		f.Add(doc(fn.Origin, first, notes(fn)...)).Func().Id(fn.Name).Add(e.signature(fn)).Block(e.body(fn)...).Line()
		return
	}
	f.Add(doc(fn.Origin, first, notes(fn)...)).Func().Id(fn.Name).Add(e.signature(fn)).Block(
		jen.Return(jen.Id("In(0)." + fn.Name).CallFunc(func(g *jen.Group) {
			for _, p := range fn.Params {
				g.Id(p.Name)
			}
		}))).Line()
	f.Add(doc(fn.Origin, first+" in the context")).Func().Id("(in In)").Id(fn.Name).Add(e.signature(fn)).Block(e.body(fn)...).Line()
}

func notes(fn *plan.Func) []string {
	list := slices.Clone(fn.Notes)
	if fn.Thread == "hold" {
		list = append(list, "The goroutine stays on its thread while the handle lives. Use and destroy the handle on this goroutine.")
	}
	for _, p := range fn.Params {
		if p.Pass == plan.PassFunc && p.Thunk.Key == plan.KeyNone {
			list = append(list, "C gives "+p.Name+" no user data, so it replaces the function of every earlier call.")
		}
	}
	if fn.LinuxOnly != "" {
		list = append(list, "It is not available on Windows: "+fn.LinuxOnly+".")
	}
	if fn.Link != "" {
		list = append(list, "See "+fn.Link)
	}
	return list
}

// signature gives a function an error result unless a profiler is its only receiver.
func (e *emitter) signature(fn *plan.Func) *jen.Statement {
	s := jen.ParamsFunc(func(g *jen.Group) {
		for _, p := range fn.Params {
			g.Id(p.Name).Add(paramType(p))
		}
	})
	switch value := fn.Result != nil && !fn.IsStatus; {
	case e.pkg.Inject != nil && value:
		return s.Params(jen.Id("_").Add(paramType(fn.Result)))
	case e.pkg.Inject != nil:
		return s
	case value:
		return s.Params(jen.Id("_").Add(paramType(fn.Result)), jen.Err().Error())
	}
	return s.Params(jen.Err().Error())
}

// A call is the code around a trampoline.
type call struct {
	before, args, after []jen.Code
}

func (e *emitter) body(fn *plan.Func) []jen.Code {
	c := &call{args: []jen.Code{jen.Id("entry")}}
	if fn.IsStatus {
		c.args[0] = jen.Id("&" + procName(fn.Proc))
	}
	if e.pkg.Inject != nil {
		c.findInjected(fn)
	} else {
		c.findInLibrary(fn)
	}
	if fn.Bound {
		c.args = append(c.args, jen.Id("uintptr(in)"))
	} else if fn.Shape.Bound {
		c.args = append(c.args, jen.Lit(0))
	}
	if fn.Thread != "" {
		c.before = append(c.before, jen.Defer().Id(fn.Thread+"Thread").Call(jen.Id(fn.Params[0].Name)).Call())
	}
	for i, p := range fn.Params {
		c.args = append(c.args, c.argument(p, "c_"+strconv.Itoa(i)))
	}
	var results []jen.Code
	invoke := jen.Id("call_" + fn.Shape.Name)
	switch {
	case fn.Result == nil:
		invoke.Call(c.args...)
	case fn.Result.Pass == plan.PassStruct:
		c.before = append(c.before, jen.Var().Id("ret").Add(goType(fn.Result.Type)))
		invoke.Call(append(c.args, unsafePointer().Call(jen.Op("&").Id("ret")))...)
		results = append(results, jen.Id("ret"))
	case len(c.after) == 0:
		results, invoke = append(results, result(fn, invoke.Call(c.args...))), jen.Null()
	default:
		results, invoke = append(results, result(fn, jen.Id("ret"))), jen.Id("ret").Op(":=").Add(invoke.Call(c.args...))
	}
	if e.pkg.Inject == nil && !fn.IsStatus {
		results = append(results, jen.Nil())
	}
	code := slices.Concat(c.before, []jen.Code{invoke}, c.after)
	if len(results) > 0 {
		code = append(code, jen.Return(results...))
	}
	return code
}

func linuxOnly(fn *plan.Func) *jen.Statement {
	return jen.Id("linuxOnly").Call(jen.Lit(fn.CName), jen.Lit(fn.LinuxOnly))
}

func (c *call) findInjected(fn *plan.Func) {
	absent := jen.Return()
	if fn.Absent != 0 && fn.Result != nil && fn.Result.Pass == plan.PassValue {
		absent = jen.Return(jen.Lit(fn.Absent))
	}
	if fn.LinuxOnly != "" {
		c.before = append(c.before, jen.If(linuxOnly(fn).Op("!=").Nil()).Block(absent))
	}
	c.before = append(c.before,
		jen.If(jen.Id("!Attached()")).Block(absent),
		jen.Id("entry := injected").Call(jen.Lit(fn.Proc.Slot)),
		jen.If(jen.Id("entry == 0")).Block(absent))
}

func (c *call) findInLibrary(fn *plan.Func) {
	fail, proc := jen.Return(jen.Err()), procName(fn.Proc)
	if fn.Result != nil && !fn.IsStatus {
		fail = jen.Return()
	}
	if fn.LinuxOnly != "" {
		c.before = append(c.before, jen.If(jen.Err().Op("=").Add(linuxOnly(fn)), jen.Id("err != nil")).Block(fail))
	}
	switch {
	case !fn.IsStatus: // written out, because the compiler would not inline it
		c.before = append(c.before, jen.Id("entry := "+proc+".addr.Load()"),
			jen.If(jen.Id("entry == 0")).Block(jen.If(jen.Id("entry, err = "+proc+".resolve(); err != nil")).Block(fail)))
	case fn.Thread != "" || fn.WarmUp || slices.ContainsFunc(fn.Params, leavesTrace):
		c.before = append(c.before, jen.If(jen.Id("err = "+proc+".ready(); err != nil")).Block(fail))
	}
	for _, p := range fn.Params {
		arg := p.Name
		switch p.Pass {
		case plan.PassStrings:
			arg += "..."
			fallthrough
		case plan.PassString, plan.PassOptional, plan.PassWideString:
			c.before = append(c.before, jen.If(jen.Id("err = checkStrings").Call(jen.Lit(fn.CName), jen.Id(arg)), jen.Id("err != nil")).Block(fail))
		}
	}
	if fn.WarmUp {
		c.before = append(c.before, jen.Id("warmUp()"))
	}
}

// leavesTrace reports whether passing p changes something, which a call of a missing function must not.
func leavesTrace(p *plan.Param) bool { return p.Pass == plan.PassStringOut || p.Pass == plan.PassFunc }

var stringConverters = map[plan.Pass]string{
	plan.PassString: "cString", plan.PassOptional: "optionalString", plan.PassWideString: "cWideString", plan.PassStrings: "cStrings",
}

// argument converts p for the trampoline. tmp is a name that no parameter has.
func (c *call) argument(p *plan.Param, tmp string) jen.Code {
	arg := jen.Id(p.Name)
	switch p.Pass {
	case plan.PassValue:
		if p.Type.Number() == "bool" {
			return jen.Id("boolByte").Call(jen.Bool().Call(arg))
		}
		if p.Type.Builtin == p.Class.Go {
			return arg
		}
		return jen.Id(p.Class.Go).Call(arg)
	case plan.PassPointer:
		if p.Type.Builtin == plan.UnsafePointer {
			return arg
		}
		return unsafePointer().Call(arg)
	case plan.PassStruct:
		return unsafePointer().Call(jen.Op("&").Add(arg))
	case plan.PassAligned:
		c.before = append(c.before, jen.Id(tmp+" := aligned").Call(arg, number(p.Type.Elem.Def.Align)))
		if !p.Type.Const {
			c.after = append(c.after, jen.If(jen.Id(tmp+" != "+p.Name)).Block(jen.Id("*"+p.Name+" = *"+tmp)))
		}
		return unsafePointer().Call(jen.Id(tmp))
	case plan.PassStringOut:
		c.before, c.after = append(c.before, jen.Var().Id(tmp).Id("stringOut")), append(c.after, jen.Id(tmp+".store").Call(arg))
		return jen.Id(tmp + ".pointer").Call(arg)
	case plan.PassFunc:
		register := jen.Id("setCallback").Call(jen.Lit(p.Thunk.ID), adapter(p.Thunk, p.Name))
		if p.Thunk.Key == plan.KeyThread {
			register = jen.Defer().Id("enterCallback").Call(jen.Lit(p.Thunk.ID), adapter(p.Thunk, p.Name)).Call()
		}
		c.before = append(c.before, jen.Var().Id(tmp).Uintptr(),
			jen.If(jen.Id(p.Name+" != nil")).Block(register, jen.Id(tmp+" = thunkAddress").Call(jen.Lit(p.Thunk.ID))))
		return jen.Uint64().Call(jen.Id(tmp))
	}
	return jen.Id(stringConverters[p.Pass]).Call(arg)
}

func result(fn *plan.Func, ret *jen.Statement) jen.Code {
	switch r := fn.Result; {
	case fn.IsStatus:
		return ret
	case r.Pass == plan.PassString:
		return jen.Id("goString").Call(ret)
	case r.Type.Number() == "bool":
		return ret.Op("!=").Lit(0)
	case r.Type.IsPointer():
		return jen.Parens(goType(r.Type)).Call(ret)
	default:
		return goType(r.Type).Call(ret)
	}
}
