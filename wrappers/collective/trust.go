package collective

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cudagen/cudagen/wrappers/cuda"
)

// A rank that aborts can make the kernels of the others end early, and the news of it can be late: a process may be
// stopped, and so may the host. So a rank trusts the end of its work only for a time in which none can have aborted.
//
//  1. A rank aborts no sooner than grace after its failure.
//  2. It says that it is well once in each round, and only if it had not failed when that round began.
//  3. The host ends a round, and so begins the next, only when all have said so.
//
// At the end of a round, then, all were well at its start. That came after this rank's word in the round before, so
// nobody aborts within grace of that word. Only the rates of the clocks must agree.
//
// A rank's word also follows the report of all that it has queued, and the host compares each group as it comes.
// So work that had finished by this rank's word in the round before has been compared with whatever it can have
// got its data from, though a rank that it did not need may be yet to come.

// grace is a variable for the tests alone.
var grace = time.Second

// vouch takes part in the rounds, which come often enough that no wait is held while all the ranks answer.
func (c *Comm) vouch() {
	var before time.Time
	for c.life.Err() == nil {
		said := time.Now()
		if !c.reportAll() {
			return
		}
		c.flush(false, message{Kind: kindWell})
		select {
		case <-c.rounds:
		case <-c.life.Done():
			return
		}
		c.guard.Vouch(before.Add(grace))
		c.guard.Clear(before)
		if !before.IsZero() { // the first round vouches for nothing
			c.pause()
		}
		before = said
	}
}

// pause is cut short when a wait on any rank needs rounds to clear it.
func (c *Comm) pause() {
	select {
	case <-c.hurry:
	case <-time.After(grace / 10):
	case <-c.life.Done():
	}
}

// tainted is why a communicator fails with another of its process: it would hand on what that has left undefined.
// The other may be another rank of the same communicator, which has only heard of a mismatch sooner.
func tainted(alarm error) error {
	if errors.Is(alarm, ErrMismatch) {
		return fmt.Errorf("its work may rest on that of a communicator that has failed (%w)", alarm)
	}
	return lost("its work may rest on that of a communicator that has failed (%s)", alarm.Error())
}

// confirm waits until the work so far is known to have been done, and fails the communicator if that takes too long.
// If no more has come, the user's waits no longer depend on the other ranks. Nobody counts the launches of a graph.
func (c *Comm) confirm() {
	ctx, cancel := context.WithTimeout(c.life, c.timeout)
	defer cancel()
	covered := c.ended.Load()
	err := c.guard.Confirm(ctx, c.object())
	switch {
	case errors.Is(err, cuda.ErrPoisoned):
		c.fail(err)
	case err != nil && ctx.Err() != nil:
		c.fail(lost("the work had not finished after the timeout of %v: %w", c.timeout, ctx.Err()))
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if err == nil && !c.captured && c.begun.Load() == covered {
		c.guard.Rest()
	}
}
