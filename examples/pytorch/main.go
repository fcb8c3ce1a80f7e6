// Command pytorch shares memory with PyTorch both ways, without a copy: PyTorch reads a Go buffer, and a Go kernel changes a tensor.
//
// It needs a python3 that has PyTorch. gpuipc.py is the helper to copy into a project, and peer.py uses it.
package main

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/cudagen/cudagen/examples/internal/demo"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/ipc"
	"github.com/cudagen/cudagen/wrappers/kernel"
	"github.com/cudagen/cudagen/wrappers/mem"
)

//go:embed *.py
var scripts embed.FS

// The kernels dawdle, so that the other side would see old values if the events did not order it.
const source = `
__device__ int late_index() {
	for (long long start = clock64(); clock64() - start < 200000000;) {}
	return blockIdx.x * blockDim.x + threadIdx.x;
}
extern "C" __global__ void count(float *data) { int i = late_index(); data[i] = i; }
extern "C" __global__ void negate(float *data) { int i = late_index(); data[i] = -data[i]; }`

func main() {
	if !run() {
		fmt.Println("this example needs python3 with PyTorch for CUDA")
		os.Exit(77)
	}
}

func run() (hasPyTorch bool) {
	ctx, cancel := context.WithTimeout(context.Background(), 90*time.Second)
	defer cancel()
	folder := demo.Must(os.MkdirTemp("", "pytorch"))
	defer func() { demo.Check(os.RemoveAll(folder)) }()
	demo.Check(os.CopyFS(folder, scripts))

	conn, theirs, err := ipc.Pair()
	demo.Check(err)
	defer conn.Close()
	python := exec.CommandContext(ctx, "python3", filepath.Join(folder, "peer.py"))
	python.Stderr, python.ExtraFiles = os.Stderr, []*os.File{theirs}
	if err = python.Start(); errors.Is(err, exec.ErrNotFound) {
		return false
	}
	demo.Check(errors.Join(err, theirs.Close()))
	if _, err := conn.ReceiveBytes(ctx); err != nil {
		if err = errors.Join(err, python.Wait()); python.ProcessState.ExitCode() == 77 {
			return false
		}
		demo.Check(err)
	}

	gpu := demo.Must(cuda.Open(0))
	defer gpu.Close()
	s := demo.Must(gpu.NewStream())
	defer s.Close()
	mod := demo.Load(gpu, source)
	defer mod.Close()
	toPyTorch(ctx, conn, s, demo.Must(mod.Kernel("count")))
	fromPyTorch(ctx, conn, s, demo.Must(mod.Kernel("negate")))
	demo.Check(python.Wait())
	fmt.Println("elements 1024 to 2047 of a ramp went to PyTorch and came from it, with no copy")
	return true
}

func toPyTorch(ctx context.Context, conn *ipc.Conn, s *cuda.Stream, count *kernel.Kernel) {
	ramp := demo.Must(mem.Upload(s, make([]float32, 4096)))
	defer ramp.Close()
	filled := demo.Must(s.Context().NewEvent(cuda.EventOptions{Interprocess: true}))
	defer filled.Close()
	memory := demo.Must(ipc.SendBuffer(ctx, conn, demo.Must(ramp.View(1024, 2048))))
	event := demo.Must(conn.SendEvent(ctx, filled))
	demo.Must(conn.ReceiveBytes(ctx)) // PyTorch is ready

	demo.Check(count.Grid(16).Block(256).Launch(s, ramp))
	demo.Check(filled.Record(s))
	demo.Check(conn.SendBytes(ctx, []byte("recorded")))
	demo.Check(errors.Join(memory.Wait(ctx), event.Wait(ctx)))
}

func fromPyTorch(ctx context.Context, conn *ipc.Conn, s *cuda.Stream, negate *kernel.Kernel) {
	tensor := demo.Must(ipc.ReceiveBuffer[float32](ctx, conn, s.Context()))
	defer tensor.Close()
	turn := demo.Must(conn.ReceiveEvent(ctx, s.Context()))
	defer turn.Close()
	demo.Check(conn.SendBytes(ctx, []byte("ready")))

	demo.Must(conn.ReceiveBytes(ctx)) // PyTorch has recorded the event
	demo.Check(s.After(turn))
	values := demo.Must(tensor.Download(ctx, s))
	demo.Expect("the tensor's length", len(values), 1024)
	demo.Expect("its first value", values[0], 1024)

	demo.Check(negate.Grid(4).Block(256).Launch(s, tensor))
	demo.Check(turn.Record(s))
	demo.Check(conn.SendBytes(ctx, []byte("recorded")))
}
