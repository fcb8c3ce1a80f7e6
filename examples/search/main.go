// Command search is a service that finds the 10 best of a million float16 vectors for each query, by their dot product.
// It needs no kernel of its own: lane.search and lane.queue are the GPU's part.
//
//	POST /search?timeout=50ms   1 to 64 queries, each 256 little-endian float16s; answers in JSON, or 504 if too late
//	GET /metrics                the counts of requests, and the GPU's figures
//
// Without -serve it checks itself against plain Go, in one process and then sharded over two. To serve in shards:
//
//	torchrun --nproc-per-node=2 --no-python ./search -serve -port 8080
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/cudagen/cudagen/examples/internal/demo"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/monitor"
)

// exitMissing is the exit status for a machine that lacks something optional.
const exitMissing = 77

func main() {
	serving := flag.Bool("serve", false, "serve on 127.0.0.1 until interrupted")
	port := flag.Int("port", 0, "the `port` of -serve; 0 takes any that is free")
	torch := flag.Bool("torch", false, "also time a batch of 64 queries against PyTorch")
	duration := flag.Duration("soak", 0, "also check for this long, with 256 clients and the GPU to itself")
	flag.Parse()

	var missing []string
	if *serving {
		missing = serve(context.Background(), *port)
	} else {
		missing = checkAll(context.Background(), *torch, *duration)
	}
	if len(missing) > 0 {
		fmt.Println("this example also needs", strings.Join(missing, ", and "))
		os.Exit(exitMissing)
	}
}

// checkAll runs the checks that the machine allows, and returns what it lacks for the others.
func checkAll(ctx context.Context, torch bool, duration time.Duration) (missing []string) {
	gpu := demo.Must(cuda.Open(0))
	defer gpu.Close()
	x := newIndex(ctx, gpu, 0, vectorCount, laneCount)
	defer x.close()
	cases := newCases()

	v := &service{search: x.search, device: gpu.Device()}
	url, stop := v.listen(0)
	checkAnswers(ctx, "one process", url, cases)
	if _, err := monitor.Of(gpu.Device()); errors.Is(err, monitor.ErrNoLibrary) {
		missing = append(missing, "NVML")
	} else {
		checkMetrics(ctx, url)
	}
	stop()

	if torch && !compare(ctx, x) {
		missing = append(missing, "python3 with PyTorch for CUDA")
	}
	if duration > 0 {
		soak(ctx, gpu, x, cases, duration)
	}
	if !checkShards(ctx, cases) {
		missing = append(missing, needsNCCL)
	}
	return missing
}
