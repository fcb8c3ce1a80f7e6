package main

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/jit"
	"github.com/cudagen/cudagen/wrappers/kernel"
	"github.com/cudagen/cudagen/wrappers/mem"
)

const collatzSource = `extern "C" __global__ void steps(unsigned *data, int n) {
	int i = blockIdx.x * blockDim.x + threadIdx.x;
	if (i >= n) return;
	unsigned count = 0;
	for (unsigned long long x = data[i]; x > 1; count++) x = x % 2 ? 3 * x + 1 : x / 2;
	data[i] = count;
}`

const (
	streams  = 16 // requests on the GPU at once; the rest wait their turn
	maxBody  = 16 << 20
	deadline = 20 * time.Second
)

// A service runs one kernel for each request.
type service struct {
	gpu    *cuda.Context
	kernel *kernel.Kernel
	pool   *mem.Pool
	idle   chan *cuda.Stream
	fault  chan error // has an error once the GPU is unusable
}

func newService(ctx context.Context, source string) (_ *service, err error) {
	v := &service{idle: make(chan *cuda.Stream, streams), fault: make(chan error, 1)}
	defer func() {
		if err != nil {
			err = errors.Join(err, v.Close())
		}
	}()
	if v.gpu, err = cuda.Open(0); err != nil {
		return nil, err
	}
	image, err := jit.Compile(ctx, source, jit.Options{Arch: v.gpu.Device().Arch()})
	if err != nil {
		return nil, err
	}
	module, err := kernel.Load(v.gpu, image)
	if err != nil {
		return nil, err
	}
	if v.kernel, err = module.Kernel("steps"); err != nil {
		return nil, errors.Join(err, module.Close())
	}
	if v.pool, err = mem.NewPool(v.gpu.Device(), mem.PoolOptions{ReleaseThreshold: mem.KeepAll}); err != nil {
		return nil, err
	}
	for range streams {
		s, err := v.gpu.NewStream()
		if err != nil {
			return nil, err
		}
		v.idle <- s
	}
	return v, nil
}

// Close follows the last request. The order does not matter, and what was never made is nil, which closes too.
func (v *service) Close() error {
	err := errors.Join(v.gpu.Close(), v.pool.Close(), v.kernel.Module().Close())
	for len(v.idle) > 0 {
		err = errors.Join(err, (<-v.idle).Close())
	}
	return err
}

// steps replaces each number with its Collatz steps. If ctx ends first, the kernel runs on and its memory is freed after it.
func (v *service) steps(ctx context.Context, numbers []uint32) (err error) {
	var s *cuda.Stream
	select {
	case s = <-v.idle:
		defer func() { v.idle <- s }()
	case <-ctx.Done():
		return ctx.Err()
	}
	data, err := mem.UploadFrom(ctx, s, v.pool, numbers)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, data.Close()) }()
	if err := v.kernel.Cover(data.Len()).Launch(s, data, int32(data.Len())); err != nil {
		return err
	}
	return data.Read(ctx, s, numbers)
}

// ServeHTTP takes and returns little-endian uint32s.
func (v *service) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if err != nil || len(body)%4 != 0 {
		http.Error(w, "send up to 16 MiB of little-endian uint32s", http.StatusBadRequest)
		return
	}
	numbers := make([]uint32, len(body)/4)
	_, _ = binary.Decode(body, binary.LittleEndian, numbers) // the lengths match

	ctx, cancel := context.WithTimeout(r.Context(), deadline)
	defer cancel()
	switch err := v.steps(ctx, numbers); {
	case err == nil:
		_ = binary.Write(w, binary.LittleEndian, numbers) // fails only if the client has left
	case errors.Is(err, cuda.ErrPoisoned):
		select {
		case v.fault <- err:
		default:
		}
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
	case ctx.Err() != nil:
		http.Error(w, err.Error(), http.StatusGatewayTimeout)
	default:
		http.Error(w, err.Error(), http.StatusInternalServerError)
	}
}

// serve answers requests until ctx ends or a kernel faults, and then lets those under way finish.
func (v *service) serve(ctx context.Context, l net.Listener) (err error) {
	server := &http.Server{Handler: v, ReadTimeout: deadline, WriteTimeout: 2 * deadline}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(l) }()
	select {
	case <-ctx.Done():
	case err = <-v.fault:
	case err = <-failed:
	}
	return errors.Join(err, server.Shutdown(context.WithoutCancel(ctx)))
}
