package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cudagen/cudagen/gen/overlay"
)

// Wrapper is the generated part of one hand-written package.
type Wrapper struct {
	Folder  string // inside the module
	Handles []*Handle
	Exports []*Export
}

// Handle is the scaffold of one owned handle.
type Handle struct {
	Def       *Def
	Type      string // the hand-written type
	Name      string // the unexported one that it embeds
	Noun      string // in errors
	Release   *Func
	ByPointer bool // Release takes the handle's address
	Parent    *Def
}

// Export is an enum or the status type under a wrapper's own name.
type Export struct {
	Def       *Def
	Name      string
	Consts    []ExportedConst
	Accessors bool // the constants are attributes, each read by a method
}

// ExportedConst is a constant of an Export.
type ExportedConst struct {
	*Const
	As     string
	IsFlag bool
}

func (b *builder) wrapper(folder string) *Wrapper {
	i := slices.IndexFunc(b.pkg.Wrappers, func(w *Wrapper) bool { return w.Folder == folder })
	if i < 0 {
		i, b.pkg.Wrappers = len(b.pkg.Wrappers), append(b.pkg.Wrappers, &Wrapper{Folder: folder})
	}
	return b.pkg.Wrappers[i]
}

func (b *builder) findType(name overlay.Text) *Def {
	if f := lookup(&b.rules.missing, b.families, name, "type"); f.isBound() {
		return f.forms[0]
	}
	return nil
}

func (b *builder) finishWrappers() {
	for _, h := range b.overlay.Handles {
		b.addHandle(h)
	}
	for _, e := range b.overlay.Reexport {
		b.addExport(e)
	}
}

func (b *builder) addHandle(h overlay.Handle) {
	def, parent, release := b.findType(h.Type), b.findType(h.Parent), lookup(&b.rules.missing, b.claimed, h.Release, "function")
	if def == nil || release == nil {
		return
	}
	out := &Handle{Def: def, Parent: parent, Release: release.funcs[0], Type: cmp.Or(h.As.Value, def.Name)}
	out.Name = strings.ToLower(out.Type[:1]) + out.Type[1:] + "Handle"
	if params := out.Release.Params; len(params) == 1 {
		out.ByPointer = params[0].Type.Elem != nil && params[0].Type.Elem.Def == def
	}
	if def.IsAggregate() || len(out.Release.Params) != 1 || !out.ByPointer && out.Release.Params[0].Type.Def != def {
		b.rules.mistake(h.Release.Pos, "%s must take only a %s, or a pointer to one", h.Release.Value, h.Type.Value)
		return
	}
	for i, c := range out.Type {
		if i > 0 && 'A' <= c && c <= 'Z' {
			out.Noun += " "
		}
		out.Noun += strings.ToLower(string(c))
	}
	if h.Into.Value != "" {
		w := b.wrapper(h.Into.Value)
		w.Handles = append(w.Handles, out)
	}
}

func (b *builder) addExport(e overlay.Export) {
	def := b.findType(e.Type)
	if def == nil {
		return
	}
	if def.Kind != DefEnum {
		b.rules.mistake(e.Type.Pos, "%s is not an enum", e.Type.Value)
		return
	}
	out := &Export{Def: def, Name: cmp.Or(e.As.Value, def.Name), Accessors: e.Accessors}
	for _, c := range def.Values {
		// Counts and masks that change with the toolkit mean nothing to a wrapper's user, and success is a nil error.
		if c.rank >= 2 && c.Message == "" || b.pkg.Status != nil && c == b.pkg.Status.OK {
			continue
		}
		name := e.Prefix.Value + strings.TrimPrefix(c.Name, e.Trim.Value)
		if name == "" || name[0] < 'A' || name[0] > 'Z' {
			name = c.Name
		}
		out.Consts = append(out.Consts, ExportedConst{c, name, b.rules.matchAny(e.Flags, c.CName)})
	}
	w := b.wrapper(e.Into.Value)
	w.Exports = append(w.Exports, out)
}
