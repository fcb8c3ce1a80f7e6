package collective

import (
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
)

// Some disagreements never come to a comparison, as when one rank sends and its peer reduces. The ranks then wait for
// each other in the ledger. A rank goes on only when all of its group has met, so no later message can undo that.

// awaited yields the ranks that one is waiting for, each with the operation. It takes those of the step from absent.
func (l *ledger) awaited(rank int, absent []int) iter.Seq2[int, signature] {
	return func(yield func(int, signature) bool) {
		a := &l.accounts[rank]
		if len(a.groups) == 0 {
			return
		}
		for _, s := range a.groups[0] {
			if waiting := a.unpaired[s.route()]; len(waiting) > 0 && !yield(s.Rank, waiting[0]) {
				return
			}
		}
		if !a.present {
			return
		}
		for _, other := range absent {
			if !yield(other, l.compared.steps[0].ops[0]) {
				return
			}
		}
	}
}

// absent returns the ranks that have yet to come to the step.
func (l *ledger) absent() (ranks []int) {
	for rank := range l.accounts {
		if a := &l.accounts[rank]; !a.present && !a.hidden {
			ranks = append(ranks, rank)
		}
	}
	return ranks
}

// checkDeserted fails if a rank waits for one that has left.
func (l *ledger) checkDeserted(left map[int]bool) error {
	if len(left) == 0 {
		return nil
	}
	absent := slices.DeleteFunc(l.absent(), func(rank int) bool { return !left[rank] })
	for rank := range l.accounts {
		for other, s := range l.awaited(rank, absent) {
			if left[other] {
				return fmt.Errorf("rank %d has closed after %d collective operations, and rank %d waits for it in %v",
					other, l.compared.tallies[other].collectives, rank, s)
			}
		}
	}
	return nil
}

// checkCircle fails if ranks wait for each other.
func (l *ledger) checkCircle() error {
	s := search{ledger: l, absent: l.absent(), place: map[int]int{}, clear: map[int]bool{}}
	for rank := range l.accounts {
		if circle := s.from(rank); circle != nil {
			return describeCircle(circle)
		}
	}
	return nil
}

// A search follows the waits, depth first.
type search struct {
	ledger *ledger
	absent []int
	path   []wait
	place  map[int]int  // of each rank that has been on the path
	clear  map[int]bool // the ranks that lead to no circle
}

type wait struct {
	rank, other int
	in          signature
}

func (s *search) from(rank int) []wait {
	a := &s.ledger.accounts[rank]
	if len(a.groups) == 0 || s.clear[rank] {
		return nil
	}
	if place, onPath := s.place[rank]; onPath {
		return s.path[place:]
	}
	depth := len(s.path)
	s.place[rank] = depth
	for other, op := range s.ledger.awaited(rank, s.absent) {
		s.path = append(s.path[:depth], wait{rank, other, op})
		if circle := s.from(other); circle != nil {
			return circle
		}
	}
	s.clear[rank] = true
	if a.present {
		s.absent = nil // they are all clear, and every rank at the step would go through them again
	}
	return nil
}

func describeCircle(circle []wait) error {
	const maxNamed = 3
	var parts []string
	for _, w := range circle[:min(len(circle), maxNamed)] {
		parts = append(parts, fmt.Sprintf("rank %d waits for rank %d in %v", w.rank, w.other, w.in))
	}
	if more := len(circle) - len(parts); more > 0 {
		parts = append(parts, fmt.Sprintf("so on through %d more", more))
	}
	return errors.New(strings.Join(parts, ", and "))
}
