package collective

import (
	"errors"
	"slices"
)

// A ledger is where the host keeps the ranks' operations. It compares them, and plays them through as NCCL would with
// no buffers: each rank is at one group, and goes on to its next when all of that has met its counterparts.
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

	compared comparison
	present  []int // the ranks that have come to the next collective operations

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
	return &ledger{accounts: make([]account, size), visible: size, compared: newComparison(size), news: map[int]bool{}}
}

// enter takes a rank's next group, or with more a part of it. It returns errProtocol, or how two ranks disagree.
func (l *ledger) enter(rank int, ops []signature, more bool) error {
	a := &l.accounts[rank]
	isAlone := len(a.partial)+len(ops) == 1 && !more
	isStray := func(s signature) bool {
		return checkRank("", s.Rank, len(l.accounts)) != nil || s.Verb == capture && !isAlone
	}
	if len(ops) == 0 || l.compared.tallies[rank].captured || slices.ContainsFunc(ops, isStray) {
		return errProtocol
	}
	a.partial = append(a.partial, ops...)
	if more {
		return nil
	}
	if err := l.compared.enter(rank, a.partial); err != nil {
		return err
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
		l.begin(next)
	}
	return nil
}

// begin looks at the group to which a rank has come.
func (l *ledger) begin(rank int) {
	a := &l.accounts[rank]
	a.unmet = 1 // so that the group outlasts this call
	for _, s := range a.groups[0] {
		switch {
		case s.Verb == capture:
			l.hide(rank)
		case s.Verb.isPaired():
			l.pair(rank, s)
		case !a.present:
			l.present = append(l.present, rank)
			a.present = true
			a.unmet++
		}
	}
	l.endStep()
	l.meet(rank)
}

// pair has a send or a receive meet its counterpart, or wait for it.
func (l *ledger) pair(rank int, s signature) {
	a, peer := &l.accounts[rank], &l.accounts[s.Rank]
	if peer.hidden || s.Rank == rank {
		return
	}
	back := s.counterpart(rank).route()
	waiting := peer.unpaired[back]
	if len(waiting) == 0 {
		if a.unpaired == nil {
			a.unpaired = map[route][]signature{}
		}
		a.unpaired[s.route()] = append(a.unpaired[s.route()], s)
		a.unmet++
		return
	}
	peer.unpaired[back] = waiting[1:]
	if len(waiting) == 1 {
		delete(peer.unpaired, back)
	}
	l.meet(s.Rank)
}

// endStep does so once all have come to it.
func (l *ledger) endStep() {
	if len(l.present) == 0 || len(l.present) < l.visible {
		return
	}
	for _, rank := range l.present {
		l.accounts[rank].present = false
		l.meet(rank)
	}
	l.compared.pass()
	l.present = l.present[:0]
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
