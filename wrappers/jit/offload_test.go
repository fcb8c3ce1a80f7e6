package jit

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
)

func TestAbandonedWorkKeepsItsPlace(t *testing.T) {
	for name, c := range map[string]struct {
		run    func(context.Context, func() (int, error)) (int, error)
		gate   gate
		places int
	}{"compiles": {offload[int], compiles, 4}, "chores": {chore[int], chores, 2}} {
		t.Run(name, func(t *testing.T) {
			release := make(chan struct{})
			for range c.places {
				ctx, cancel := context.WithCancel(t.Context())
				_, err := c.run(ctx, func() (int, error) {
					cancel()
					<-release
					return 0, nil
				})
				same(t, errors.Is(err, context.Canceled), true)
			}
			same(t, []int{len(c.gate), cap(c.gate)}, []int{c.places, c.places})

			var started atomic.Int32
			var callers sync.WaitGroup
			ctx, cancel := context.WithCancel(t.Context())
			for range 1000 {
				callers.Go(func() {
					_, err := c.run(ctx, func() (int, error) { return int(started.Add(1)), nil })
					same(t, errors.Is(err, context.Canceled), true)
				})
			}
			cancel()
			callers.Wait()
			close(release)
			n, err := c.run(t.Context(), func() (int, error) { return int(started.Add(1)), nil })
			check(t, err)
			same(t, n, 1)
		})
	}
}
