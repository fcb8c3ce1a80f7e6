package core

import (
	"context"
	"runtime"
	"sync/atomic"
	"time"
)

// A goroutine in the driver takes a thread, and some driver calls hold up all the others until the GPU is idle: loading
// a module, but also creating a stream or pinning memory. So there are three ways in.
//
//   - A brief call, such as a launch or a query, stalls nobody. It passes the gate brief, and never nests.
//   - Anything else runs in a [Section], which may nest and may make brief calls.
//   - A call with a deadline is hurried: it makes brief calls on its own goroutine. That is allowed only while no
//     section is open, and a section waits for the hurried to leave. Otherwise another goroutine makes the calls.
//
// The sections beyond freeSections take a place in brief too, so at most 20 threads are in the driver. With jit's compilers
// and the threads of the runtime and the driver, that stays within GOMAXPROCS + 32.
const (
	briefWidth   = 16
	sectionWidth = 11
	freeSections = 4
)

var (
	brief    = gate{width: briefWidth}
	sections = gate{width: sectionWidth}

	openSections atomic.Int32       // sections.inside, for a spinning waiter; written under mu
	depths       = map[uint32]int{} // of the sections on each thread
	borrowed     int                // places in brief that sections have
	hurried      int
	calmed       signal // hurried has fallen to 0
)

// A Section is a stretch of driver calls, or of a user's code, on a locked thread.
type Section struct {
	thread  uint32
	lent    bool
	borrows bool
}

// Enter opens a section of the wrappers' own driver calls.
func Enter() Section { return enter(false) }

// Lend opens a section for a user's code, which may wait for anything.
func Lend() Section { return enter(true) }

// enter is called without mu. It locks the thread only once it is in, or each waiter would keep one.
func enter(lent bool) Section {
	mu.Lock()
	defer mu.Unlock()
	var s Section
	if !inSection() {
		watchLent()
		_ = sections.enter(forever)
		openSections.Add(1)
		if sections.inside > freeSections+borrowed && borrowed < sectionWidth-freeSections {
			s.borrows = true
			borrowed++
			_ = brief.enter(forever)
		}
		calmed.until(func() bool { return hurried == 0 })
	}
	runtime.LockOSThread()
	s.thread = ThreadID()
	depths[s.thread]++
	if lent && depths[s.thread] == 1 {
		s.lent = true
		valve.lent++
	}
	return s
}

// inSection is exact: no other goroutine runs on a section's thread, and no section opens while mu is held.
func inSection() bool { return len(depths) > 0 && depths[ThreadID()] > 0 }

// Leave closes the section, on the goroutine that opened it.
func (s Section) Leave() {
	mu.Lock()
	defer mu.Unlock()
	runtime.UnlockOSThread()
	depths[s.thread]--
	if depths[s.thread] > 0 {
		return
	}
	delete(depths, s.thread)
	if s.lent {
		valve.lent--
	}
	if s.borrows {
		borrowed--
		brief.leave()
	}
	valve.moved = true
	openSections.Add(-1)
	if sections.inside <= sectionWidth {
		sections.width = sectionWidth
	}
	sections.leave()
}

// The valve widens the gate when users' code has filled it and stood still for a while, as that code may be waiting for
// a goroutine that is still outside.
var valve struct {
	lent  int // sections that run a user's code
	moved bool
	armed bool
}

const valveDelay = time.Second

func watchLent() {
	if valve.armed || sections.inside < sections.width {
		return
	}
	valve.armed, valve.moved = true, false
	time.AfterFunc(valveDelay, func() {
		mu.Lock()
		defer mu.Unlock()
		valve.armed = false
		if sections.parked.Len() == 0 {
			return
		}
		if !valve.moved && valve.lent >= sections.inside {
			sections.width++
			sections.admit()
		}
		watchLent()
	})
}

// Call runs f in a section.
func Call(f func() error) error {
	defer Enter().Leave()
	return f()
}

// Brief runs driver calls that stall nobody. f must not call this package.
func Brief(f func() error) error {
	mu.Lock()
	defer mu.Unlock()
	return briefly(func() error { return unlocked(f) })
}

func briefly(f func() error) error {
	_ = brief.enter(forever)
	defer brief.leave()
	return f()
}

// hurry reports whether the caller may enter the driver and still keep a deadline. If so, calm must follow.
func hurry() bool {
	if sections.inside > 0 || !brief.try() {
		return false
	}
	hurried++
	return true
}

func calm() {
	brief.leave()
	hurried--
	if hurried == 0 {
		calmed.raise()
	}
}

// Await returns the result of f, or ctx's error if that ends first. f then goes on, and undo, unless it is nil, gets what
// f has made. f must itself keep alive what it uses.
func Await[T any](ctx context.Context, f func() (T, error), undo func(T)) (T, error) {
	if ctx.Done() == nil {
		return f()
	}
	type result struct {
		value T
		err   error
	}
	taken := make(chan result)
	go func() {
		value, err := f()
		select {
		case taken <- result{value, err}:
		case <-ctx.Done():
			if err == nil && undo != nil {
				undo(value)
			}
		}
	}()
	select {
	case r := <-taken:
		return r.value, r.err
	case <-ctx.Done():
		var none T
		return none, ctx.Err()
	}
}

// Ask is [Brief] with a deadline, for a question to the driver.
func Ask[T any](ctx context.Context, f func() (T, error)) (T, error) {
	mu.Lock()
	now := hurry()
	mu.Unlock()
	if !now {
		return askLater(ctx, f)
	}
	value, err := f()
	mu.Lock()
	defer mu.Unlock()
	calm()
	return value, err
}

func askLater[T any](ctx context.Context, f func() (T, error)) (T, error) {
	return Await(ctx, func() (value T, err error) {
		err = Brief(func() error {
			value, err = f()
			return err
		})
		return value, err
	}, nil)
}
