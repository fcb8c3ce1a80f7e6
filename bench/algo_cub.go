//go:build linux

package main

/*
#include "algo_cub.h"

static int enter(uintptr_t entry, cub_call *call, int times) { return ((cub_entry *)entry)(call, times); }
*/
import "C"

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"

	"github.com/ebitengine/purego"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/mem"
)

var cubFolder = flag.String("cub", "", "keep the built library of CUB's calls in this `folder`, and reuse it")

// cubLibrary is the loaded library, or 0. It is never closed, as it holds a copy of the CUDA runtime.
var cubLibrary uintptr

func loadCUB(ctx context.Context, arch string) (err error) {
	if cubLibrary != 0 {
		return nil
	}
	dir := *cubFolder
	if dir == "" {
		dir, err = os.MkdirTemp("", "cudagen-bench")
		if err != nil {
			return err
		}
		defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	}
	path, err := findCUB(ctx, dir, arch)
	if err != nil {
		return err
	}
	cubLibrary, err = purego.Dlopen(path, purego.RTLD_NOW|purego.RTLD_LOCAL)
	return err
}

// A cub calls the library. Its stream is not ordered with ours, so the device must be idle before each call, as it is
// after.
type cub struct {
	gpu            *gpu
	stream         cu.Stream
	scratch        *mem.Buffer[byte]
	pinned         *mem.Buffer[uint64]
	out, outValues *mem.Buffer[uint32] // for the results that ours are checked against
}

func (s *scene) newCUB(stream cu.Stream) *cub {
	return &cub{
		gpu: s.gpu, stream: stream,
		// Sorting pairs needs the most: a second copy of both, and some counters.
		scratch:   keep[*mem.Buffer[byte]](s)(mem.Alloc[byte](s.context, 10*longLength)),
		pinned:    keep[*mem.Buffer[uint64]](s)(mem.AllocPinned[uint64](s.context, 1)),
		out:       keep[*mem.Buffer[uint32]](s)(mem.Alloc[uint32](s.context, longLength)),
		outValues: keep[*mem.Buffer[uint32]](s)(mem.Alloc[uint32](s.context, longLength)),
	}
}

func (c *cub) newCall(out, outValues *mem.Buffer[uint32], length int) *C.cub_call {
	return &C.cub_call{
		out: C.uint64_t(out.Ptr()), out_values: C.uint64_t(outValues.Ptr()),
		scratch: C.uint64_t(c.scratch.Ptr()), scratch_size: C.uint64_t(c.scratch.Size()),
		pinned: C.uint64_t(c.pinned.Ptr()), stream: C.uintptr_t(c.stream), length: C.int(length),
	}
}

func (c *cub) callOn(a *arrays, out, outValues *mem.Buffer[uint32]) *C.cub_call {
	call := c.newCall(out, outValues, a.words.Len())
	call.floats, call.words = C.uint64_t(a.floats.Ptr()), C.uint64_t(a.words.Ptr())
	call.bytes, call.positions = C.uint64_t(a.bytes.Ptr()), C.uint64_t(a.positions.Ptr())
	return call
}

// loopOf runs an entry with the context current, which is how the runtime finds it.
func (c *cub) loopOf(id string, call *C.cub_call) loop {
	entry, err := purego.Dlsym(cubLibrary, "bench_"+id)
	if err != nil {
		return func(int) error { return err }
	}
	return func(n int) error {
		return c.gpu.whileCurrent(func() error {
			if status := C.enter(C.uintptr_t(entry), call, C.int(n)); status != 0 {
				return fmt.Errorf("bench_%s: the CUDA runtime's error %d", id, status)
			}
			return nil
		})
	}
}

// sampler times a work on the very arrays that ours uses. It is nil for the top 100, which CUB 3.0 does not have.
func (c *cub) sampler(w work, a *arrays) sampler {
	if w.id == "top" {
		return nil
	}
	return sampled(c.loopOf(w.id, c.callOn(a, a.out, a.outValues)))
}

// solve does a work once, into c's own outputs.
func (c *cub) solve(id string, a *arrays) (answer float64, err error) {
	call := c.callOn(a, c.out, c.outValues)
	err = c.loopOf(id, call)(1)
	return float64(call.answer), err
}

// differ returns the position of one of the first n elements that differs, or -1. With a tolerance they are floats.
func (c *cub) differ(ours, theirs *mem.Buffer[uint32], n int, tolerance float64) (int, error) {
	call := c.newCall(ours, theirs, n)
	call.tolerance = C.float(tolerance)
	err := c.loopOf("differ", call)(1)
	return int(call.answer) - 1, err
}
