package bindings_test

import (
	"errors"
	"log"

	"github.com/cudagen/cudagen/bindings/cu"
)

func Example_errors() {
	var ctx cu.Context // from cu.DevicePrimaryCtxRetain

	var p cu.Deviceptr
	if err := cu.In(ctx).MemAlloc(&p, 1<<40); errors.Is(err, cu.ErrOutOfMemory) {
		log.Print("that is too much")
	}
}

func Example_callbacks() {
	var ctx cu.Context
	var stream cu.Stream
	done := make(chan struct{})

	fn, data := cu.NewHostFn(func() { close(done) })
	defer data.Release()
	if err := cu.In(ctx).LaunchHostFunc(stream, fn, data); err == nil {
		<-done
	}
}
