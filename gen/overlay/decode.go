package overlay

import (
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml/ast"
)

// A decoder fills the Overlay from YAML's syntax tree. After a mistake it drops the entry and goes on.
type decoder struct {
	file          string
	anchors       map[string]ast.Node
	values, bytes int
	top           map[string]topKey
	errs          []*Error
	refusal       *Error // a limit was passed
}

// A topKey is a key at the top of the overlay. It is sound if there is no mistake below it.
type topKey struct {
	pos   Pos
	sound bool
}

// fail notes a mistake. It returns false, which is what the decoding functions return for a value that is of no use.
func (d *decoder) fail(p Pos, format string, args ...any) bool {
	d.errs = append(d.errs, p.Errorf(format, args...))
	return false
}

func (d *decoder) pos(n ast.Node) Pos {
	if m, ok := n.(*ast.MappingNode); ok && !m.IsFlowStyle && len(m.Values) > 0 {
		n = m.Values[0].Key
	}
	return tokenPos(d.file, n.GetToken())
}

// spend counts against the limits, each time that an alias repeats n.
func (d *decoder) spend(n ast.Node, values, bytes int) bool {
	d.values, d.bytes = d.values+values, d.bytes+bytes
	if d.refusal == nil && (d.values > maxValues || d.bytes > MaxSize) {
		d.refusal = d.pos(n).Errorf("the overlay expands to more than the limit of %d values or %d KiB", maxValues, MaxSize>>10)
	}
	return d.refusal == nil
}

// resolve sees through anchors and aliases. It returns nil after a mistake.
func (d *decoder) resolve(n ast.Node) ast.Node {
	switch n := n.(type) {
	case *ast.AnchorNode:
		value := d.resolve(n.Value)
		d.anchors[n.Name.GetToken().Value] = value
		return value
	case *ast.AliasNode:
		name := n.Value.GetToken().Value
		if d.anchors[name] == nil {
			d.fail(d.pos(n), "no anchor %.80q comes before this alias; quote a value that starts with *", name)
		}
		return d.anchors[name]
	}
	return n
}

func (d *decoder) value(n ast.Node, v reflect.Value, tag reflect.StructTag) (ok bool) {
	if n = d.resolve(n); n == nil || !d.spend(n, 1, 0) {
		return false
	}
	switch target := v.Addr().Interface().(type) {
	case *Text:
		*target = d.text(n, tag)
		return target.Value != ""
	case *Pattern:
		*target = d.pattern(n)
		return target.Regexp != nil
	case *int:
		number, err := strconv.ParseInt(n.GetToken().Value, 0, 32)
		*target = int(number)
		return err == nil || d.fail(d.pos(n), "expected a whole number")
	case *bool:
		b, ok := n.(*ast.BoolNode)
		*target = ok && b.Value
		return ok || d.fail(d.pos(n), "expected true or false")
	case *[]Pair:
		for _, e := range d.entries(n) {
			if p := (Pair{Key: e.key}); d.value(e.value, reflect.ValueOf(&p.Value).Elem(), tag) {
				*target = append(*target, p)
			}
		}
		return true
	}
	switch v.Kind() {
	case reflect.Pointer:
		object := reflect.New(v.Type().Elem())
		if ok = d.object(n, object.Elem()); ok {
			v.Set(object)
		}
		return ok
	case reflect.Slice:
		return d.list(n, v, tag)
	default:
		return d.object(n, v)
	}
}

func (d *decoder) list(n ast.Node, v reflect.Value, tag reflect.StructTag) bool {
	list, ok := n.(*ast.SequenceNode)
	switch _, required := keyOf(tag); {
	case !ok && n.Type() != ast.NullType:
		return d.fail(d.pos(n), "expected a list, such as [a, b]")
	case !ok || len(list.Values) == 0:
		return !required || d.fail(d.pos(n), "the list needs at least one item")
	}
	for _, node := range list.Values {
		if item := reflect.New(v.Type().Elem()).Elem(); d.value(node, item, tag) {
			v.Set(reflect.Append(v, item))
		}
	}
	return v.Len() > 0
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
		if !d.spend(kv.Key, 1, len(key.Value)) {
			return nil
		}
		if first, ok := seen[key.Value]; ok {
			d.fail(key.Pos, "%.80q is given twice; the first is on line %d", key.Value, first.Line)
			continue
		}
		seen[key.Value] = key.Pos
		entries = append(entries, entry{key, kv.Value})
	}
	return entries
}

func keyOf(tag reflect.StructTag) (key string, required bool) {
	return strings.CutSuffix(tag.Get("key"), ",required")
}

// object reports whether every required key has a value of use.
func (d *decoder) object(n ast.Node, v reflect.Value) bool {
	keys := make([]string, v.NumField())
	for i := range keys {
		keys[i], _ = keyOf(v.Type().Field(i).Tag)
	}
	entries, usable := d.entries(n), map[int]bool{}
	for _, e := range entries {
		i := d.field(e.key, keys, entries)
		if _, seen := usable[i]; i < 0 || seen {
			d.resolve(e.value) // its anchor may be used below
			continue
		}
		before := len(d.errs)
		usable[i] = d.value(e.value, v.Field(i), v.Type().Field(i).Tag)
		if v.Type() == reflect.TypeFor[Overlay]() {
			d.top[keys[i]] = topKey{e.key.Pos, usable[i] && len(d.errs) == before}
		}
	}
	ok := true
	for i, key := range keys {
		_, required := keyOf(v.Type().Field(i).Tag)
		if _, given := usable[i]; required && !given && (n.Type() == ast.MappingType || n.Type() == ast.NullType) {
			d.fail(d.pos(n), "the key %q is missing", key)
		}
		ok = ok && (usable[i] || !required)
	}
	return ok
}

// field returns the index of key, or -1. A misspelt key stands in for the right one, so that its value is checked too.
func (d *decoder) field(key Text, keys []string, entries []entry) int {
	if i := slices.Index(keys, key.Value); i >= 0 {
		return i
	}
	meant := Nearest(key.Value, keys)
	if meant == "" {
		d.fail(key.Pos, "unknown key %.80q; the keys here are %s", key.Value, strings.Join(keys, ", "))
		return -1
	}
	d.fail(key.Pos, "unknown key %q; did you mean %q?", key.Value, meant)
	if slices.ContainsFunc(entries, func(e entry) bool { return e.key.Value == meant }) {
		return -1
	}
	return slices.Index(keys, meant)
}

// text returns the zero Text after a mistake.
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
	switch choices := strings.Split(tag.Get("choices"), ","); {
	case !d.spend(n, 0, len(t.Value)):
	case choices[0] != "" && !slices.Contains(choices, t.Value):
		d.fail(t.Pos, "%.80q is not one of %s%s", t.Value, strings.Join(choices, ", "), Suggest(t.Value, choices))
	case strings.ContainsRune(t.Value, utf8.RuneError):
		d.fail(t.Pos, "the value is not UTF-8; save the file as UTF-8")
	case !f.pattern.MatchString(t.Value):
		d.fail(t.Pos, "%.80q is not %s", t.Value, f.what)
	default:
		return t
	}
	return Text{}
}

func (d *decoder) pattern(n ast.Node) Pattern {
	t := d.text(n, "")
	if t.Value == "" {
		return Pattern{}
	}
	re, err := regexp.Compile(t.Value)
	if err != nil {
		d.fail(t.Pos, "%.200s", strings.Replace(err.Error(), "error parsing regexp", "not a regular expression", 1))
	}
	return Pattern{re, t.Pos}
}
