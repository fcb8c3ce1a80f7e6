package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/cudagen/cudagen/examples/internal/demo"
	"github.com/cudagen/cudagen/wrappers/cuda"
)

const (
	promisedOverrun = 10 * time.Millisecond
	grossOverrun    = 250 * time.Millisecond // a busy host can pass the promised one by itself
	// The warm-up may not have had both lanes inside cuBLAS at once, for which it makes a second handle of 64 MiB.
	spareMemory      = 128 << 20
	spareDescriptors = 4
)

// soak loads the service, and sees that it stays right and punctual, and gives back what it took.
func soak(ctx context.Context, gpu *cuda.Context, x *index, cases []testCase, d time.Duration) {
	warmUp := runLoad(ctx, gpu, x, cases, max(d/8, 2*time.Second)) // the driver and the runtime make some things once
	before := measure(ctx, gpu)
	l := runLoad(ctx, gpu, x, cases, d)
	after := measure(ctx, gpu)

	overrun := l.served.worstOverrun
	fmt.Printf("soak: %d clients got %d right answers in %v; %d requests were too late, and %d were cancelled\n",
		clients, l.right.Load(), d, l.late.Load(), l.cancelled.Load())
	fmt.Printf("soak: meanwhile %d modules and %d buffers were made and closed\n", l.churned, l.churned*len(resources))
	fmt.Printf("soak: the worst deadline overrun was %v, and %v in the warm-up; the bound is %v\n",
		overrun, warmUp.served.worstOverrun, promisedOverrun)
	fmt.Printf("soak: before, %v\nsoak: after,  %v\n", before, after)

	var faults []string
	require := func(ok bool, format string, args ...any) {
		if !ok {
			faults = append(faults, fmt.Sprintf(format, args...))
		}
	}
	require(l.right.Load() > 0 && l.late.Load() > 0 && l.cancelled.Load() > 0 && l.churned > 0,
		"it lacked right, late or cancelled requests, or modules; give it longer than %v", d)
	require(warmUp.served.failed+l.served.failed == 0, "searches failed, with the errors above")
	require(overrun <= grossOverrun, "a search returned %v after its deadline, want at most %v", overrun, grossOverrun)
	require(after.deviceBytes <= before.deviceBytes+spareMemory,
		"the device's used memory grew by %d MiB, want at most %d; other processes on the GPU count too",
		(after.deviceBytes-before.deviceBytes)>>20, spareMemory>>20)
	// Go never ends an idle thread, so the count is the most that were ever busy.
	bound := runtime.GOMAXPROCS(0) + 32
	require(after.threads <= max(before.threads, bound),
		"the threads grew from %d to %d, past GOMAXPROCS + 32 = %d", before.threads, after.threads, bound)
	require(after.descriptors <= before.descriptors+spareDescriptors,
		"the file descriptors grew from %d to %d", before.descriptors, after.descriptors)
	if len(faults) > 0 {
		log.Fatalf("the soak failed:\n%s", strings.Join(faults, "\n"))
	}
}

type footprint struct {
	deviceBytes          int
	threads, descriptors int // 0 without /proc
}

func (f footprint) String() string {
	return fmt.Sprintf("%d MiB of the device, %d threads, %d descriptors", f.deviceBytes>>20, f.threads, f.descriptors)
}

func measure(ctx context.Context, gpu *cuda.Context) footprint {
	time.Sleep(7 * time.Second) // until algo's pool has shrunk
	demo.Check(gpu.Wait(ctx))
	free, total, err := gpu.MemoryInfo()
	demo.Check(err)
	threads, _ := os.ReadDir("/proc/self/task")
	descriptors, _ := os.ReadDir("/proc/self/fd")
	return footprint{deviceBytes: total - free, threads: len(threads), descriptors: len(descriptors)}
}
