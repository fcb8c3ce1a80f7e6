package collective

import (
	"errors"
	"fmt"
	"slices"
)

// A ledger is where the host compares the ranks' operations. It plays them through as NCCL would with no buffers:
// each rank is at one group, and goes on to its next when all of that has met its counterparts.
//
//  1. Only the groups at which the ranks are can meet. A send meets the peer's next receive from that rank. The
//     collective operations of a group meet those of every other rank's as a whole, since NCCL plans them together.
//  2. So a group is agreed to only after every earlier one of the ranks in it, from which its data may have come.
//  3. A rank that has come to its capture is hidden. It counts as agreeing with all, and the others are still compared.
//
// After an error it is of no further use.
type ledger struct {
	accounts []account
	visible  int // ranks that are not hidden

	step        []signature // the next collective operations, as the first of present has them
	present     []int       // the ranks that have come to those
	collectives uint64      // how many came before

	due  []int        // ranks that have come to a group which has not been looked at
	news map[int]bool // ranks that have yet to hear how far they are agreed to
}

type account struct {
	groups  [][]signature // the first is where the rank is
	partial []signature   // the start of the next
	agreed  uint64        // groups before those

	unmet    int                   // how much of the first group has yet to meet; its collective operations count once
	unpaired map[route][]signature // the sends and receives among that
	present  bool                  // the collective operations are among that
	hidden   bool
}

// A route is one direction between a rank and a peer.
type route struct {
	verb verb
	peer int
}

func (s signature) route() route { return route{s.Verb, s.Rank} }

var errProtocol = errors.New("no rank may send that")

func newLedger(size int) *ledger {
	return &ledger{accounts: make([]account, size), visible: size, news: map[int]bool{}}
}

// enter takes a rank's next group, or with more a part of it. It returns errProtocol, or how two ranks disagree.
func (l *ledger) enter(rank int, ops []signature, more bool) error {
	a := &l.accounts[rank]
	isStray := func(s signature) bool { return checkRank("", s.Rank, len(l.accounts)) != nil }
	if len(ops) == 0 || a.hidden || slices.ContainsFunc(ops, isStray) {
		return errProtocol
	}
	a.partial = append(a.partial, ops...)
	if more {
		return nil
	}
	a.groups = append(a.groups, a.partial)
	a.partial = nil
	if len(a.groups) == 1 {
		l.due = append(l.due, rank)
	}
	for len(l.due) > 0 {
		last := len(l.due) - 1
		next := l.due[last]
		l.due = l.due[:last]
		if err := l.begin(next); err != nil {
			return err
		}
	}
	return nil
}

// begin looks at the group to which a rank has come.
func (l *ledger) begin(rank int) error {
	a := &l.accounts[rank]
	a.unmet = 1 // so that the group outlasts this call
	var collectives []signature
	for _, s := range a.groups[0] {
		switch {
		case s.Verb == capture:
			l.hide(rank)
		case !s.Verb.isPaired():
			collectives = append(collectives, s)
		default:
			if err := l.pair(rank, s); err != nil {
				return err
			}
		}
	}
	if err := l.attend(rank, collectives); err != nil {
		return err
	}
	l.endStep()
	l.meet(rank)
	return nil
}

// pair has a send or a receive meet its counterpart, or wait for it.
func (l *ledger) pair(rank int, s signature) error {
	a, peer := &l.accounts[rank], &l.accounts[s.Rank]
	if peer.hidden || s.Rank == rank { // plan has checked what a rank sends itself
		return nil
	}
	want := s.counterpart(rank)
	waiting := peer.unpaired[want.route()]
	if len(waiting) == 0 {
		if a.unpaired == nil {
			a.unpaired = map[route][]signature{}
		}
		a.unpaired[s.route()] = append(a.unpaired[s.route()], s)
		a.unmet++
		return nil
	}
	if waiting[0] != want {
		return errors.New(contrast(rank, s.String(), s.Rank, waiting[0].String()))
	}
	peer.unpaired[want.route()] = waiting[1:]
	if len(waiting) == 1 {
		delete(peer.unpaired, want.route())
	}
	l.meet(s.Rank)
	return nil
}

// attend compares a group's collective operations, if it has any, with those of the first rank that came to them.
func (l *ledger) attend(rank int, ops []signature) error {
	if len(ops) == 0 {
		return nil
	}
	if len(l.present) == 0 {
		l.step = ops
	}
	if !slices.Equal(ops, l.step) {
		return difference(l.collectives, step{rank, ops}, step{l.present[0], l.step})
	}
	l.present = append(l.present, rank)
	l.accounts[rank].present = true
	l.accounts[rank].unmet++
	return nil
}

// A step is the collective operations of one group, as a rank has them.
type step struct {
	rank int
	ops  []signature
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

// endStep does so once all have come to it.
func (l *ledger) endStep() {
	if len(l.present) < l.visible {
		return
	}
	for _, rank := range l.present {
		l.accounts[rank].present = false
		l.meet(rank)
	}
	l.collectives += uint64(len(l.step))
	l.step, l.present = nil, l.present[:0]
}

// hide lets go of the sends and receives that wait for a rank.
func (l *ledger) hide(rank int) {
	l.accounts[rank].hidden = true
	l.visible--
	for other := range l.accounts {
		unpaired := l.accounts[other].unpaired
		for _, r := range []route{{send, rank}, {receive, rank}} {
			for range unpaired[r] {
				l.meet(other)
			}
			delete(unpaired, r)
		}
	}
}

// meet counts one part of a rank's group as met, and after the last moves the rank on.
func (l *ledger) meet(rank int) {
	a := &l.accounts[rank]
	a.unmet--
	if a.unmet > 0 {
		return
	}
	a.groups[0] = nil
	a.groups = a.groups[1:]
	a.agreed++
	l.news[rank] = true
	if len(a.groups) > 0 {
		l.due = append(l.due, rank)
	}
}
