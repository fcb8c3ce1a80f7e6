// Command service is an HTTP service that runs a kernel for each request, with a pool, streams, deadlines and a clean
// shutdown. service.go is the service. Without -listen it checks itself under load, and against a kernel that faults.
package main

import (
	"context"
	"errors"
	"flag"
	"net"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"time"

	"github.com/cudagen/cudagen/examples/internal/demo"
)

func main() {
	address := flag.String("listen", "", "serve on this `address` until interrupted")
	duration := flag.Duration("soak", 0, "check for this long, with 256 clients and the GPU to itself")
	fault := flag.Bool("fault", false, "run only the check with a kernel that faults")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()

	switch {
	case *address != "":
		l := demo.Must(new(net.ListenConfig).Listen(ctx, "tcp", *address))
		v := demo.Must(newService(ctx, collatzSource))
		demo.Check(errors.Join(v.serve(ctx, l), v.Close()))
		return
	case *fault:
		checkFault(ctx)
		return
	case *duration > 0:
		soak(ctx, *duration, 256, true)
	default:
		soak(ctx, 2*time.Second, 32, false)
	}
	// A fault ends a process's use of the GPU.
	child := exec.CommandContext(ctx, demo.Must(os.Executable()), "-fault")
	child.Stdout, child.Stderr = os.Stdout, os.Stderr
	demo.Check(child.Run())
}
