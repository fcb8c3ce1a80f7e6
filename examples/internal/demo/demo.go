// Package demo keeps the examples short. Where they end the program on an error, a real one would return it.
package demo

import (
	"context"
	"log"

	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/jit"
	"github.com/cudagen/cudagen/wrappers/kernel"
)

// Check ends the program on an error.
func Check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// Must returns v, or ends the program on an error.
func Must[T any](v T, err error) T {
	Check(err)
	return v
}

// Expect ends the program if a result is wrong.
func Expect[T comparable](what string, got, want T) {
	if got != want {
		log.Fatalf("%s is %v, want %v", what, got, want)
	}
}

// Load compiles source for the GPU and loads it.
func Load(gpu *cuda.Context, source string) *kernel.Module {
	return Must(kernel.Load(gpu, Must(jit.Compile(context.Background(), source, jit.Options{Arch: gpu.Device().Arch()}))))
}
