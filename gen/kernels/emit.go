package kernels

import (
	"bytes"
	"embed"
	"encoding/base64"
	"fmt"
	"go/ast"
	"go/format"
	"go/parser"
	"go/token"
	"slices"
	"strconv"
	"strings"
	"text/template"

	bindings "github.com/cudagen/cudagen/gen/emit"
	"github.com/cudagen/cudagen/wrappers/jit"
	"github.com/cudagen/cudagen/wrappers/kernel"
)

//go:embed templates
var templateFiles embed.FS

var templates = template.Must(template.New("").Funcs(template.FuncMap{"comment": comment}).ParseFS(templateFiles, "templates/*"))

// comment keeps the user's text on one line.
func comment(text string) string {
	if quoted := strconv.Quote(text); quoted[1:len(quoted)-1] != text {
		return quoted
	}
	return text
}

// A page is what the templates are given.
type page struct {
	*api
	Marker, Package, File string
	Compiler              jit.Compiler
	Targets               string
	Fatbin                []string        // in lines of base64
	Imports               map[string]bool // by the package's name
}

func emit(pkg, file string, a *api, fatbin kernel.Image) (code, image []byte, err error) {
	p := page{api: a, Marker: bindings.Marker, Package: pkg, File: file}
	if p.Compiler, err = jit.Info(); err != nil {
		return nil, nil, err
	}
	if p.Targets, err = targets(fatbin); err != nil {
		return nil, nil, err
	}
	for line := range slices.Chunk(fatbin.Code, 90) {
		p.Fatbin = append(p.Fatbin, base64.StdEncoding.EncodeToString(line))
	}
	if image, err = p.render("fatbin.go.tmpl"); err != nil {
		return nil, nil, err
	}
	// The first rendering shows which packages the second must import.
	if code, err = p.render("kernels.go.tmpl"); err == nil {
		p.Imports, err = qualifiers(code)
	}
	if err == nil {
		code, err = p.render("kernels.go.tmpl")
	}
	return code, image, err
}

func (p page) render(name string) ([]byte, error) {
	var b bytes.Buffer
	if err := templates.ExecuteTemplate(&b, name, p); err != nil {
		return nil, err
	}
	text, err := format.Source(b.Bytes())
	if err != nil {
		return nil, fmt.Errorf("the code generated for %s is not Go: %w", p.File, err)
	}
	return text, nil
}

// qualifiers returns the names that stand before a dot.
func qualifiers(code []byte) (map[string]bool, error) {
	file, err := parser.ParseFile(token.NewFileSet(), "", code, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	names := map[string]bool{}
	for n := range ast.Preorder(file) {
		if selector, ok := n.(*ast.SelectorExpr); ok {
			if id, ok := selector.X.(*ast.Ident); ok {
				names[id.Name] = true
			}
		}
	}
	return names, nil
}

func targets(fatbin kernel.Image) (string, error) {
	parts, err := fatbin.Parts()
	var list []string
	for _, part := range parts {
		if part.Format == kernel.PTX {
			list = append(list, "PTX for "+string(part.Arch)+" and later")
		} else {
			list = append(list, string(part.Arch))
		}
	}
	return strings.Join(list, ", "), err
}
