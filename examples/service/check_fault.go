package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"

	"github.com/cudagen/cudagen/examples/internal/demo"
	"github.com/cudagen/cudagen/wrappers/cuda"
)

// It runs for some 50 ms first, so that every stream has a waiter.
const faultySource = `extern "C" __global__ void steps(unsigned *data, int n) {
	for (long long start = clock64(); clock64() - start < 100000000;) {}
	*(volatile unsigned *)8 = data[0];
}`

// checkFault sees that a fault reaches every request, and stops the server.
func checkFault(ctx context.Context) {
	const requests = 256
	v := demo.Must(newService(ctx, faultySource))
	var wg sync.WaitGroup
	for range requests {
		wg.Go(func() {
			w := httptest.NewRecorder()
			v.ServeHTTP(w, httptest.NewRequestWithContext(ctx, http.MethodPost, "/", bytes.NewReader(make([]byte, 4))))
			if w.Code != http.StatusServiceUnavailable || !strings.Contains(w.Body.String(), "the process must restart") {
				log.Fatalf("a request got %d: %s", w.Code, w.Body)
			}
		})
	}
	wg.Wait()
	err := v.serve(ctx, listenOnLoopback(ctx))
	demo.Expect("whether the server stopped for the fault", errors.Is(err, cuda.ErrPoisoned), true)
	_ = v.Close() // it reports the fault again, and must not hang
	fmt.Printf("%d requests were told of the fault: %.200q\n", requests, err)
}
