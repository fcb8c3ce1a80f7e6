//go:build cgo

package main

import (
	"errors"
	"fmt"
	"runtime"
	"runtime/pprof"
	"sync"
	"time"
)

// The count of threads never falls, so the name puts this group before all others.
func init() { register(group{name: "await", needsGPU: true, run: withScene(countThreads)}) }

func countThreads(s *scene) error {
	stream, errs := s.newLane().stream, make([]error, 10_000)
	if err := errors.Join(s.err, stream.Callback(func() { time.Sleep(500 * time.Millisecond) })); err != nil {
		return err
	}
	var wg sync.WaitGroup
	for i := range errs {
		wg.Go(func() { errs[i] = stream.Wait(s.ctx) })
	}
	wg.Wait()
	threads, limit, verdict := pprof.Lookup("threadcreate").Count(), runtime.GOMAXPROCS(0)+32, "met"
	if threads > limit {
		verdict = "MISSED"
	}
	fmt.Printf(columns, "10,000 goroutines waiting", fmt.Sprint(threads, " threads"), "", "", "", "", fmt.Sprintf("threads <= %d: %s", limit, verdict))
	return errors.Join(errs...)
}
