package kernels

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

// maxWorkers bounds memory too: one compile can take a gigabyte.
const maxWorkers = 8

// inParallel returns the result of work for each item, or the error of the first item that fails. Items start in
// order, none starts after a failure, and those that have started finish, so the error is the same in every run.
func inParallel[T, R any](ctx context.Context, items []T, work func(context.Context, T) (R, error)) ([]R, error) {
	var (
		results = make([]R, len(items))
		errs    = make([]error, len(items))
		next    atomic.Int64
		failed  atomic.Bool
		workers sync.WaitGroup
	)
	for range min(maxWorkers, runtime.GOMAXPROCS(0)) {
		workers.Go(func() {
			for !failed.Load() {
				i := int(next.Add(1)) - 1
				if i >= len(items) {
					return
				}
				if results[i], errs[i] = work(ctx, items[i]); errs[i] != nil {
					failed.Store(true)
				}
			}
		})
	}
	workers.Wait()
	for _, err := range errs {
		if err != nil {
			return nil, err
		}
	}
	return results, nil
}
