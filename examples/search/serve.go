package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/signal"
	"strconv"
	"sync"
	"syscall"

	"github.com/cudagen/cudagen/examples/internal/demo"
	"github.com/cudagen/cudagen/wrappers/collective"
	"github.com/cudagen/cudagen/wrappers/cuda"
)

const (
	announcement = "serving on "
	needsNCCL    = "Linux with NCCL 2.28 or later"
)

// serve is the service until a signal comes: all of it, or if RANK is set one shard. It returns what the machine lacks.
func serve(ctx context.Context, port int) (missing []string) {
	interrupted, cancel := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer cancel()
	context.AfterFunc(interrupted, cancel) // a second signal ends the process at once
	gpu := openLocalGPU()
	defer gpu.Close()
	if os.Getenv("RANK") == "" {
		x := newIndex(ctx, gpu, 0, vectorCount, laneCount)
		defer x.close()
		serveUntil(interrupted, &service{search: x.search, device: gpu.Device()}, port)
		return nil
	}

	log.SetPrefix("rank " + os.Getenv("RANK") + ": ")
	comm, err := join(interrupted, gpu)
	if errors.Is(err, collective.ErrNoLibrary) || errors.Is(err, cuda.ErrNotSupported) {
		log.Print(err)
		return []string{needsNCCL}
	}
	demo.Check(err)
	sh := newShard(ctx, gpu, comm)
	defer sh.close()
	if comm.Rank() == 0 {
		// The rounds outlast the server, so that the last requests get their answers.
		var leader sync.WaitGroup
		stop := make(chan struct{})
		leader.Go(func() { sh.lead(ctx, stop) })
		serveUntil(interrupted, &service{search: sh.search, device: gpu.Device()}, port)
		close(stop)
		leader.Wait()
	} else {
		sh.follow(ctx)
	}
	demo.Check(comm.Close())
	return nil
}

func serveUntil(ctx context.Context, v *service, port int) {
	url, stop := v.listen(port)
	fmt.Println(announcement + url)
	<-ctx.Done()
	stop()
}

func openLocalGPU() *cuda.Context {
	local := demo.Must(strconv.Atoi(cmp.Or(os.Getenv("LOCAL_RANK"), os.Getenv("RANK"), "0")))
	gpus := demo.Must(cuda.DeviceCount())
	if local >= gpus {
		// NCCL lets ranks share a GPU only if it takes them to be on different machines.
		demo.Check(os.Setenv("NCCL_HOSTID", "rank"+os.Getenv("RANK")))
	}
	return demo.Must(cuda.Open(local % max(gpus, 1)))
}

// join meets the other ranks by the ID that checkShards has handed down, or else by torchrun's variables.
func join(ctx context.Context, gpu *cuda.Context) (*collective.Comm, error) {
	id := collective.ID(os.Getenv("SEARCH_ID"))
	if id == "" {
		return collective.JoinEnv(ctx, gpu, collective.Options{})
	}
	return collective.Join(ctx, gpu, id, demo.Must(strconv.Atoi(os.Getenv("RANK"))), collective.Options{})
}
