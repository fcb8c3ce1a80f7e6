// Package gputest sets up the wrappers' tests, which are one suite for the fake driver and the GPU.
package gputest

import (
	"errors"
	"io"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/cudagen/cudagen/internal/testing/testenv"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/cudatest"
	"github.com/cudagen/cudagen/wrappers/kernel"
	"github.com/cudagen/cudagen/wrappers/owner"
)

// Main is a package's TestMain.
func Main(m *testing.M) {
	testenv.UseCompiler()
	os.Exit(m.Run())
}

// Env is device 0 with a stream. A test fails if it leaves anything open.
type Env struct {
	T      *testing.T
	Fake   *cudatest.Fake // nil on a GPU
	GPU    *cuda.Context
	Stream *cuda.Stream
	module *kernel.Module
}

func newEnv(t *testing.T, fake *cudatest.Fake) *Env {
	t.Helper()
	stop := owner.TrackLeaks()
	t.Cleanup(func() {
		for _, leak := range stop() {
			if leak.Err == nil { // the test has seen a failed free, or the fake reports it
				t.Error(leak)
			}
		}
	})
	gpu := Keep(cuda.Open(0))(t)
	return &Env{T: t, Fake: fake, GPU: gpu, Stream: Keep(gpu.NewStream())(t)}
}

// Each runs test on the fake driver, and then on the GPU if there is one.
func Each(t *testing.T, test func(t *testing.T, e *Env)) {
	t.Helper()
	cudatest.Each(t, func(t *testing.T, d *cudatest.Driver) { test(t, newEnv(t, d.Fake)) })
}

// Fake is for a test that needs what only the fake can do.
func Fake(t *testing.T, opts cudatest.FakeOptions) *Env {
	t.Helper()
	skipInGPUCoverage(t)
	return newEnv(t, cudatest.NewFake(t, opts))
}

// skipInGPUCoverage keeps a test that never reaches a GPU out of the measure of what has run on one.
func skipInGPUCoverage(t *testing.T) {
	t.Helper()
	if os.Getenv("CUDAGEN_TEST_COVER_GPU") != "" {
		t.Skip("it proves nothing about a GPU")
	}
}

// GPU is for a test that needs kernels to run.
func GPU(t *testing.T) *Env {
	t.Helper()
	cudatest.RequireGPU(t)
	return newEnv(t, nil)
}

// Must takes a call's results, and ends the test on its error: n := Must(cuda.DeviceCount())(t).
//
//go:noinline // or each call would compile its own copy of the closure
func Must[V any](v V, err error) func(testing.TB) V {
	return func(t testing.TB) V {
		t.Helper()
		OK(t, err)
		return v
	}
}

// Keep is Must, and closes the result when the test ends.
//
//go:noinline // as for Must
func Keep[V io.Closer](v V, err error) func(testing.TB) V {
	return func(t testing.TB) V {
		t.Helper()
		OK(t, err)
		closeAtEnd(t, v)
		return v
	}
}

func closeAtEnd(t testing.TB, v io.Closer) {
	t.Helper()
	t.Cleanup(func() {
		if err := v.Close(); err != nil && !errors.Is(err, cuda.ErrPoisoned) {
			t.Error(err)
		}
	})
}

// OK ends the test on an error.
func OK(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Fails checks that err matches want, and that its text has each of the phrases.
func Fails(t testing.TB, err, want error, phrases ...string) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("got the error %v, want %v", err, want)
		return
	}
	for _, phrase := range phrases {
		if !strings.Contains(err.Error(), phrase) {
			t.Errorf("the error %q lacks %q", err, phrase)
		}
	}
}

// Err drops a call's first result.
func Err[V any](_ V, err error) error { return err }

// SkipIfInstrumented skips a count of allocations, which the race detector adds to.
func SkipIfInstrumented(t *testing.T) {
	t.Helper()
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the race detector allocates")
	}
}
