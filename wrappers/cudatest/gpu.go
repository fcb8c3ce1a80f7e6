package cudatest

import (
	"errors"
	"os"
	"testing"

	"github.com/cudagen/cudagen/bindings/cu"
)

// RequireGPU skips the test unless the real driver has a device. With CUDAGEN_REQUIRE_GPU=1 in the
// environment it fails the test instead, so that a broken GPU machine cannot pass by skipping.
func RequireGPU(t testing.TB) {
	t.Helper()
	if owner := installed.Load(); owner != nil {
		t.Fatalf("cudatest: the GPU is out of reach while %s has a fake driver installed", owner.t.Name())
	}
	err := findGPU()
	if err == nil {
		return
	}
	if os.Getenv("CUDAGEN_REQUIRE_GPU") == "1" {
		t.Fatalf("cudatest: CUDAGEN_REQUIRE_GPU is 1, but there is no usable GPU: %v", err)
	}
	t.Skipf("no usable GPU: %v", err)
}

func findGPU() error {
	if err := cu.Init(0); err != nil {
		return err
	}
	var count int32
	if err := cu.DeviceGetCount(&count); err != nil {
		return err
	}
	if count == 0 {
		return errors.New("the driver has no devices")
	}
	return nil
}

// Driver tells a test run by [Each] what it runs on.
type Driver struct {
	// Fake is nil on a real GPU.
	Fake *Fake
}

// Each runs test as the subtest "fake", on a default [Fake], and then as the subtest "gpu", subject
// to [RequireGPU]. Like any test that installs a fake, it must not be parallel.
func Each(t *testing.T, test func(t *testing.T, d *Driver)) {
	t.Helper()
	t.Run("fake", func(t *testing.T) {
		test(t, &Driver{Fake: NewFake(t, FakeOptions{})})
	})
	t.Run("gpu", func(t *testing.T) {
		RequireGPU(t)
		test(t, &Driver{})
	})
}
