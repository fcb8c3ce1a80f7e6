package jit_test

import (
	"context"
	"errors"
	"runtime"
	"runtime/pprof"
	"sync"
	"testing"
	"time"

	. "github.com/cudagen/cudagen/internal/testing/gputest"
	"github.com/cudagen/cudagen/internal/testing/testenv"
	"github.com/cudagen/cudagen/wrappers/jit"
	"github.com/cudagen/cudagen/wrappers/kernel"
)

func TestManyCallersMakeFewThreads(t *testing.T) {
	testenv.Slow(t)
	compiler(t)
	if !testenv.InChild(t) { // the count is the whole process's
		return
	}
	opts := jit.Options{Arch: "sm_90", Relocatable: true, Cache: jit.Cache{Dir: t.TempDir()}}
	images := []kernel.Image{compile(t, storing(1), opts)}
	ctx, cancel := context.WithTimeout(t.Context(), 500*time.Millisecond)
	defer cancel()
	calls := []func() error{
		func() error { return Err(jit.Compile(t.Context(), storing(1), opts)) },
		func() error { return Err(jit.Fatbin(images, jit.FatbinOptions{})) },
		func() error { return Err(jit.Link(ctx, images, jit.LinkOptions{Arch: "sm_90"})) },
		func() error { return Err(jit.Compile(ctx, storing(2), jit.Options{Arch: "sm_90"})) },
	}
	var callers sync.WaitGroup
	for i := range 4000 {
		callers.Go(func() {
			if err := calls[i%len(calls)](); err != nil && !errors.Is(err, context.DeadlineExceeded) {
				t.Error(err)
			}
		})
	}
	callers.Wait()
	if n, most := pprof.Lookup("threadcreate").Count(), runtime.GOMAXPROCS(0)+20; n > most {
		t.Errorf("%d threads, and the bound is %d", n, most)
	}
}
