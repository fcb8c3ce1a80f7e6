// Command sharing lends a second process a plain buffer, a pool's buffer, physical memory and an event, without a copy.
package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/cudagen/cudagen/examples/internal/demo"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/ipc"
	"github.com/cudagen/cudagen/wrappers/mem"
)

const n = 1024

func main() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	gpu := demo.Must(cuda.Open(0))
	defer gpu.Close()
	s := demo.Must(gpu.NewStream())
	defer s.Close()
	if len(os.Args) > 1 {
		importer(ctx, s, os.Args[1])
		return
	}

	folder := demo.Must(os.MkdirTemp("", "sharing"))
	defer func() { demo.Check(os.RemoveAll(folder)) }()
	path := filepath.Join(folder, "socket")
	listener := demo.Must(ipc.Listen(path))
	defer listener.Close()
	child := exec.CommandContext(ctx, demo.Must(os.Executable()), path)
	child.Stderr = os.Stderr
	demo.Check(child.Start())
	conn := demo.Must(listener.Accept(ctx))
	defer conn.Close()
	exporter(ctx, s, conn)
	demo.Check(child.Wait())
	fmt.Println("the second process copied", n, "elements through three kinds of shared memory")
}

func exporter(ctx context.Context, s *cuda.Stream, conn *ipc.Conn) {
	gpu := s.Context()
	input := demo.Must(mem.Alloc[int32](gpu, n))
	defer input.Close()
	filled := demo.Must(gpu.NewEvent(cuda.EventOptions{Interprocess: true}))
	defer filled.Close()
	pool := demo.Must(mem.NewPool(gpu.Device(), mem.PoolOptions{Shareable: true}))
	defer pool.Close()
	pooled := demo.Must(mem.AllocFrom[int32](s, pool, n))
	defer pooled.Close()
	physical := demo.Must(mem.NewPhysical(gpu.Device(), 4*n, mem.PhysicalOptions{Shareable: true}))
	defer physical.Close()

	loans := []*ipc.Loan{
		demo.Must(ipc.SendBuffer(ctx, conn, input)),
		demo.Must(conn.SendEvent(ctx, filled)),
		demo.Must(conn.SendPool(ctx, pool)),
		demo.Must(ipc.SendBuffer(ctx, conn, pooled)),
		demo.Must(conn.SendPhysical(ctx, physical)),
	}
	demo.Check(input.FillAsync(s, 42))
	demo.Check(filled.Record(s))
	demo.Check(conn.SendBytes(ctx, []byte("recorded")))
	for _, loan := range loans {
		demo.Check(loan.Wait(ctx)) // the importer has finished its work, and closed its side
	}

	mapping, mapped := mapInts(gpu, physical)
	defer mapping.Close()
	demo.Expect("the pool's buffer", demo.Must(pooled.Download(ctx, s))[n-1], 42)
	demo.Expect("the physical memory", demo.Must(mapped.Download(ctx, s))[n-1], 42)
}

func importer(ctx context.Context, s *cuda.Stream, path string) {
	gpu := s.Context()
	conn := demo.Must(ipc.Dial(ctx, path))
	defer conn.Close()
	input := demo.Must(ipc.ReceiveBuffer[int32](ctx, conn, gpu))
	defer input.Close()
	filled := demo.Must(conn.ReceiveEvent(ctx, gpu))
	defer filled.Close()
	pool := demo.Must(conn.ReceivePool(ctx))
	defer pool.Close()
	pooled := demo.Must(ipc.ReceiveBuffer[int32](ctx, conn, gpu))
	defer pooled.Close()
	physical := demo.Must(conn.ReceivePhysical(ctx, gpu))
	defer physical.Close()

	mapping, mapped := mapInts(gpu, physical)
	defer mapping.Close()
	demo.Expect("the news", string(demo.Must(conn.ReceiveBytes(ctx))), "recorded")
	demo.Check(s.After(filled))
	demo.Check(pooled.CopyAsync(s, input))
	demo.Check(mapped.CopyAsync(s, pooled))
}

func mapInts(gpu *cuda.Context, physical *mem.Physical) (*mem.Mapping, *mem.Buffer[int32]) {
	addresses := demo.Must(mem.Reserve(gpu, physical.Size()))
	defer addresses.Close() // the mapping keeps them
	mapping := demo.Must(addresses.Map(0, physical))
	return mapping, demo.Must(demo.Must(mem.Cast[int32](demo.Must(mapping.Bytes()))).View(0, n))
}
