package core

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/cudagen/cudagen/internal/hook"
)

// A post is the guards that a user's waits must pass. Copies, events and host memory carry results from any context to
// any other, so all the domains have the same one.
type post struct {
	guards  []*Guard
	verdict signal                // raised when a guard has changed
	lifted  atomic.Pointer[error] // the alarm of the last guard that went with one

	reminding bool // the verdict is about to be raised, for a held wait to look again
}

var processPost post

func postOfNewDomain() *post {
	if hook.ContextsAsProcesses.Load() {
		return new(post)
	}
	return &processPost
}

// trusts is that of all the guards, and of their claims. It may let go of mu before it judges, but not for the zero time.
func (p *post) trusts(ended time.Time) (bool, error) {
	p.inspect(ended)
	all := true
	for _, g := range p.guards {
		trusted, err := g.trusts(ended)
		if err != nil {
			return false, err
		}
		held := g.holds(ended)
		all = all && trusted && !held
	}
	return all, nil
}

func (p *post) awaitTrust(ctx context.Context, trusts func(ended time.Time) (bool, error)) error {
	ended := time.Now()
	for {
		if trusted, err := trusts(ended); trusted || err != nil {
			return err
		}
		if err := p.verdict.wait(ctx); err != nil {
			return err
		}
	}
}

// confirm takes the result of a user's wait, and lets a success stand only when the guards do.
func (p *post) confirm(ctx context.Context, err error) error {
	if err != nil || len(p.guards) == 0 {
		return err
	}
	return p.awaitTrust(ctx, p.trusts)
}

// A sighting is when a point was first seen reached. By the present time, a slow guard would never vouch for it.
type sighting struct {
	point Point
	when  time.Time
}

// note takes the zero Point for work that it cannot know again.
func (s *sighting) note(reached Point) {
	if reached.timeline == nil || reached != s.point {
		*s = sighting{reached, time.Now()}
	}
}

// confirmLook is confirm for a look, to which work in doubt has not finished.
func (p *post) confirmLook(seen sighting, done bool, err error) (bool, error) {
	if err != nil {
		return false, err
	}
	trusted, err := p.trusts(seen.when)
	return done && trusted, err
}

// A Vigil notices the alarms that go with their guards after its start.
type Vigil struct {
	post   *post
	lifted *error
}

// Vigil starts one, ahead of a wait. It needs no lock.
func (p *post) Vigil() Vigil { return Vigil{p, p.lifted.Load()} }

// Missed returns the last such alarm, or nil. It needs no lock.
func (v Vigil) Missed() error {
	if last := v.post.lifted.Load(); last != v.lifted {
		return *last
	}
	return nil
}

// Pass ends a wait whose work has finished: it returns once the guards trust that, or with an alarm.
func (v Vigil) Pass(ctx context.Context) error {
	mu.Lock()
	defer mu.Unlock()
	return v.confirm(ctx, nil)
}

// confirm is that of the post, for a wait that may have outlasted an alarm.
func (v Vigil) confirm(ctx context.Context, err error) error {
	if err = v.post.confirm(ctx, err); err != nil {
		return err
	}
	return v.Missed()
}
