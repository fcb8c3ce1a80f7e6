package core

import (
	"container/list"
	"context"
	"runtime"
	"sync/atomic"
	"time"
)

// A gate lets a few goroutines in at a time.
//
// Waking a goroutine takes many times as long as a launch. So one that is running may pass those that are parked, until the
// first of them has waited for gatePatience; that one is then handed the next place. Whenever there is a place and somebody
// is parked, the first has been woken.
type gate struct {
	width, inside int
	parked        list.List // of *entrant
	spinning      int
	leaves        atomic.Uint32 // counted while somebody spins
}

const (
	gatePatience = time.Millisecond
	gateSpin     = 20 * time.Microsecond // a few launches
	maxGateSpin  = 4                     // goroutines
)

type entrant struct {
	wake            chan struct{}
	woken, starving bool
	admitted        bool
}

func (g *gate) try() bool {
	if g.inside >= g.width {
		return false
	}
	g.inside++
	return true
}

func (g *gate) enter(ctx context.Context) error {
	if g.try() {
		return nil
	}
	return g.queue(ctx)
}

func (g *gate) queue(ctx context.Context) error {
	start := time.Now()
	if g.spin(start) {
		return nil
	}
	e := &entrant{wake: make(chan struct{})}
	place := g.parked.PushBack(e)
	for {
		err := receive(ctx, e.wake)
		if e.admitted {
			return nil
		}
		if err != nil || g.try() {
			g.parked.Remove(place)
			g.admit()
			return err
		}
		*e = entrant{wake: make(chan struct{}), starving: time.Since(start) > gatePatience}
	}
}

func (g *gate) spin(start time.Time) bool {
	if g.parked.Len() > 0 || g.spinning >= min(maxGateSpin, runtime.GOMAXPROCS(0)-1) {
		return false
	}
	g.spinning++
	defer func() { g.spinning-- }()
	for late := false; !late; {
		seen := g.leaves.Load()
		mu.Unlock()
		for g.leaves.Load() == seen && !late {
			late = time.Since(start) > gateSpin
		}
		mu.Lock()
		if g.try() {
			return true
		}
	}
	return false
}

func (g *gate) leave() {
	g.inside--
	if g.parked.Len()+g.spinning > 0 {
		g.admit()
	}
}

func (g *gate) admit() {
	g.leaves.Add(1)
	for g.parked.Len() > 0 && g.inside < g.width {
		first := g.parked.Front()
		e := first.Value.(*entrant)
		if e.woken {
			return
		}
		e.woken = true
		close(e.wake)
		if !e.starving {
			return
		}
		e.admitted = g.try()
		g.parked.Remove(first)
	}
}
