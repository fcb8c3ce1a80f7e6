package jit

import (
	"context"
	"runtime"

	"github.com/cudagen/cudagen/wrappers/kernel"
)

// slots bounds the compiles and links that run at once. Each takes a thread, and up to gigabytes of memory.
var slots = make(chan struct{}, max(4, runtime.NumCPU()))

// offload runs work on a thread of its own with a large stack, and waits until it ends or ctx does.
// work may outlive the call, so it must not use the caller's memory.
func offload(ctx context.Context, work func() (kernel.Image, error)) (kernel.Image, error) {
	if err := ctx.Err(); err != nil {
		return kernel.Image{}, err
	}
	select {
	case slots <- struct{}{}:
		defer func() { <-slots }() // abandoned work must not hold up the rest
	case <-ctx.Done():
		return kernel.Image{}, ctx.Err()
	}
	var (
		im   kernel.Image
		err  error
		done = make(chan struct{})
	)
	if err := startThread(func() {
		defer close(done)
		im, err = work()
	}); err != nil {
		return kernel.Image{}, err
	}
	select {
	case <-done:
		if err == nil || ctx.Err() == nil {
			return im, err
		}
	case <-ctx.Done():
	}
	return kernel.Image{}, ctx.Err()
}
