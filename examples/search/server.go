package main

import (
	"context"
	"errors"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/cudagen/cudagen/examples/internal/demo"
)

// readTimeout bounds the upload of a request, whose own deadline starts after that.
const readTimeout = 10 * time.Second

// listen serves on a port of the loopback address, or with 0 on any that is free. stop lets the requests finish.
func (v *service) listen(port int) (url string, stop func()) {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /search", v.handleSearch)
	mux.HandleFunc("GET /metrics", v.handleMetrics)
	server := &http.Server{Handler: mux, ReadTimeout: readTimeout}
	listener := demo.Must(net.Listen("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(port))))
	go func() {
		err := server.Serve(listener)
		if !errors.Is(err, http.ErrServerClosed) {
			demo.Check(err)
		}
	}()
	return "http://" + listener.Addr().String(), func() { demo.Check(server.Shutdown(context.Background())) }
}
