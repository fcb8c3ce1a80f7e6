package core

import (
	"context"
	"maps"
	"slices"
)

const reserveRounds = 3

// A Reserve is device memory that a package keeps for later, and gives up when an allocation fails.
type Reserve interface {
	// GiveUp reports whether it has freed any. It may wait for the work that still uses some.
	GiveUp(ctx context.Context) (freed bool, err error)
}

// AddReserve offers r until the context ends. A call of r that has begun by then may still go on.
func (c *Context) AddReserve(r Reserve) {
	mu.Lock()
	defer mu.Unlock()
	if c.reserves == nil {
		c.reserves = map[Reserve]struct{}{}
	}
	c.reserves[r] = struct{}{}
	c.atEnd = append(c.atEnd, func() error {
		mu.Lock()
		defer mu.Unlock()
		delete(c.reserves, r)
		return nil
	})
}

// drawReserves takes mu.
func drawReserves(ctx context.Context, domains []*Domain) (freed bool, err error) {
	var reserves []Reserve
	mu.Lock()
	for _, d := range domains {
		reserves = slices.AppendSeq(reserves, maps.Keys(d.reserves))
	}
	mu.Unlock()
	for _, r := range reserves {
		some, err := r.GiveUp(ctx)
		if err != nil {
			return freed, err
		}
		freed = freed || some
	}
	return freed, nil
}

// Frees says, between Start and End, that the work frees pool memory. Whoever sees it finish then tells the pool.
func (w *Work) Frees() {
	mu.Lock()
	defer mu.Unlock()
	w.Timeline.synchronize = true
}
