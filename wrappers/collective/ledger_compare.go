package collective

import (
	"errors"
	"fmt"
	"slices"
)

// A comparison checks each group against its counterparts as soon as both have been entered, though their ranks may not
// have come to them. NCCL has buffers, so two ranks may well have finished those while a third is late.
type comparison struct {
	steps    []step // those that not all ranks have passed, each as the first rank entered it
	passed   uint64 // how many came before
	tallies  []tally
	unpaired map[channel][]signature // the sends, or else the receives, that have no counterpart yet
}

// A step is the collective operations of one group, as a rank has them.
type step struct {
	rank int
	ops  []signature
}

// A tally is what one rank has entered.
type tally struct {
	steps, collectives uint64
	captured           bool
}

type channel struct{ from, to int }

func newComparison(size int) comparison {
	return comparison{tallies: make([]tally, size), unpaired: map[channel][]signature{}}
}

// enter takes a rank's next group, and returns how that disagrees with another rank.
func (c *comparison) enter(rank int, group []signature) error {
	var collectives []signature
	for _, s := range group {
		switch {
		case s.Verb == capture:
			c.forget(rank)
		case !s.Verb.isPaired():
			collectives = append(collectives, s)
		default:
			if err := c.pair(rank, s); err != nil {
				return err
			}
		}
	}
	if len(collectives) == 0 {
		return nil
	}
	return c.addStep(step{rank, collectives})
}

func (c *comparison) pair(rank int, s signature) error {
	if s.Rank == rank { // plan has checked what a rank sends itself
		return nil
	}
	way := channel{rank, s.Rank}
	if s.Verb == receive {
		way = channel{s.Rank, rank}
	}
	waiting := c.unpaired[way]
	switch {
	case len(waiting) == 0 || waiting[0].Verb == s.Verb:
		if !c.tallies[s.Rank].captured {
			c.unpaired[way] = append(waiting, s)
		}
	case waiting[0] != s.counterpart(rank):
		return errors.New(contrast(rank, s.String(), s.Rank, waiting[0].String()))
	case len(waiting) == 1:
		delete(c.unpaired, way)
	default:
		c.unpaired[way] = waiting[1:]
	}
	return nil
}

// forget drops what waits for a rank that will enter no more. What that has entered is still compared.
func (c *comparison) forget(rank int) {
	c.tallies[rank].captured = true
	for other := range c.tallies {
		for _, way := range []channel{{rank, other}, {other, rank}} {
			if waiting := c.unpaired[way]; len(waiting) > 0 && waiting[0].Rank == rank {
				delete(c.unpaired, way)
			}
		}
	}
}

func (c *comparison) addStep(s step) error {
	t := &c.tallies[s.rank]
	i := t.steps - c.passed
	if i == uint64(len(c.steps)) {
		c.steps = append(c.steps, s)
	}
	if !slices.Equal(s.ops, c.steps[i].ops) {
		return difference(t.collectives, s, c.steps[i])
	}
	t.steps++
	t.collectives += uint64(len(s.ops))
	return nil
}

// pass drops the oldest step, which every rank has entered or never will.
func (c *comparison) pass() {
	c.steps[0] = step{}
	c.steps = c.steps[1:]
	c.passed++
}

// difference is for steps that so many collective operations came before.
func difference(before uint64, a, b step) error {
	i := 0
	for i < min(len(a.ops), len(b.ops)) && a.ops[i] == b.ops[i] {
		i++
	}
	name := func(s step) string {
		if i == len(s.ops) {
			return "no more in that group"
		}
		return s.ops[i].String()
	}
	return fmt.Errorf("as collective operation %d, %s", before+uint64(i)+1, contrast(a.rank, name(a), b.rank, name(b)))
}

// contrast puts the lower rank first, whichever came first.
func contrast(a int, ofA string, b int, ofB string) string {
	if a > b {
		return contrast(b, ofB, a, ofA)
	}
	return fmt.Sprintf("rank %d queued %s, and rank %d queued %s", a, ofA, b, ofB)
}
