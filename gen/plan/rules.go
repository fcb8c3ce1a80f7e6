package plan

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/cudagen/cudagen/gen/model"
	"github.com/cudagen/cudagen/gen/overlay"
)

// rules matches overlay entries, and remembers which have never matched.
type rules struct {
	overlay  *overlay.Overlay
	used     map[overlay.Pos]bool
	tried    map[overlay.Pos]map[string]bool // the names that an unused entry has met, for a suggestion
	cache    map[matchKey]bool
	missing  []*overlay.Error // names that the record lacks, which the package can do without
	mistakes []*overlay.Error // entries that it cannot do without
}

type matchKey struct {
	pattern *regexp.Regexp
	name    string
}

func newRules(o *overlay.Overlay) *rules {
	return &rules{overlay: o, used: map[overlay.Pos]bool{}, tried: map[overlay.Pos]map[string]bool{}, cache: map[matchKey]bool{}}
}

// unversioned drops the "_v2" of "cuMemAlloc_v2" and of "CUDA_MEMCPY2D_v2.srcHost".
func unversioned(name string) string {
	head, rest := name, ""
	if i := strings.IndexByte(name, '.'); i >= 0 {
		head, rest = name[:i], name[i:]
	}
	if stem, ok := strings.CutSuffix(strings.TrimRight(head, "0123456789"), "_v"); ok && !strings.HasSuffix(head, "_v") {
		return stem + rest
	}
	return name
}

// match reports whether p matches one of names, with or without its version suffix.
func (r *rules) match(p overlay.Pattern, names ...string) bool {
	for _, name := range names {
		key := matchKey{p.Regexp, name}
		ok, known := r.cache[key]
		if !known {
			name = model.Untagged(name)
			plain := unversioned(name)
			ok = p.MatchString(name) || plain != name && p.MatchString(plain)
			r.cache[key] = ok
			r.try(p.Pos, plain)
		}
		if ok {
			r.used[p.Pos] = true
			return true
		}
	}
	return false
}

func (r *rules) try(pos overlay.Pos, name string) {
	if r.used[pos] {
		return
	}
	if r.tried[pos] == nil {
		r.tried[pos] = map[string]bool{}
	}
	r.tried[pos][name] = true
}

func (r *rules) matchAny(patterns []overlay.Pattern, names ...string) bool {
	found := false
	for _, p := range patterns {
		found = r.match(p, names...) || found
	}
	return found
}

// rename returns the Go name that the overlay gives, if any.
func (r *rules) rename(name string) (overlay.Text, bool) {
	name = model.Untagged(name)
	for _, p := range r.overlay.Names.Rename {
		if p.Key.Value == name || strings.Contains(name, ".") && p.Key.Value == unversioned(name) {
			r.used[p.Key.Pos] = true
			return p.Value, true
		}
		r.try(p.Key.Pos, name)
	}
	return overlay.Text{}, false
}

// pointer returns how the overlay wants a pointer parameter or field passed, or "".
func (r *rules) pointer(names ...string) (rule overlay.Text) {
	for _, p := range r.overlay.Pointers {
		if r.match(p.Match, names...) {
			rule = p.As
		}
	}
	return rule
}

// lookup finds the declaration that an overlay names. If there is none it notes why in list.
func lookup[T any](list *[]*overlay.Error, index map[string]*T, name overlay.Text, what string) *T {
	found := index[name.Value]
	if found == nil && name.Value != "" {
		*list = append(*list, name.Pos.Errorf("%q matches no %s%s", name.Value, what, overlay.Suggest(name.Value, slices.Sorted(maps.Keys(index)))))
	}
	return found
}

func (r *rules) mistake(pos overlay.Pos, format string, args ...any) {
	r.mistakes = append(r.mistakes, pos.Errorf(format, args...))
}

// stale lists the entries that matched nothing.
func (r *rules) stale() []*overlay.Error {
	o, stale := r.overlay, r.missing
	check := func(pos overlay.Pos, text, what string) {
		if !r.used[pos] {
			word := strings.NewReplacer("^", "", "$", "", `\`, "", "(?i)", "").Replace(text)
			stale = append(stale, pos.Errorf("%q matches no %s%s", text, what, overlay.Suggest(word, slices.Sorted(maps.Keys(r.tried[pos])))))
		}
	}
	patterns := func(what string, list ...overlay.Pattern) {
		for _, p := range list {
			check(p.Pos, p.String(), what)
		}
	}
	patterns("function", o.Only...)
	patterns("function or constant", o.Skip...)
	patterns("declaration", o.Versioned...)
	if o.Context != nil {
		patterns("function", o.Context.Except...)
	}
	for _, e := range o.Enums {
		patterns("enum", e.Match)
	}
	for _, e := range o.Pointers {
		patterns("pointer parameter or field", e.Match)
	}
	for _, e := range o.Callbacks {
		patterns("callback", e.Match)
	}
	for _, e := range o.Functions {
		patterns("function", e.Match)
	}
	for _, e := range o.Names.Rename {
		check(e.Key.Pos, e.Key.Value, "declaration or field")
	}
	return stale
}

// staleFiles returns the overlay's files from which no declaration has come.
func (b *builder) staleFiles() (stale []*overlay.Error) {
	headers := slices.Sorted(maps.Keys(b.newest))
	for _, pattern := range b.overlay.Files {
		if !slices.ContainsFunc(headers, func(h string) bool { ok, _ := path.Match(pattern.Value, path.Base(h)); return ok }) {
			stale = append(stale, pattern.Pos.Errorf("%q matches no header that declares anything%s", pattern.Value, overlay.Suggest(pattern.Value, headers)))
		}
	}
	return stale
}
