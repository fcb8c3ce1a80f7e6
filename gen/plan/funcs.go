package plan

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/cudagen/cudagen/gen/model"
)

// An entry is one function of the library, with the Go functions that call it.
type entry struct {
	proc  *Proc
	forms []*Signature
	funcs []*Func
}

func (v *view) addFuncs() {
	renames := map[string][]string{}
	for _, d := range v.decls {
		if d.Kind == model.KindRename {
			renames[d.Symbol] = append(renames[d.Symbol], d.Name)
		}
	}
	for i := range v.decls {
		d := &v.decls[i]
		if d.Kind != model.KindFunc {
			continue
		}
		names := append([]string{d.Name}, renames[d.Name]...)
		wanted := len(v.overlay.Only) == 0 || v.rules.matchAny(v.overlay.Only, names...)
		if v.rules.matchAny(v.overlay.Skip, names...) || !wanted {
			for _, name := range names {
				v.leaveOut(name, !wanted)
			}
			continue
		}
		sig, err := v.signature(d, names)
		if err != nil {
			for _, name := range names {
				v.cannotBind(name, err)
			}
			continue
		}
		v.mergeFunc(d, sig, names)
	}
}

func (v *view) signature(d *model.Decl, names []string) (*Signature, error) {
	if d.Type.Variadic {
		return nil, errors.New("a variadic function")
	}
	if v.overlay.Injection != nil && slotOf(v.overlay.Injection, d.Name) == 0 {
		return nil, errors.New("the overlay gives it no slot")
	}
	params, result, err := v.parameters(d, d.Type, names)
	if err != nil {
		return nil, err
	}
	sig := &Signature{Params: params, Result: result}
	if s := v.overlay.Status; s != nil && result != nil && result.Type.Def != nil && v.overlay.Injection == nil {
		sig.IsStatus = result.Type.Def.family == v.families[s.Type.Value]
	}
	if c := v.overlay.Context; c != nil {
		sig.Bound = !v.rules.matchAny(c.Except, names...) && sig.IsStatus
	}
	for _, rule := range v.overlay.Functions {
		if !v.rules.match(rule.Match, names...) {
			continue
		}
		sig.CallsBack = sig.CallsBack || rule.CallsBack
		if rule.Absent != 0 {
			sig.Absent = rule.Absent
		}
		if rule.Note.Value != "" {
			sig.Notes = append(sig.Notes, rule.Note.Value)
		}
		if rule.Thread.Value != "" {
			if sig.Thread = rule.Thread.Value; len(params) == 0 || !pointsToHandle(params[0]) {
				v.rules.mistake(rule.Thread.Pos, "the first parameter of %s is not a pointer to a handle", d.Name)
			}
		}
	}
	for i, paired := range pairUserData(params) {
		if def := params[i].Type.Def; !paired && def != nil && def.Callback != nil && !v.passesAsInteger(d, i, names) {
			params[i].Pass = PassFunc
		}
	}
	return sig, nil
}

func pointsToHandle(p *Param) bool {
	return p.Pass == PassPointer && p.Type.Elem != nil && p.Type.Elem.Def != nil && p.Type.Elem.Def.Kind == DefHandle
}

func (v *view) mergeFunc(d *model.Decl, sig *Signature, names []string) {
	v.rules.matchAny(v.overlay.Versioned, names...)
	e := v.entries[d.Name]
	if e == nil {
		e = &entry{proc: &Proc{Symbols: []string{d.Name}}}
		v.entries[d.Name], v.pkg.Procs = e, append(v.pkg.Procs, e.proc)
	}
	isNewest := v.version.Compare(e.proc.Until) >= 0
	v.see(&e.proc.Origin, d.Name, d)
	if d.Symbol != "" && !slices.Contains(e.proc.Symbols, d.Symbol) {
		// The newest private symbol comes first, and the public name last: not every library exports it.
		at := len(e.proc.Symbols) - 1
		if isNewest {
			at = 0
		}
		e.proc.Symbols = slices.Insert(e.proc.Symbols, at, d.Symbol)
	}
	sig = v.formOf(e, d, sig, names)

	// A rename takes the plain name if that is still free. "X_v2" needs no function of its own beside "X".
	for _, name := range names[1:] {
		if v.claimed[name] == nil {
			v.newFunc(e, sig, name, d, nil)
		}
	}
	hasPlain := v.claimed[unversioned(d.Name)] == e
	if !hasPlain && !slices.ContainsFunc(e.funcs, func(f *Func) bool { return f.CName == d.Name }) {
		v.newFunc(e, sig, d.Name, d, nil)
	}
	for _, f := range e.funcs {
		if f.Signature == sig {
			v.see(&f.Origin, f.CName, d)
		}
	}
}

// addFallbacks runs after every toolkit, so that their order does not matter.
func (b *builder) addFallbacks(p *Proc) {
	for _, rule := range b.overlay.Functions {
		symbol := strings.Replace(rule.Fallback.Value, "{name}", p.CName, 1)
		if symbol != "" && b.rules.match(rule.Match, p.CName) && !slices.Contains(p.Symbols, symbol) {
			p.Symbols = slices.Insert(p.Symbols, len(p.Symbols)-1, symbol)
		}
	}
}

// formOf returns the signature of e that sig agrees with, or adds sig under new names.
func (v *view) formOf(e *entry, d *model.Decl, sig *Signature, names []string) *Signature {
	var change conflict
	for _, old := range slices.Backward(e.forms) {
		if change = callConflict(old.Params, old.Result, sig.Params, sig.Result, d.Pos); change.what == "" {
			return old
		}
	}
	if len(e.forms) > 0 && !change.inherited {
		v.allowChange(names, &e.proc.Origin, d.Pos, change.what)
	}
	for _, f := range e.funcs {
		if f.Signature == e.forms[0] {
			v.newFunc(e, sig, f.CName, d, &f.Name)
		}
	}
	e.forms = append(e.forms, sig)
	return sig
}

func callConflict(params []*Param, result *Param, nextParams []*Param, nextResult *Param, pos model.Pos) conflict {
	if len(params) != len(nextParams) {
		return conflict{fmt.Sprintf("it took %d parameters, and now takes %d", len(params), len(nextParams)), pos, false}
	}
	var inherited conflict
	for i, old := range append(slices.Clip(params), result) {
		what, next := "its result", nextResult
		if i < len(params) {
			what, next = fmt.Sprintf("parameter %d", i+1), nextParams[i]
		}
		if a, b := old.typeOrVoid(), next.typeOrVoid(); !sameABI(a, b, false) {
			inherited = conflict{fmt.Sprintf("%s was %s, and is now %s", what, describeType(a), describeType(b)), pos, sameABI(a, b, true)}
			if !inherited.inherited {
				break
			}
		}
	}
	return inherited
}

func (p *Param) typeOrVoid() *Type {
	if p == nil {
		return nil
	}
	return p.Type
}

func (v *view) newFunc(e *entry, sig *Signature, name string, d *model.Decl, first *string) {
	f := &Func{Proc: e.proc, Signature: sig}
	v.see(&f.Origin, name, d)
	suffix := ""
	if owner := v.claimed[name]; owner == nil {
		v.claimed[name], e.proc.Names = e, append(e.proc.Names, name)
	} else if owner != e {
		suffix = "V1" // the bare symbol, met after its name went to a later one
	}
	v.names.ask(request{kind: nameFunc, origin: &f.Origin, name: &f.Name, first: first, derive: func() string { return v.names.plain(name) + suffix }})
	e.funcs, v.pkg.Funcs = append(e.funcs, f), append(v.pkg.Funcs, f)
}

// link is the address of a function's documentation. Doxygen doubles the underscores in a group's file name.
func link(pattern, section string) string {
	if section == "" {
		return strings.ReplaceAll(pattern, "{group}", "index")
	}
	return strings.ReplaceAll(pattern, "{group}", "group__"+strings.ReplaceAll(section, "_", "__"))
}
