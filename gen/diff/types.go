package diff

import (
	"fmt"
	"strings"

	"github.com/cudagen/cudagen/gen/model"
)

// maxChain bounds a chain of typedefs, which a damaged record could close into a loop.
const maxChain = 100

// definition follows the typedefs that only rename.
func (x *index) definition(d *model.Decl) *model.Decl {
	for range maxChain {
		if d.Kind != model.KindTypedef || d.Type.Form != model.Named || x.decls[key{Type, d.Type.Name}] == nil {
			break
		}
		d = x.decls[key{Type, d.Type.Name}]
	}
	return d
}

// firstVersion gives one name to a type that a toolkit renames from X to X_v1.
func firstVersion(name string) string {
	return strings.TrimSuffix(strings.ReplaceAll(model.Untagged(name), "_v1.", "."), "_v1")
}

// spell leaves out what no caller can tell: parameters' names, and which of a type's names is used.
func (x *index) spell(t *model.Type) string { return x.plain(t).String() }

func (x *index) plain(t *model.Type) *model.Type {
	if t == nil {
		return nil
	}
	out := *t
	if d := x.decls[key{Type, t.Name}]; t.Form == model.Named && d != nil {
		out.Name = firstVersion(x.definition(d).Name)
	}
	out.Elem, out.Params = x.plain(t.Elem), nil
	for _, p := range t.Params {
		out.Params = append(out.Params, model.Param{Type: x.plain(p.Type)})
	}
	return &out
}

// places describes each field of d by its type and place.
func (x *index) places(d *model.Decl) map[string]string {
	places := map[string]string{}
	for _, m := range d.Members {
		switch {
		case m.Type == nil:
		case m.Width > 0:
			places[m.Name] = fmt.Sprintf("(%d bits at bit %d)", m.Width, m.Offset*8+m.Bit)
		default:
			places[m.Name] = fmt.Sprintf("(%s at %d)", x.spell(m.Type), m.Offset)
		}
	}
	return places
}
