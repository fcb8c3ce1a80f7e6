package main

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net"
	"net/http"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cudagen/cudagen/examples/internal/demo"
	"github.com/cudagen/cudagen/wrappers/owner"
)

func listenOnLoopback(ctx context.Context) net.Listener {
	return demo.Must(new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0"))
}

// soak loads the service, and sees that it gives back what it took. Only a process that is alone on the GPU can tell
// that from the device's free memory.
func soak(ctx context.Context, d time.Duration, clients int, alone bool) {
	leaks := owner.TrackLeaks()
	v := demo.Must(newService(ctx, collatzSource))
	l := newLoad(clients)
	l.run(ctx, v, d/8) // the driver and the runtime make some things once
	before := measure(ctx, v)
	l.run(ctx, v, d)
	after := measure(ctx, v)
	fmt.Printf("%d right answers and %d cancelled requests from %d clients\nbefore: %+v\nafter:  %+v\n",
		l.right.Load(), l.cancelled.Load(), clients, before, after)

	demo.Expect("whether requests were both answered and cancelled", l.right.Load() > 0 && l.cancelled.Load() > 0, true)
	demo.Expect("the pool's memory", after.PoolBytes, 0)
	demo.Expect("the number of goroutines", after.Goroutines, before.Goroutines)
	demo.Expect("the number of descriptors", after.Descriptors, before.Descriptors)
	// Go never ends an idle thread, so the count is the most that were ever busy: one a processor, and one a stream.
	demo.Expect("whether the threads are bounded", after.Threads <= before.Threads+runtime.GOMAXPROCS(0)+streams, true)
	if alone {
		demo.Expect("the device's free memory", after.FreeBytes, before.FreeBytes)
	}
	demo.Check(v.Close())
	demo.Expect("what was left open", fmt.Sprint(leaks()), "[]")
}

type resources struct {
	FreeBytes                                   int
	PoolBytes, Goroutines, Threads, Descriptors int // the last two are 0 without /proc
}

func measure(ctx context.Context, v *service) resources {
	demo.Check(v.gpu.Wait(ctx))
	demo.Check(v.pool.Trim(0))
	time.Sleep(500 * time.Millisecond) // for the goroutines of closed connections
	free, _, err := v.gpu.MemoryInfo()
	demo.Check(err)
	threads, _ := os.ReadDir("/proc/self/task")
	descriptors, _ := os.ReadDir("/proc/self/fd")
	return resources{free, demo.Must(v.pool.Stats()).Reserved, runtime.NumGoroutine(), len(threads), len(descriptors)}
}

// A load is clients that each ask for parts of one list of numbers.
type load struct {
	clients          int
	numbers, answers []byte
	right, cancelled atomic.Int64
}

func newLoad(clients int) *load {
	l, random := &load{clients: clients}, rand.New(rand.NewPCG(1, 1))
	for range 1 << 18 {
		number, steps := random.Uint32(), uint32(0)
		for x := uint64(number); x > 1; steps++ {
			if x%2 == 1 {
				x = 3*x + 1
			} else {
				x /= 2
			}
		}
		l.numbers, l.answers = binary.LittleEndian.AppendUint32(l.numbers, number), binary.LittleEndian.AppendUint32(l.answers, steps)
	}
	return l
}

// run starts a server, keeps it busy for d while it forces collections, and shuts it down.
func (l *load) run(ctx context.Context, v *service, d time.Duration) {
	listener, stopped := listenOnLoopback(ctx), make(chan error)
	serving, stop := context.WithCancel(ctx)
	go func() { stopped <- v.serve(serving, listener) }()

	end := time.Now().Add(d)
	var wg sync.WaitGroup
	for i := range l.clients {
		wg.Go(func() {
			client := &http.Client{Transport: new(http.Transport)}
			defer client.CloseIdleConnections()
			for random := rand.New(rand.NewPCG(2, uint64(i))); time.Now().Before(end); {
				l.ask(ctx, client, "http://"+listener.Addr().String(), random)
			}
		})
	}
	for ; time.Now().Before(end); time.Sleep(50 * time.Millisecond) {
		runtime.GC()
	}
	wg.Wait()
	stop()
	demo.Check(<-stopped)
}

// ask makes one request of up to 1 MiB. It gives up early on one in 16.
func (l *load) ask(ctx context.Context, client *http.Client, url string, random *rand.Rand) {
	size := 4 * random.IntN(1<<random.IntN(19))
	at := 4 * random.IntN((len(l.numbers)-size)/4+1)
	patience, impatient := time.Minute, random.IntN(16) == 0
	if impatient {
		patience = time.Duration(random.Int64N(int64(time.Millisecond) << random.IntN(5)))
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	response, err := client.Do(demo.Must(http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(l.numbers[at:at+size]))))
	var answer []byte
	if err == nil {
		answer, err = io.ReadAll(response.Body)
		err = errors.Join(err, response.Body.Close())
	}
	switch cancel(); {
	case err != nil && impatient && errors.Is(ctx.Err(), context.DeadlineExceeded):
		l.cancelled.Add(1)
	case err != nil:
		log.Fatal(err)
	case response.StatusCode != http.StatusOK || !bytes.Equal(answer, l.answers[at:at+size]):
		log.Fatalf("a wrong answer for %d numbers: %s, %.100q", size/4, response.Status, answer)
	default:
		l.right.Add(1)
	}
}
