package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cudagen/cudagen/examples/internal/demo"
	"github.com/cudagen/cudagen/wrappers/cuda"
)

const clients = 256

// A load is the clients of one server, and what became of their requests.
type load struct {
	cases      []testCase
	start, end time.Time

	right, late, cancelled atomic.Int64
	served                 counts // as the server saw them
	churned                int    // rounds of churn
}

// runLoad starts a server, keeps it busy for d, and shuts it down. A wrong answer ends the program.
func runLoad(ctx context.Context, gpu *cuda.Context, x *index, cases []testCase, d time.Duration) *load {
	image := compileEmptyModule(ctx, gpu)
	v := &service{search: x.search, device: gpu.Device()}
	url, stop := v.listen(0)
	l := &load{cases: cases, start: time.Now(), end: time.Now().Add(d)}
	var group sync.WaitGroup
	for range clients {
		group.Go(func() { l.runClient(ctx, url) })
	}
	l.churned = churn(ctx, gpu, image, l.end)
	group.Wait()
	stop()
	l.served = v.snapshot()
	return l
}

// runClient asks without a break for one second, and with pauses for the next. At full load the short deadlines end
// in the queue for a lane. With the pauses that queue is empty, so they end while the GPU works.
func (l *load) runClient(ctx context.Context, url string) {
	c := newClient(url)
	defer c.CloseIdleConnections()
	for time.Now().Before(l.end) {
		demo.Check(l.ask(ctx, c))
		if time.Since(l.start)/time.Second%2 == 1 {
			time.Sleep(rand.N(600 * time.Millisecond))
		}
	}
}

// ask makes one request. It cancels one in 16, and gives three in 16 a deadline that is hard to meet.
func (l *load) ask(ctx context.Context, c *client) error {
	test, timeout := l.cases[rand.N(len(l.cases))], maxTimeout
	moment := 1 + rand.N(250*time.Microsecond<<rand.N(6))
	switch rand.N(16) {
	case 0:
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, moment)
		defer cancel()
	case 1, 2, 3:
		timeout = moment
	}

	status, answer, err := c.search(ctx, test.body, timeout)
	switch {
	case err != nil && ctx.Err() != nil:
		l.cancelled.Add(1)
	case err != nil:
		return fmt.Errorf("soak: a request that was not cancelled failed after %v of load: %w", time.Since(l.start), err)
	case status == http.StatusGatewayTimeout && timeout < maxTimeout:
		l.late.Add(1)
	default:
		if err := test.verify(status, answer); err != nil {
			return fmt.Errorf("soak: after %v of load, with a timeout of %v: %w", time.Since(l.start), timeout, err)
		}
		l.right.Add(1)
	}
	return nil
}
