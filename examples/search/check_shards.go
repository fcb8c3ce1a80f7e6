package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"github.com/cudagen/cudagen/examples/internal/demo"
	"github.com/cudagen/cudagen/wrappers/collective"
)

// checkShards starts the service as two processes, checks its answers, and shuts it down. If this process dies
// meanwhile, its host goes with it, and that ends the ranks.
func checkShards(ctx context.Context, cases []testCase) (hasNCCL bool) {
	if runtime.GOOS != "linux" {
		return false
	}
	ctx, kill := context.WithTimeout(ctx, time.Minute)
	defer kill()
	host := demo.Must(collective.Listen("127.0.0.1:0", 2))
	defer host.Close()

	output, stdout := io.Pipe()
	defer stdout.Close()
	urls, ended := make(chan string, 1), make(chan error, 2)
	go relay(output, urls)
	leader := startRank(ctx, host.ID(), 0, stdout, ended)
	startRank(ctx, host.ID(), 1, os.Stdout, ended)

	select {
	case url := <-urls:
		checkAnswers(ctx, "two shards", url, cases)
	case err := <-ended:
		kill()
		<-ended
		var exit *exec.ExitError
		if errors.As(err, &exit) && exit.ExitCode() == exitMissing {
			return false
		}
		demo.Check(errors.Join(errors.New("two shards: a rank ended before the service was up"), err))
	}

	demo.Check(leader.Signal(os.Interrupt))
	if err := errors.Join(<-ended, <-ended); err != nil {
		demo.Check(fmt.Errorf("two shards: the answers were right, but the shutdown failed: %w", err))
	}
	return true
}

// startRank runs this program as a shard, and sends how that has ended.
func startRank(ctx context.Context, id collective.ID, rank int, stdout io.Writer, ended chan<- error) *os.Process {
	cmd := exec.CommandContext(ctx, demo.Must(os.Executable()), "-serve")
	cmd.Env = append(os.Environ(), "SEARCH_ID="+string(id), fmt.Sprint("RANK=", rank), fmt.Sprint("LOCAL_RANK=", rank))
	cmd.Stdout, cmd.Stderr = stdout, os.Stderr
	demo.Check(cmd.Start())
	go func() {
		err := cmd.Wait()
		if err != nil {
			err = fmt.Errorf("rank %d: %w", rank, errors.Join(err, ctx.Err()))
		}
		ended <- err
	}()
	return cmd.Process
}

// relay passes rank 0's output on, and picks out its address. NCCL may print there too.
func relay(output io.Reader, urls chan<- string) {
	lines := bufio.NewScanner(output)
	for lines.Scan() {
		if url, ok := strings.CutPrefix(lines.Text(), announcement); ok {
			urls <- url
		} else {
			fmt.Println(lines.Text())
		}
	}
}
