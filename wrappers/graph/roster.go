package graph

import "github.com/cudagen/cudagen/wrappers/internal/core"

// A roster counts the kernels of an executable's enabled nodes, for the error of a fault to name.
type roster struct {
	counts map[*core.Label]int
	label  *core.Label // of all that are counted
}

// replace counts the kernels among one list of uses out, and those of another in.
func (r *roster) replace(out, in uses) {
	if r.counts == nil {
		r.counts = map[*core.Label]int{}
	}
	// In comes first, so that a node that keeps its kernel changes nothing.
	came := r.count(in, 1)
	went := r.count(out, -1)
	if !came && !went && r.label != nil {
		return
	}
	r.label = new(core.Label) // the launches so far keep the old one
	for kernel := range r.counts {
		r.label.Kernels = append(r.label.Kernels, kernel.Kernels...)
	}
}

// count reports whether a kernel has come or gone.
func (r *roster) count(list uses, change int) (changed bool) {
	for _, u := range list {
		kernel := u.View.Kernel
		if kernel == nil {
			continue
		}
		before := r.counts[kernel]
		r.counts[kernel] += change
		if before+change == 0 {
			delete(r.counts, kernel)
		}
		changed = changed || before == 0 || before+change == 0
	}
	return changed
}
