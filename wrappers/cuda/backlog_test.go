package cuda_test

import (
	"context"
	"testing"
	"time"

	. "github.com/cudagen/cudagen/internal/testing/gputest"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/cudatest"
)

func TestRunStartsNothingBehindTooMuchAbandonedWork(t *testing.T) {
	e := Fake(t, cudatest.FakeOptions{})
	release := Block(t, e.Stream)
	started := 0
	request := func(patience time.Duration) error {
		ctx, giveUp := context.WithTimeout(t.Context(), patience)
		defer giveUp()
		return e.GPU.Run(ctx, func(s *cuda.Stream) error {
			started++
			defer giveUp()
			return s.AfterStream(e.Stream)
		})
	}
	for range 256 {
		Fails(t, request(time.Minute), context.Canceled)
	}
	Fails(t, request(20*time.Millisecond), context.DeadlineExceeded)
	Equal(t, started, 256)

	time.AfterFunc(20*time.Millisecond, release)
	OK(t, e.GPU.Run(t.Context(), func(*cuda.Stream) error { return nil }))
}

func TestAFunctionThatClosesItsStreamLeavesNoBacklog(t *testing.T) {
	e := Fake(t, cudatest.FakeOptions{})
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Second)
	defer cancel()
	for range 400 {
		err := e.GPU.Run(ctx, func(s *cuda.Stream) error {
			defer time.Sleep(2 * time.Millisecond) // for the stream to be gone altogether
			return s.Close()
		})
		Fails(t, err, cuda.ErrClosed)
	}
}
