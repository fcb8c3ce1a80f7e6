package jit

import "context"

// All that blocks a thread, in C or on a file, passes one of two gates, so goroutines queue in Go. A place at a gate
// is taken before the work starts, and given back when the work and its thread have ended, whether or not the caller
// has stayed. The caller itself only ever waits in a select with its context. Work never passes a gate from inside one.
type gate chan struct{}

var (
	// compiles is for compiles and links. Each takes a thread, and up to gigabytes of memory.
	compiles = make(gate, 4)
	// chores is for what is short: reading the cache, loading a library, packing a fatbin. No compile holds those up.
	chores = make(gate, 2)
)

// offload runs work on a thread of its own with a large stack, and waits until it ends or ctx does.
// work may outlive the call, so it must not use the caller's memory.
func offload[T any](ctx context.Context, work func() (T, error)) (T, error) {
	return pass(ctx, compiles, func() (result T, err error) {
		if failed := onNewThread(func() { result, err = work() }); failed != nil {
			return result, failed
		}
		return result, err
	})
}

// chore is offload for short work, which needs no large stack.
func chore[T any](ctx context.Context, work func() (T, error)) (T, error) {
	return pass(ctx, chores, work)
}

func pass[T any](ctx context.Context, g gate, work func() (T, error)) (none T, _ error) {
	select {
	case g <- struct{}{}:
	case <-ctx.Done():
		return none, ctx.Err()
	}
	if err := ctx.Err(); err != nil {
		<-g
		return none, err
	}
	var (
		result T
		err    error
		done   = make(chan struct{})
	)
	go func() {
		result, err = work()
		<-g
		close(done)
	}()
	select {
	case <-done:
		if err == nil || ctx.Err() == nil {
			return result, err
		}
	case <-ctx.Done():
	}
	return none, ctx.Err()
}
