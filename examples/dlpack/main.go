// Command dlpack is a library for Python, which passes it tensors in one process and without a copy:
//
//	go build -buildmode=c-shared -o dlpack.so ./examples/dlpack
//	python3 examples/dlpack/main.py ./dlpack.so
package main

// #include <stdbool.h>
// #include <stdint.h>
import "C"

import (
	"context"
	"sync"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/examples/internal/demo"
	"github.com/cudagen/cudagen/wrappers/algo"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/mem"
)

var stream = sync.OnceValue(func() *cuda.Stream { return demo.Must(demo.Must(cuda.Open(0)).NewStream()) })

// Stream returns the stream that a producer is to make wait for its tensor.
//
//export Stream
func Stream() (handle C.uintptr_t) {
	demo.Check(stream().Raw(func(raw cu.Stream) error {
		handle = C.uintptr_t(raw)
		return nil
	}))
	return handle
}

// SortInPlace sorts a matrix of float32, and returns the sums of its rows as a new tensor. Any other shape gives null.
//
//export SortInPlace
func SortInPlace(pointer C.uintptr_t, legacy C.bool) C.uintptr_t {
	s, tensor := stream(), mem.DLPack{Pointer: uintptr(pointer), Legacy: bool(legacy)}
	x, shape, err := mem.FromDLPack[float32](s, tensor)
	demo.Check(err)
	defer x.Close() // it waits for the sort, and releases the tensor

	if len(shape) != 2 {
		return 0
	}
	sums := demo.Must(mem.AllocAsync[float32](s, shape[0]))
	defer sums.Close() // the memory stays until Python is done with it
	demo.Check(algo.Sort(s, x, x, algo.Ascending))
	demo.Check(algo.SumRows(s, sums, x, shape[1]))
	lent := demo.Must(sums.ToDLPack(context.Background(), mem.DLPackOptions{Legacy: tensor.Legacy}))
	return C.uintptr_t(lent.Pointer)
}

func main() {}
