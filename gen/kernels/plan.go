package kernels

import (
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
)

// plan decides the Go package, which must be the same for every architecture.
func (b *build) plan(includeDirs []string) (*api, error) {
	var first *api
	for i, arch := range b.archs {
		u, err := b.joined(i)
		if err != nil {
			return nil, err
		}
		a, err := newAPI(u, b.constants)
		if err != nil {
			return nil, err
		}
		if i == 0 {
			first = a
			b.noteTemplates(u)
		} else if name := firstDifference(first, a); name != "" {
			return nil, fmt.Errorf("%s: %s is not the same for %s and %s; test __CUDA_ARCH__ only inside functions, or choose other architectures",
				b.title(), name, b.archs[0], arch)
		}
	}
	if len(first.Kernels) == 0 {
		return nil, b.noKernels(includeDirs)
	}
	return first, nil
}

// joined returns what all sources declare for one of the architectures, with each shared thing once.
func (b *build) joined(arch int) (*unit, error) {
	var units []*unit
	all := new(unit)
	for module, g := range b.groups {
		var kernels, variables []*symbol
		for _, i := range g.members {
			u := b.units[i][arch]
			units, kernels, variables = append(units, u), append(kernels, u.kernels...), append(variables, u.variables...)
		}
		kernels, clashes := distinct(kernels)
		if len(clashes) > 0 {
			return nil, fmt.Errorf("%s are linked, and two have a kernel %s of their own; rename one, or put it in an anonymous namespace",
				b.files(g), signature(clashes[0].link))
		}
		variables, clashes = distinct(variables)
		for _, v := range clashes {
			b.notice("%s:%d: the variable %s is left out, since two linked files each have one of that name", v.file, v.line, sourceName(v.link))
		}
		variables = slices.DeleteFunc(variables, func(v *symbol) bool { return slices.Contains(g.dropped, v.link) })
		for _, s := range slices.Concat(kernels, variables) {
			s.module = module
		}
		all.kernels, all.variables = append(all.kernels, kernels...), append(all.variables, variables...)
	}
	shareTypes(units)
	return all, nil
}

// distinct returns the symbols of one module, each once. Two that are private to their files can have one name,
// and the driver would give either; so would the linker, of two templates.
func distinct(symbols []*symbol) (kept, clashes []*symbol) {
	first, clashing := map[string]*symbol{}, map[string]bool{}
	for _, s := range symbols {
		switch other := first[s.link]; {
		case other == nil:
			first[s.link], kept = s, append(kept, s)
		case !s.exported || !other.exported || !s.isCopyOf(other):
			clashing[s.link], clashes = true, append(clashes, other)
		default:
			other.takeRequest(s)
		}
	}
	return slices.DeleteFunc(kept, func(s *symbol) bool { return clashing[s.link] }), clashes
}

func (b *build) noteTemplates(u *unit) {
	for _, s := range b.sources {
		for _, name := range unusedTemplates(s.text, u.kernels) {
			b.notice("%s: the template %s is left out, since no --instance names it", s.file, name)
		}
	}
}

func (b *build) noKernels(includeDirs []string) error {
	templates := unusedTemplates(withOwnHeaders(b.sources, includeDirs), nil)
	subject := b.sources[0].file + " has"
	if len(b.sources) > 1 {
		subject = "the files have"
	}
	if len(templates) == 0 {
		return errors.New(subject + " no kernels; a kernel is a __global__ function, or for a template an --instance such as scale<float>")
	}
	name, _, _ := strings.Cut(templates[0], "<")
	return fmt.Errorf("%s no kernels, only templates: %s; name the ones to make, with any namespace, as in --instance \"%s<...>\"",
		subject, strings.Join(templates, ", "), name)
}

// title names the sources in a comment, without their folders.
func (b *build) title() string {
	var names []string
	for _, s := range b.sources {
		names = append(names, filepath.Base(s.file))
	}
	switch last := len(names) - 1; {
	case last == 0:
		return names[0]
	case last > 3:
		return fmt.Sprintf("%s and %d other files", names[0], last)
	default:
		return strings.Join(names[:last], ", ") + " and " + names[last]
	}
}

// firstDifference names a declaration that only one of the two has in that form.
func firstDifference(a, b *api) string {
	x, y := a.declarations(), b.declarations()
	for _, pair := range [][2][]declaration{{x, y}, {y, x}} {
		forms := map[string][]declaration{}
		for _, d := range pair[1] {
			forms[d.cName()] = append(forms[d.cName()], d)
		}
		for _, d := range pair[0] {
			if !slices.ContainsFunc(forms[d.cName()], func(other declaration) bool { return reflect.DeepEqual(d, other) }) {
				return d.cName()
			}
		}
	}
	return ""
}
