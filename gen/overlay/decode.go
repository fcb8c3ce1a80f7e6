package overlay

import (
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/goccy/go-yaml/ast"
)

// maxValues bounds the values in an overlay once its aliases are expanded.
const maxValues = 100_000

// A decoder fills the Overlay from YAML's syntax tree, and goes on after a mistake.
type decoder struct {
	file    string
	anchors map[string]ast.Node
	values  int
	version Pos
	errs    []*Error
}

func (d *decoder) fail(p Pos, format string, args ...any) {
	d.errs = append(d.errs, p.Errorf(format, args...))
}

func (d *decoder) pos(n ast.Node) Pos {
	if m, ok := n.(*ast.MappingNode); ok && !m.IsFlowStyle && len(m.Values) > 0 {
		n = m.Values[0].Key
	}
	p := n.GetToken().Position
	return Pos{d.file, p.Line, p.Column}
}

// resolve sees through anchors and aliases. It returns nil after a mistake.
func (d *decoder) resolve(n ast.Node) ast.Node {
	if d.values++; d.values > maxValues {
		if d.values == maxValues+1 {
			d.fail(d.pos(n), "the overlay expands to more than the limit of %d values", maxValues)
		}
		return nil
	}
	switch n := n.(type) {
	case *ast.AnchorNode:
		value := d.resolve(n.Value)
		d.anchors[n.Name.GetToken().Value] = value
		return value
	case *ast.AliasNode:
		name := n.Value.GetToken().Value
		if d.anchors[name] == nil {
			d.fail(d.pos(n), "no anchor %q comes before this alias; quote a value that starts with *", name)
		}
		return d.anchors[name]
	}
	return n
}

func (d *decoder) value(n ast.Node, v reflect.Value, tag reflect.StructTag) {
	if n = d.resolve(n); n == nil {
		return
	}
	switch target := v.Addr().Interface().(type) {
	case *Text:
		*target = d.text(n, tag)
	case *Pattern:
		*target = d.pattern(n)
	case *int:
		number, err := strconv.ParseInt(n.GetToken().Value, 0, 32)
		if err != nil {
			d.fail(d.pos(n), "expected a whole number")
		}
		*target = int(number)
	case *bool:
		if b, ok := n.(*ast.BoolNode); ok {
			*target = b.Value
		} else {
			d.fail(d.pos(n), "expected true or false")
		}
	case *[]Pair:
		for _, e := range d.entries(n) {
			*target = append(*target, Pair{Key: e.key})
			d.value(e.value, reflect.ValueOf(&(*target)[len(*target)-1].Value).Elem(), tag)
		}
	default:
		d.composite(n, v, tag)
	}
}

func (d *decoder) composite(n ast.Node, v reflect.Value, tag reflect.StructTag) {
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		d.object(n, v.Elem())
	case reflect.Slice:
		list, ok := n.(*ast.SequenceNode)
		switch {
		case !ok && n.Type() != ast.NullType:
			d.fail(d.pos(n), "expected a list, such as [a, b]")
		case ok && len(list.Values) > 0:
			v.Set(reflect.MakeSlice(v.Type(), len(list.Values), len(list.Values)))
			for i, item := range list.Values {
				d.value(item, v.Index(i), tag)
			}
		case strings.HasSuffix(tag.Get("key"), ",required"):
			d.fail(d.pos(n), "the list needs at least one item")
		}
	default:
		d.object(n, v)
	}
}

type entry struct {
	key   Text
	value ast.Node
}

func (d *decoder) entries(n ast.Node) []entry {
	m, ok := n.(*ast.MappingNode)
	if !ok {
		if n.Type() != ast.NullType {
			d.fail(d.pos(n), "expected keys and values, such as {key: value}")
		}
		return nil
	}
	var entries []entry
	seen := map[string]Pos{}
	for _, kv := range m.Values {
		key := Text{kv.Key.GetToken().Value, d.pos(kv.Key)}
		if first, ok := seen[key.Value]; ok {
			d.fail(key.Pos, "%q is given twice; the first is on line %d", key.Value, first.Line)
			continue
		}
		seen[key.Value] = key.Pos
		entries = append(entries, entry{key, kv.Value})
	}
	return entries
}

func (d *decoder) object(n ast.Node, v reflect.Value) {
	var keys, missing []string
	for i := range v.NumField() {
		key, required := strings.CutSuffix(v.Type().Field(i).Tag.Get("key"), ",required")
		if keys = append(keys, key); required {
			missing = append(missing, key)
		}
	}
	for _, e := range d.entries(n) {
		i := slices.Index(keys, e.key.Value)
		hint := ""
		if i >= 0 {
			before := len(d.errs)
			d.value(e.value, v.Field(i), v.Type().Field(i).Tag)
			if v.Type() == reflect.TypeFor[Overlay]() && keys[i] == "version" && len(d.errs) == before {
				d.version = d.pos(e.value)
			}
		} else if hint = Suggest(e.key.Value, keys); hint != "" {
			d.fail(e.key.Pos, "unknown key %q%s", e.key.Value, hint)
		} else {
			d.fail(e.key.Pos, "unknown key %q; the keys here are %s", e.key.Value, strings.Join(keys, ", "))
		}
		missing = slices.DeleteFunc(missing, func(k string) bool { return k == e.key.Value || strings.Contains(hint, `"`+k+`"`) })
	}
	if n.Type() == ast.MappingType || n.Type() == ast.NullType {
		for _, key := range missing {
			d.fail(d.pos(n), "the key %q is missing", key)
		}
	}
}

func (d *decoder) text(n ast.Node, tag reflect.StructTag) Text {
	t := Text{Pos: d.pos(n)}
	f := forms[tag.Get("form")]
	switch n := n.(type) {
	case *ast.StringNode:
		t.Value = n.Value
	case *ast.LiteralNode:
		t.Value = strings.TrimSpace(n.Value.Value)
	case *ast.IntegerNode, *ast.FloatNode, *ast.BoolNode:
		t.Value = n.GetToken().Value
	default:
		d.fail(t.Pos, "expected %s", f.what)
		return Text{}
	}
	if choices := strings.Split(tag.Get("choices"), ","); choices[0] != "" && !slices.Contains(choices, t.Value) {
		d.fail(t.Pos, "%.80q is not one of %s%s", t.Value, strings.Join(choices, ", "), Suggest(t.Value, choices))
	} else if !f.pattern.MatchString(t.Value) {
		d.fail(t.Pos, "%.80q is not %s", t.Value, f.what)
	}
	return t
}

func (d *decoder) pattern(n ast.Node) Pattern {
	t := d.text(n, "")
	re, err := regexp.Compile(t.Value)
	if err != nil {
		d.fail(t.Pos, "%s", strings.Replace(err.Error(), "error parsing regexp", "not a regular expression", 1))
	}
	return Pattern{re, t.Pos}
}
