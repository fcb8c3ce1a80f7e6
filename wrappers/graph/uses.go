package graph

import (
	"errors"
	"slices"

	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/core"
)

// uses are references on the things that some nodes need, with the way in which they use them.
type uses []core.Use

// share returns further references on the same things.
func (list uses) share() uses {
	for _, u := range list {
		u.View.Ref.Retain()
	}
	return slices.Clone(list)
}

// drop may free what is closed, and so wait for its work: call it with no lock held.
func (list uses) drop() error {
	var errs []error
	for _, u := range list {
		errs = append(errs, u.View.Ref.Drop())
	}
	return errors.Join(errs...)
}

// A tally counts how many nodes have each use, so that changing one node does not cost a visit to every other.
type tally struct {
	counts map[useKey]countedUse
	merged uses // each once, with no references; nil after a change
}

type useKey struct {
	whole *core.View
	span  core.Span
	mode  core.Mode
}

type countedUse struct {
	core.Use
	count int
}

// add counts a node's uses in, or with a change of -1 out.
func (t *tally) add(list uses, change int) {
	if t.counts == nil {
		t.counts = map[useKey]countedUse{}
	}
	for _, u := range list {
		key := useKey{u.View.Whole, u.View.Span, u.Mode}
		before := t.counts[key].count
		t.counts[key] = countedUse{u, before + change}
		if before+change == 0 {
			delete(t.counts, key)
		}
		if before == 0 || before+change == 0 {
			t.merged = nil
		}
	}
}

func (t *tally) merge() uses {
	list := make(uses, 0, len(t.counts))
	for _, u := range t.counts {
		list = append(list, u.Use)
	}
	return core.Merge(list)
}

func coreOf(c *cuda.Context) *core.Context { return core.Reveal(c).Core }

func invalid(format string, args ...any) error {
	return cuda.Refusal(cuda.ErrInvalidValue, format, args...)
}
