// Package record keeps what many toolkits declare for one library, and reads and writes it as text.
//
//	rec, err := record.Decode("spec/api/cu.txt", text)
//	rec.Add(model.Version{Major: 13, Minor: 3}, lib)
//	text = rec.Encode()
//
// docs/record.md describes the format.
package record

import (
	"slices"

	"github.com/cudagen/cudagen/gen/model"
)

// Toolkit is one toolkit's view of the library.
type Toolkit struct {
	Version model.Version
	Library *model.Library
}

// Record is a library's history. The zero Record is empty.
type Record struct {
	// Toolkits are in the order of their recording, which is the order in which Go names are given.
	Toolkits []Toolkit
}

// Add records a toolkit. One that is recorded already keeps its place, and the declarations that lib lacks:
// a partial installation must not erase what a whole one declared.
func (r *Record) Add(v model.Version, lib *model.Library) {
	i := slices.IndexFunc(r.Toolkits, func(t Toolkit) bool { return t.Version == v })
	if i < 0 {
		r.Toolkits = append(r.Toolkits, Toolkit{v, lib})
		return
	}
	fresh := map[string]bool{}
	for _, d := range lib.Decls {
		fresh[d.Name] = true
	}
	merged := &model.Library{Decls: slices.Clone(lib.Decls)}
	for _, d := range r.Toolkits[i].Library.Decls {
		if !fresh[d.Name] {
			merged.Decls = append(merged.Decls, d)
		}
	}
	merged.Sort()
	r.Toolkits[i].Library = merged
}

// ByVersion returns the toolkits from the oldest to the newest.
func (r *Record) ByVersion() []Toolkit {
	return slices.SortedFunc(slices.Values(r.Toolkits), func(a, b Toolkit) int { return a.Version.Compare(b.Version) })
}
