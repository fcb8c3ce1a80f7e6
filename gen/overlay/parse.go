package overlay

import (
	"bytes"
	"cmp"
	"errors"
	"go/token"
	"reflect"
	"slices"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
)

// MaxSize is the largest overlay that is read, in bytes.
const MaxSize = 1 << 20

const formatVersion = 1

// Parse reads an overlay. name is the file that errors refer to. The error joins one *Error for each mistake.
func Parse(name string, text []byte) (*Overlay, error) {
	start := Pos{name, 1, 1}
	if len(text) > MaxSize {
		return nil, start.Errorf("the overlay is larger than the limit of %d KiB", MaxSize>>10)
	}
	text = bytes.ReplaceAll(bytes.TrimPrefix(text, []byte("\xef\xbb\xbf")), []byte("\r\n"), []byte("\n"))
	file, err := parser.ParseBytes(text, 0, parser.AllowDuplicateMapKey())
	if err != nil {
		var syntax yaml.Error
		if errors.As(err, &syntax) && syntax.GetToken() != nil {
			p := syntax.GetToken().Position
			return nil, Pos{name, p.Line, p.Column}.Errorf("%s", syntax.GetMessage())
		}
		return nil, start.Errorf("%v", err)
	}
	docs := slices.DeleteFunc(file.Docs, func(d *ast.DocumentNode) bool { return d.Body == nil })
	if len(docs) != 1 {
		return nil, start.Errorf("an overlay is one YAML document, and this file has %d", len(docs))
	}
	var o Overlay
	d := decoder{file: name, anchors: map[string]ast.Node{}}
	d.value(docs[0].Body, reflect.ValueOf(&o).Elem(), "")
	d.check(&o, start)
	if len(d.errs) > 0 {
		return nil, Join(d.errs)
	}
	return &o, nil
}

// Join returns the mistakes as one error, in the order of the file, or nil.
func Join(mistakes []*Error) error {
	slices.SortStableFunc(mistakes, func(a, b *Error) int {
		return cmp.Or(cmp.Compare(a.Pos.Line, b.Pos.Line), cmp.Compare(a.Pos.Column, b.Pos.Column))
	})
	var errs []error
	for _, e := range slices.CompactFunc(mistakes, func(a, b *Error) bool { return *a == *b }) {
		errs = append(errs, e)
	}
	return errors.Join(errs...)
}

// check applies the rules that span keys.
func (d *decoder) check(o *Overlay, start Pos) {
	if o.Version != formatVersion && d.version != (Pos{}) {
		d.errs = []*Error{d.version.Errorf("the overlay has format %d, but this cudagen reads format %d", o.Version, formatVersion)}
		return
	}
	if name := o.Package.Value; token.IsKeyword(name) || name == "main" {
		d.fail(o.Package.Pos, "%q cannot be the name of an importable package", name)
	}
	switch {
	case len(d.errs) > 0: // a misspelt key would be reported again as a missing one
	case (o.Library == nil) == (o.Injection == nil):
		d.fail(start, `an overlay needs either "library" or "injection"`)
	case o.Library != nil && len(o.Library.Linux)+len(o.Library.Windows) == 0:
		d.fail(start, `"library" needs a file name under "linux" or "windows"`)
	}
}
