package cuda_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/mem"
)

func Example() {
	gpu, err := cuda.Open(0)
	if err != nil {
		log.Print(err) // errors.Is(err, cuda.ErrNoDriver) on a machine without one
		return
	}
	defer gpu.Close()
	s, err := gpu.NewStream()
	if err != nil {
		log.Print(err)
		return
	}
	defer s.Close()
	fmt.Println(gpu.Device(), s.Wait(context.Background()))
}

func ExampleStream_Wait() {
	var s *cuda.Stream // with work queued on it

	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	switch err := s.Wait(ctx); {
	case errors.Is(err, context.DeadlineExceeded):
		log.Print("the work goes on")
	case errors.Is(err, cuda.ErrPoisoned):
		log.Panic(err) // only a new process can use the GPU again
	}
}

func ExampleStream_Do() {
	var s *cuda.Stream
	var b *mem.Buffer[uint32]

	err := s.Do(func(raw cu.Stream) error {
		// The context is current here, and b cannot be freed before this work has run.
		return cu.MemsetD32Async(cu.Deviceptr(b.Ptr()), 7, uint64(b.Len()), raw)
	}, b)
	if err != nil {
		log.Print(err)
	}
}
