package collective

import (
	"errors"
	"slices"
)

// checkAhead compares the groups to which their ranks have not come yet. NCCL has buffers, so two ranks may well have
// finished those while a third is late.
func (l *ledger) checkAhead() error {
	if err := l.checkStepsAhead(); err != nil {
		return err
	}
	waiting := make([]map[route][]signature, len(l.accounts))
	for rank := range l.accounts {
		waiting[rank] = l.accounts[rank].pairsAhead()
	}
	for rank, routes := range waiting {
		for r, ops := range routes {
			if r.verb != send || r.peer == rank {
				continue
			}
			receives := waiting[r.peer][route{receive, rank}]
			for i := range min(len(ops), len(receives)) {
				if ops[i].counterpart(rank) != receives[i] {
					return errors.New(contrast(rank, ops[i].String(), r.peer, receives[i].String()))
				}
			}
		}
	}
	return nil
}

func (l *ledger) checkStepsAhead() error {
	var steps []step // each as the first rank has it
	for rank := range l.accounts {
		before := l.collectives
		for i, ops := range l.accounts[rank].stepsAhead() {
			if i == len(steps) {
				steps = append(steps, step{rank, ops})
			}
			if !slices.Equal(ops, steps[i].ops) {
				return difference(before, step{rank, ops}, steps[i])
			}
			before += uint64(len(ops))
		}
	}
	return nil
}

// stepsAhead lists the collective operations of each group that has some which have not met the other ranks'.
func (a *account) stepsAhead() (steps [][]signature) {
	isOther := func(s signature) bool { return s.Verb == capture || s.Verb.isPaired() }
	for i, group := range a.groups {
		if ops := slices.DeleteFunc(slices.Clone(group), isOther); len(ops) > 0 && (i > 0 || a.present) {
			steps = append(steps, ops)
		}
	}
	return steps
}

// pairsAhead lists the sends and receives that have not met their counterparts.
func (a *account) pairsAhead() map[route][]signature {
	routes := map[route][]signature{}
	for r, ops := range a.unpaired {
		routes[r] = slices.Clone(ops)
	}
	for _, group := range a.groups[min(1, len(a.groups)):] {
		for _, s := range group {
			if s.Verb.isPaired() {
				routes[s.route()] = append(routes[s.route()], s)
			}
		}
	}
	return routes
}
