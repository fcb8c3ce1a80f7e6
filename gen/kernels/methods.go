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
				return fmt.Errorf("instance %s: Module has another method called %s; if several files have the instance, choose one, as in %[2]s=%s:EXPRESSION",
					m.CName, m.chosen, m.source)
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
			m.Name = filePrefix(m.source, methods) + m.Name
			a.notice("%s: its %s is called %s, because another file has one too", m.source, m.CName, m.Name)
		}
	}
}

// filePrefix is a file's name in Go, with its folder's if another file is called the same.
func filePrefix(file string, methods []*method) string {
	name := filepath.Base(file)
	if slices.ContainsFunc(methods, func(m *method) bool { return m.source != file && filepath.Base(m.source) == name }) {
		name = filepath.Base(filepath.Dir(file)) + " " + name
	}
	return exported(strings.TrimSuffix(name, filepath.Ext(file)))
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
