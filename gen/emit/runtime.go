package emit

import (
	"bytes"
	"fmt"
	"go/format"
	"hash/fnv"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"github.com/cudagen/cudagen/gen/plan"
	"github.com/cudagen/cudagen/templates"
)

const cgoPlatforms = "cgo && (linux || windows) && (amd64 || arm64)"

// runtimeJobs renders the templates that pkg needs.
func runtimeJobs(pkg *plan.Package, home string) map[string]job {
	constraints := map[string]string{"errors": "", "convert": "", "cgo": cgoPlatforms, "calls": cgoPlatforms, "nocgo": "!(" + cgoPlatforms + ")"}
	if pkg.Inject != nil {
		constraints["inject"] = ""
	} else {
		constraints["loader"], constraints["search"] = "", ""
	}
	if len(pkg.Thunks) > 0 {
		constraints["callback"], constraints["export"] = "", cgoPlatforms
	}
	if slices.ContainsFunc(pkg.Funcs, func(f *plan.Func) bool { return f.Thread != "" }) {
		constraints["thread"] = ""
	}
	set := template.Must(template.New("").Funcs(runtimeFuncs(pkg, home)).ParseFS(templates.FS, "*.tmpl"))
	jobs := map[string]job{}
	for name, constraint := range constraints {
		jobs["rt_"+name+"_gen.go"] = func() ([]byte, error) {
			var b bytes.Buffer
			b.WriteString(Marker + "\n\n")
			if constraint != "" {
				b.WriteString("//go:build " + constraint + "\n\n")
			}
			b.WriteString("package " + pkg.Name + "\n\n")
			if err := set.ExecuteTemplate(&b, name+".go.tmpl", pkg); err != nil {
				return nil, err
			}
			// These two are long, and their templates keep to gofmt's form.
			if name == "calls" || name == "nocgo" {
				return b.Bytes(), nil
			}
			return format.Source(b.Bytes())
		}
	}
	return jobs
}

func runtimeFuncs(pkg *plan.Package, home string) template.FuncMap {
	copyID := fnv.New32a()
	fmt.Fprint(copyID, home)
	callbackParams := 1
	for _, t := range pkg.Thunks {
		callbackParams = max(callbackParams, len(t.Params))
	}
	return template.FuncMap{
		"proc": procName, "strings": stringList, "thunkKey": thunkKey, "emptyArg": emptyArg,
		"cResult": cResult, "cParams": cParams, "cCall": cCall, "goParams": goParams, "goResult": goResult, "goArgs": goArgs,
		"exportName":        func() string { return fmt.Sprintf("cudagen_%s_%08x", pkg.Name, copyID.Sum32()) },
		"maxCallbackParams": func() int { return callbackParams },
		"injectedModules":   func() int { return plan.InjectedModules },
		"slotsPerModule":    func() int { return plan.SlotsPerModule },
		"slotCount":         func() int { return plan.InjectedModules * plan.SlotsPerModule },
		"okBits": func() (uint32, error) {
			n, err := strconv.ParseInt(pkg.Status.OK.Value, 10, 64)
			return uint32(n), err
		},
	}
}

func stringList(list []string) string {
	quoted := make([]string, len(list))
	for i, s := range list {
		quoted[i] = strconv.QuoteToASCII(s)
	}
	return "[]string{" + strings.Join(quoted, ", ") + "}"
}

// thunkKey gives the two C arguments by which Go finds a thunk's function.
func thunkKey(t *plan.Thunk) string {
	switch t.Key {
	case plan.KeyData:
		return fmt.Sprintf("-1, (uintptr_t)a%d", t.Data)
	case plan.KeyThread:
		return fmt.Sprintf("%d, thread_id()", t.ID)
	}
	return fmt.Sprintf("%d, 0", t.ID)
}

func emptyArg(p *plan.Param) string {
	if p.Pass == plan.PassString {
		return `""`
	}
	return "0"
}
