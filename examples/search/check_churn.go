package main

import (
	"context"
	"errors"
	"log"
	"math/rand/v2"
	"time"

	"github.com/cudagen/cudagen/examples/internal/demo"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/jit"
	"github.com/cudagen/cudagen/wrappers/kernel"
	"github.com/cudagen/cudagen/wrappers/mem"
)

// resources take each buffer from the driver, which a pool would spare.
var resources = []mem.Resource{mem.Device{}, mem.Pinned{}}

// compileEmptyModule returns something to load. It has no part in the search.
func compileEmptyModule(ctx context.Context, gpu *cuda.Context) kernel.Image {
	const source = `extern "C" __global__ void idle(int *unused) {}`
	return demo.Must(jit.Compile(ctx, source, jit.Options{Arch: gpu.Device().Arch()}))
}

// churn makes and closes modules and buffers until end, as other parts of a real service might. It returns how often.
func churn(ctx context.Context, gpu *cuda.Context, image kernel.Image, end time.Time) (rounds int) {
	for ; time.Now().Before(end); rounds++ {
		err := gpu.Run(ctx, func(s *cuda.Stream) error { return churnOnce(s, image) })
		if err != nil {
			log.Fatalf("soak: round %d of making and closing a module and buffers: %v", rounds, err)
		}
		time.Sleep(20 * time.Millisecond)
	}
	return rounds
}

// churnOnce closes each thing while its work is still queued.
func churnOnce(s *cuda.Stream, image kernel.Image) (err error) {
	mod, err := kernel.Load(s.Context(), image)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, mod.Close()) }()
	idle, err := mod.Kernel("idle")
	if err != nil {
		return err
	}
	for _, resource := range resources {
		b, err := mem.AllocFrom[int32](s, resource, 1<<(10+rand.N(11)))
		if err != nil {
			return err
		}
		err = idle.Cover(b.Len()).Launch(s, b)
		if err := errors.Join(err, b.Close()); err != nil {
			return err
		}
	}
	return nil
}
