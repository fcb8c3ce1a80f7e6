package kernels

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// nameMethods settles the names of Module's methods. The user's come first.
func (a *api) nameMethods() error {
	var methods []*method
	overloads := map[string][]*goKernel{}
	for _, k := range a.Kernels {
		methods = append(methods, &k.method)
		overloads[sourceName(k.Link)] = append(overloads[sourceName(k.Link)], k)
	}
	for _, v := range a.Variables {
		methods = append(methods, &v.method)
	}
	for _, set := range overloads {
		nameOverloads(set)
	}
	a.nameByFile(methods)
	taken := newScope("Close", "Kernels")
	for _, m := range methods {
		if m.chosen != "" {
			if m.Name = taken.claim(m.chosen); m.Name != m.chosen {
				return fmt.Errorf("instance %s: Module has another method called %s", m.CName, m.chosen)
			}
		}
	}
	for _, m := range methods {
		if want := m.Name; m.chosen == "" {
			if m.Name = taken.claim(want); m.Name != want {
				a.notice("%s is called %s, because %s is taken", m.CName, m.Name, want)
			}
		}
	}
	return nil
}

// nameByFile puts the file's name before each of those that several files have, so that none passes for the only one.
func (a *api) nameByFile(methods []*method) {
	firstFile, shared := map[string]string{}, map[string]bool{}
	for _, m := range methods {
		if m.chosen != "" {
			continue
		}
		if file, seen := firstFile[m.Name]; !seen {
			firstFile[m.Name] = m.source
		} else if file != m.source {
			shared[m.Name] = true
		}
	}
	for _, m := range methods {
		if m.chosen == "" && shared[m.Name] {
			base := filepath.Base(m.source)
			m.Name = exported(strings.TrimSuffix(base, filepath.Ext(base))) + m.Name
			a.notice("%s: its %s is called %s, because another file has one too", m.source, m.CName, m.Name)
		}
	}
}

// nameOverloads appends the parameters' types, from the first that differs and for as long as two names are the same.
func nameOverloads(set []*goKernel) {
	longest := 0
	for _, k := range set {
		longest = max(longest, len(k.Params))
	}
	for i := range longest {
		words, groups := map[*goKernel]string{}, map[string][]*goKernel{}
		for _, k := range set {
			if groups[k.Name] = append(groups[k.Name], k); i < len(k.Params) {
				words[k] = exported(typeNoise.Replace(k.Params[i].Type))
			}
		}
		for _, group := range groups {
			if slices.ContainsFunc(group, func(k *goKernel) bool { return words[k] != words[group[0]] }) {
				for _, k := range group {
					k.Name += words[k]
				}
			}
		}
	}
}

var typeNoise = strings.NewReplacer("*mem.Buffer", "", "*mem.", "", "mem.", "")
