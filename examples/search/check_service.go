package main

import (
	"bytes"
	"context"
	"fmt"
	"log"
	"net/http"
	"time"
)

// checkAnswers sees that the service at url refuses what it should, and is right afterwards.
func checkAnswers(ctx context.Context, setup, url string, cases []testCase) {
	c := newClient(url)
	refusals := []struct {
		what    string
		body    []byte
		timeout time.Duration
		want    int
	}{
		{"no query", nil, time.Second, http.StatusBadRequest},
		{"half a query", make([]byte, queryBytes/2), time.Second, http.StatusBadRequest},
		{"too many queries", make([]byte, (batch+1)*queryBytes), time.Second, http.StatusBadRequest},
		{"NaNs", bytes.Repeat([]byte{0xff}, queryBytes), time.Second, http.StatusBadRequest},
		{"a negative timeout", cases[0].body, -time.Second, http.StatusBadRequest},
		{"a timeout of 1 ns", cases[0].body, time.Nanosecond, http.StatusGatewayTimeout},
	}
	for _, r := range refusals {
		status, answer, err := c.search(ctx, r.body, r.timeout)
		if err != nil || status != r.want {
			log.Fatalf("%s: a request with %s got status %d, want %d: %.300q (error: %v)",
				setup, r.what, status, r.want, answer, err)
		}
	}

	for _, test := range cases {
		status, answer, err := c.search(ctx, test.body, maxTimeout)
		if err == nil {
			err = test.verify(status, answer)
		}
		if err != nil {
			log.Fatalf("%s: %v", setup, err)
		}
	}
	c.CloseIdleConnections()
	fmt.Printf("%s: %d batches found the same top %d of %d vectors as plain Go\n", setup, len(cases), top, vectorCount)
}

func checkMetrics(ctx context.Context, url string) {
	c := newClient(url)
	_, page, err := c.call(ctx, http.MethodGet, "/metrics", nil)
	c.CloseIdleConnections()
	for _, want := range []string{`search_requests_total{outcome="late"} 1` + "\n", "\ngpu_memory_used_bytes "} {
		if !bytes.Contains(page, []byte(want)) {
			log.Fatalf("the metrics page lacks %q (error: %v):\n%s", want, err, page)
		}
	}
	fmt.Printf("%s", page)
}
