package main

import (
	"cmp"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"math"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/cudagen/cudagen/examples/internal/demo"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/mem"
)

const (
	defaultTimeout = time.Second
	maxTimeout     = 30 * time.Second
	queryBytes     = 2 * dimensions
)

// A searchFunc returns the top hits of each query of a batch, and after those the hits of its padding.
type searchFunc func(ctx context.Context, queries []mem.Float16) ([]hit, error)

// A service answers the HTTP requests.
type service struct {
	search searchFunc
	device cuda.Device

	mu     sync.Mutex
	counts counts
}

// counts says how the searches have ended.
type counts struct {
	answered, late, cancelled, failed int
	worstOverrun                      time.Duration // how long after its deadline a search has returned
}

func (v *service) handleSearch(w http.ResponseWriter, r *http.Request) {
	queries, queriesErr := readQueries(http.MaxBytesReader(w, r.Body, batch*queryBytes))
	timeout, timeoutErr := parseTimeout(r.URL.Query().Get("timeout"))
	if err := errors.Join(queriesErr, timeoutErr); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}

	deadline := time.Now().Add(timeout)
	ctx, cancel := context.WithDeadline(r.Context(), deadline)
	defer cancel()
	hits, err := v.search(ctx, queries)
	if errors.Is(err, cuda.ErrPoisoned) {
		demo.Check(err) // only a new process can use the GPU again
	}
	err = cmp.Or(err, ctx.Err()) // an answer that comes too late is none
	status := v.count(err, time.Since(deadline))
	if err != nil {
		http.Error(w, err.Error(), status)
		return
	}

	hits = hits[:len(queries)/dimensions*top]
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(slices.Collect(slices.Chunk(hits, top))) // fails only if the client has gone
}

// count notes how a search has ended, and returns the HTTP status for that.
func (v *service) count(err error, overrun time.Duration) int {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.counts.worstOverrun = max(v.counts.worstOverrun, overrun)
	switch {
	case err == nil:
		v.counts.answered++
		return http.StatusOK
	case errors.Is(err, context.DeadlineExceeded):
		v.counts.late++
		return http.StatusGatewayTimeout
	case errors.Is(err, context.Canceled):
		v.counts.cancelled++
		return http.StatusServiceUnavailable
	default:
		v.counts.failed++
		log.Printf("a search failed: %v", err)
		return http.StatusInternalServerError
	}
}

func (v *service) snapshot() counts {
	v.mu.Lock()
	defer v.mu.Unlock()
	return v.counts
}

func readQueries(body io.Reader) ([]mem.Float16, error) {
	data, err := io.ReadAll(body)
	if err != nil {
		return nil, fmt.Errorf("read up to %d queries: %w", batch, err)
	}
	if len(data) == 0 || len(data)%queryBytes != 0 {
		return nil, fmt.Errorf("the body has %d bytes; send 1 to %d queries of %d bytes", len(data), batch, queryBytes)
	}
	queries := make([]mem.Float16, len(data)/2)
	for i := range queries {
		queries[i] = mem.Float16(binary.LittleEndian.Uint16(data[2*i:]))
		x := float64(queries[i].Float32())
		if math.IsNaN(x) || math.IsInf(x, 0) {
			return nil, fmt.Errorf("query %d has the element %v; all must be finite", i/dimensions, x)
		}
	}
	return queries, nil
}

func parseTimeout(text string) (time.Duration, error) {
	if text == "" {
		return defaultTimeout, nil
	}
	timeout, err := time.ParseDuration(text)
	if err != nil || timeout <= 0 || timeout > maxTimeout {
		return 0, fmt.Errorf("the timeout is %q; give one such as 50ms, above 0 and up to %v", text, maxTimeout)
	}
	return timeout, nil
}
