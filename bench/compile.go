package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/cudagen/cudagen/wrappers/jit"
)

const axpy = `extern "C" __global__ void axpy(T *y, const T *x, T a, int n) {
	int i = blockIdx.x * blockDim.x + threadIdx.x;
	if (i < n) y[i] = a * x[i] + y[i];
}`

func init() { register(group{name: "compile", run: compareCompiles}) }

// compareCompiles takes the two ends of the range: a source that compiles at once, and one whose every hit must
// check hundreds of headers.
func compareCompiles(b *bench) (err error) {
	if _, err := jit.Info(); err != nil && b.gpu == nil {
		fmt.Println("compile: skipped, needs NVRTC")
		return nil
	}
	dir, err := os.MkdirTemp("", "cudagen-bench")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	for _, c := range []struct {
		name, prelude string
		n, rounds     int
	}{
		{"warm cache, no headers", "using T = float;\n", 4, 15},
		{"warm cache, cuda_fp16.h", "#include <cuda_fp16.h>\nusing T = __half;\n", 2, 9},
		{"warm cache, CCCL", "#include <cuda/std/complex>\nusing T = cuda::std::complex<float>;\n", 1, 5},
	} {
		through := func(cache jit.Cache) loop {
			return func(n int) (err error) {
				for ; n > 0 && err == nil; n-- {
					_, err = jit.Compile(context.Background(), c.prelude+axpy, jit.Options{Arch: "sm_90", Cache: cache})
				}
				return err
			}
		}
		warm, cold := through(jit.Cache{Dir: dir}), through(jit.Cache{Off: true}) // the round that warms up fills the cache
		if err := b.compare(row{name: c.name, ours: warm, baseline: []loop{cold}, target: target{atLeast: 50}, n: c.n, rounds: c.rounds}); err != nil {
			return err
		}
	}
	return nil
}
