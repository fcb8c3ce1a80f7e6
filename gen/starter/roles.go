package starter

import (
	"regexp"
	"slices"

	"github.com/cudagen/cudagen/gen/model"
	"github.com/cudagen/cudagen/gen/plan"
)

var (
	successName = regexp.MustCompile(`(?i)(success|(^|_)ok|no_?error)$|[a-z]O[Kk]$`)
	statusName  = regexp.MustCompile(`(?i)status|result|return|err`)
	// The likelier words come first.
	releaseNames = []*regexp.Regexp{
		regexp.MustCompile(`(?i)destroy`), regexp.MustCompile(`(?i)free|delete|unload`), regexp.MustCompile(`(?i)close|release`),
	}
)

// findStatus returns the commonest result type that has a constant for success, and that constant.
func findStatus(pkg *plan.Package) (status, ok string) {
	counts, defs := map[string]int{}, map[string]*plan.Def{}
	for _, f := range pkg.Funcs {
		if f.Result == nil || f.Result.Type.Def == nil {
			continue
		}
		d := f.Result.Type.Def
		if number := f.Result.Type.Number(); (d.Kind == plan.DefEnum || d.Kind == plan.DefNumber) && (number == "int32" || number == "uint32") {
			counts[d.CName], defs[d.CName] = counts[d.CName]+1, d
		}
	}
	for len(counts) > 0 {
		status = commonest(counts)
		if ok = successOf(pkg, defs[status]); ok != "" && model.IsIdentifier(status) {
			return status, ok
		}
		delete(counts, status)
	}
	return "", ""
}

func successOf(pkg *plan.Package, d *plan.Def) string {
	isStatus, zero := statusName.MatchString(d.CName), ""
	for _, c := range d.Values {
		if successName.MatchString(c.CName) {
			return c.CName
		} else if c.Value == "0" && isStatus && zero == "" {
			zero = c.CName
		}
	}
	for _, c := range pkg.Consts { // the macros of an integer type
		if d.Kind == plan.DefNumber && c.Value == "0" && successName.MatchString(c.CName) && (c.Type == nil && isStatus || c.Type != nil && c.Type.Def == d) {
			return c.CName
		}
	}
	return zero
}

// findHandles returns the handles for which a function that takes nothing else is named like a release.
func findHandles(pkg *plan.Package) (handles []handle) {
	for _, d := range pkg.Defs {
		if d.Kind != plan.DefHandle || !model.IsIdentifier(d.CName) {
			continue
		}
		for _, pattern := range releaseNames {
			i := slices.IndexFunc(pkg.Funcs, func(f *plan.Func) bool {
				if len(f.Params) != 1 || !pattern.MatchString(f.CName) {
					return false
				}
				t := f.Params[0].Type
				return t.Def == d || t.Elem != nil && t.Elem.Def == d
			})
			if i >= 0 {
				handles = append(handles, handle{d.CName, pkg.Funcs[i].CName})
				break
			}
		}
	}
	return handles
}
