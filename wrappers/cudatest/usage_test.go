package cudatest_test

import (
	"errors"
	"testing"

	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/cudatest"
	"github.com/cudagen/cudagen/wrappers/mem"
)

func TestRunningOutOfMemory(t *testing.T) {
	fake := cudatest.NewFake(t, cudatest.FakeOptions{})
	gpu, err := cuda.Open(0)
	if err != nil {
		t.Fatal(err)
	}
	defer gpu.Close()

	fake.FailNext("cuMemAlloc", cuda.ErrOutOfMemory)
	if _, err := mem.Alloc[float32](gpu, 1024); !errors.Is(err, cuda.ErrOutOfMemory) {
		t.Errorf("got %v", err)
	}
}
