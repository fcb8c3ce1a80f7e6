package collective

import (
	"context"
	"errors"
	"sync"
	"testing"
	"time"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/bindings/nccl"
	. "github.com/cudagen/cudagen/internal/testing/gputest"
	"github.com/cudagen/cudagen/internal/testing/testenv"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/cudatest"
	"github.com/cudagen/cudagen/wrappers/graph"
	"github.com/cudagen/cudagen/wrappers/mem"
)

func isClosed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func TestWithoutNCCLNothingIsTouched(t *testing.T) {
	if !errors.Is(nccl.Load(), ErrNoLibrary) {
		t.Skip("this machine has NCCL, or cannot load any library")
	}
	e := Fake(t, cudatest.FakeOptions{})
	host, calls := Keep(Listen(loopback, 1))(t), e.Fake.TotalCalls()
	Fails(t, Err(Join(patiently(t), e.GPU, host.ID(), 0, Options{})), ErrNoLibrary)
	Fails(t, Err(JoinEnv(patiently(t), e.GPU, Options{})), ErrNoLibrary)
	if host.met || e.Fake.TotalCalls() != calls {
		t.Error("the host or the driver has been called")
	}
}

func TestJoinRefuses(t *testing.T) {
	gpu, ctx := fakeRanks(t, 1)[0].gpu, patiently(t)
	id := Keep(Listen(loopback, 1))(t).ID()
	private := Keep(gpu.Device().NewContext(cuda.ContextOptions{}))(t)
	Fails(t, Err(Join(ctx, nil, id, 0, Options{})), cuda.ErrClosed, "the context is nil")
	Fails(t, Err(Join(ctx, private, id, 0, Options{})), cuda.ErrNotSupported, "only in a primary context")
	Fails(t, Err(Join(ctx, gpu, id, 1, Options{})), cuda.ErrInvalidValue, "the rank is 1")
	Fails(t, Err(Join(ctx, gpu, "", 0, Options{})), cuda.ErrInvalidValue, "the ID")
	Fails(t, Err(Join(ctx, gpu, id, 0, Options{Timeout: -1})), cuda.ErrInvalidValue, "negative")
	t.Setenv("NCCL_COMM_BLOCKING", "1")
	Fails(t, Err(Join(ctx, gpu, id, 0, Options{})), cuda.ErrInvalidValue, "NCCL_COMM_BLOCKING")
}

func TestJoinKeepsItsDeadlines(t *testing.T) {
	ranks := fakeRanks(t, 2)
	host := Keep(Listen(loopback, 2))(t)
	_, err := Join(t.Context(), ranks[0].gpu, host.ID(), 0, Options{Timeout: 300 * time.Millisecond})
	Fails(t, err, context.DeadlineExceeded)
	awaitRanks(t, host, 0)

	// Rank 1 comes to the meeting, but never to NCCL.
	ranks[0].nccl.busy.Store(true)
	other := arrive(patiently(t), host.venue, 1)
	ctx, cancel := context.WithCancel(t.Context())
	joining := start(func() (*Comm, error) { return Join(ctx, ranks[0].gpu, host.ID(), 0, Options{}) })
	s := seated(t, other)
	if m := Must(s.receive())(t); m.Kind != kindKey {
		t.Fatalf("rank 1 got %+v", m)
	}
	eventually(t, "the start of NCCL", ranks[0].nccl.started.Load)
	cancel()
	Fails(t, Err(joining()), context.Canceled, "NCCL had not connected the ranks")
	if m := Must(s.receive())(t); m.Kind != kindFailed {
		t.Errorf("rank 1 got %+v", m)
	}
	<-ranks[0].nccl.aborted
	awaitBackground(t)
}

func TestQueueRefusesAndGoesOn(t *testing.T) {
	ranks, _ := fakeTeam(t, 2, Options{})
	r, other, ctx := ranks[0], ranks[1], patiently(t)
	sum := AllReduce(r.data, r.data, Sum)
	Fails(t, r.Queue(ctx, nil, sum), cuda.ErrClosed, "queue an all-reduce", "the stream is nil")
	Fails(t, r.Queue(ctx, other.stream, sum), cuda.ErrWrongContext)
	Fails(t, r.Queue(ctx, r.stream, Send(other.data, 1)), cuda.ErrWrongContext)
	Fails(t, r.Queue(ctx, r.stream, sum, sum), cuda.ErrInvalidValue, "queue a group")
	OK(t, r.stream.Do(func(raw cu.Stream) error {
		OK(t, cu.StreamBeginCapture(raw, cu.StreamCaptureModeRelaxed))
		Fails(t, r.Queue(ctx, r.stream, sum), cuda.ErrStreamCaptureUnsupported, "use graph.Capture")
		var g cu.Graph
		OK(t, cu.StreamEndCapture(raw, &g))
		return cu.GraphDestroy(g)
	}))
	OK(t, r.Queue(ctx, r.stream))
	OK(t, other.sum(ctx))
	OK(t, r.stream.Do(func(cu.Stream) error { return r.sum(ctx) }, r.data))
	OK(t, r.Wait(ctx))
	if n := r.nccl.queued.Load(); n != 1 || r.Rank() != 0 || other.Rank() != 1 || r.Size() != 2 {
		t.Errorf("NCCL got %d calls from rank %d of %d", n, r.Rank(), r.Size())
	}
	OK(t, closeAll(ranks))
	for _, c := range []*Comm{r.Comm, nil, {}} {
		c.Abort()
		Fails(t, c.Queue(ctx, r.stream, sum), cuda.ErrClosed)
		Fails(t, c.Wait(ctx), cuda.ErrClosed)
		OK(t, c.Close())
	}
	OK(t, r.stream.Wait(ctx))
}

func TestManyGoroutinesQueue(t *testing.T) {
	ranks, _ := fakeTeam(t, 1, Options{})
	r, ctx := ranks[0], patiently(t)
	var all sync.WaitGroup
	for range 32 {
		all.Go(func() {
			err := r.gpu.Run(ctx, func(s *cuda.Stream) error { return r.Queue(ctx, s, Broadcast(r.data, 0)) })
			if err != nil {
				t.Error(err)
			}
		})
	}
	all.Wait()
	if n := r.nccl.queued.Load(); n != 32 {
		t.Errorf("NCCL got %d calls", n)
	}
	OK(t, r.Close())
}

func TestWorkIsOrderedByItsBuffers(t *testing.T) {
	ranks, _ := fakeTeam(t, 1, Options{})
	r, ctx := ranks[0], patiently(t)
	side := Keep(r.gpu.NewStream())(t)
	result := Keep(mem.Upload(side, make([]float32, 8)))(t)
	OK(t, r.gpu.Wait(ctx))
	release := Block(t, r.stream)
	OK(t, r.Queue(ctx, r.stream, AllReduce(result, r.data, Sum)))
	OK(t, Err(r.data.Download(ctx, side))) // it is only read
	Fails(t, Err(result.Download(soon(t), side)), context.DeadlineExceeded)
	release()
	OK(t, Err(result.Download(ctx, side)))
}

func TestAWaitIsNotForLaterWork(t *testing.T) {
	ranks, _ := fakeTeam(t, 1, Options{})
	r, ctx := ranks[0], within(t, 10*time.Second)
	defer r.Abort()
	release := Block(t, r.stream)
	OK(t, r.sum(ctx))
	waiting := start(func() (bool, error) { return true, r.Wait(ctx) })
	eventually(t, "the wait", func() bool { return hasGoroutineIn("core.Point.park", "collective.(*Comm).wait(") })
	r.nccl.stuck.Store(true)
	OK(t, r.sum(ctx))
	release()
	OK(t, Err(waiting()))
}

func TestADeadPeerFailsEveryWaitUntilClose(t *testing.T) {
	testenv.Slow(t)
	ranks, _ := fakeTeam(t, 3, Options{})
	r, ctx := ranks[0], patiently(t)
	side, large := Keep(r.gpu.NewStream())(t), Keep(mem.Upload(r.stream, make([]float32, 1<<20)))(t)
	r.nccl.stuck.Store(true)
	OK(t, r.Queue(ctx, r.stream, AllReduce(large, large, Sum)))
	event := Keep(r.stream.Record())(t)
	early := start(func() ([]float32, error) { return large.Download(ctx, side) })
	time.Sleep(watchPause) // so that it is likely to be waiting; it must fail either way

	OK(t, ranks[2].seat.Close())
	Fails(t, r.Wait(ctx), ErrPeerLost, "rank 2 failed")
	for name, err := range map[string]error{
		"early": Err(early()), "queue": r.sum(ctx), "stream": r.stream.Wait(ctx), "done": Err(r.stream.Done()),
		"buffer": large.Wait(ctx), "event": event.Wait(ctx), "context": r.gpu.Wait(ctx),
		"download": Err(r.data.Download(ctx, side)),
	} {
		if !errors.Is(err, ErrAborted) || !errors.Is(err, ErrPeerLost) {
			t.Errorf("%s: %v", name, err)
		}
	}
	Fails(t, r.Close(), ErrPeerLost, "close the communicator")
	OK(t, Err(large.Download(ctx, side)))
}

func TestAWaitThatOutlastsCloseStillFails(t *testing.T) {
	ranks, _ := fakeTeam(t, 1, Options{})
	r, ctx := ranks[0], patiently(t)
	side, large := Keep(r.gpu.NewStream())(t), Keep(mem.Upload(r.stream, make([]float32, 1<<20)))(t)
	r.nccl.stuck.Store(true)
	OK(t, r.Queue(ctx, r.stream, AllReduce(large, large, Sum), AllReduce(r.data, r.data, Sum)))
	var release func()
	OK(t, side.Do(func(cu.Stream) error {
		release = Block(t, side) // as a kernel does that works on the results
		return nil
	}, large, r.data))
	event := Keep(side.Record())(t)
	waits := []struct {
		parkedIn string
		call     func() error
	}{
		{"staging.(*Transfer).inOnePiece", func() error { return Err(r.data.Download(ctx, side)) }},
		{"core.(*Work).Reserve", func() error { return Err(large.Download(ctx, Keep(r.gpu.NewStream())(t))) }},
		{"core.(*Timeline).Wait", func() error { return side.Wait(ctx) }},
		{"core.(*View).waitFor", func() error { return large.Wait(ctx) }},
		{"core.(*Event).Wait", func() error { return event.Wait(ctx) }},
		{"core.(*Context).Wait", func() error { return r.gpu.Wait(ctx) }},
	}
	var results []func() (bool, error)
	for _, w := range waits {
		results = append(results, start(func() (bool, error) { return true, w.call() }))
		eventually(t, w.parkedIn, func() bool { return hasGoroutineIn(w.parkedIn) })
	}
	r.Abort()
	Fails(t, r.Close(), ErrAborted)
	release()
	for i, result := range results {
		if err := Err(result()); !errors.Is(err, ErrAborted) {
			t.Errorf("the wait in %s gave %v", waits[i].parkedIn, err)
		}
	}
	OK(t, Err(large.Download(ctx, side)))
}

func TestQueueInADoPassesOneThatWaitsForIt(t *testing.T) {
	ranks, _ := fakeTeam(t, 1, Options{})
	r, ctx := ranks[0], within(t, 10*time.Second)
	var outside func() (bool, error)
	OK(t, r.stream.Do(func(cu.Stream) error {
		outside = start(func() (bool, error) { return true, r.sum(ctx) })
		eventually(t, "the other call", func() bool { return hasGoroutineIn("core.(*Open).await") })
		return r.sum(ctx)
	}, r.data))
	OK(t, Err(outside()))
	OK(t, r.Close())
}

func TestThePeersKnowBeforeAnyAbort(t *testing.T) {
	testenv.Slow(t)
	ranks, host := fakeTeam(t, 2, Options{})
	r, peer, ctx := ranks[0], ranks[1], patiently(t)
	r.nccl.onAbort = func() { Fails(t, peer.stream.Wait(ctx), ErrAborted) }
	OK(t, errors.Join(r.sum(ctx), peer.sum(ctx)))
	host.mu.Lock() // the news is slow
	r.Abort()
	time.Sleep(grace / 10)
	host.mu.Unlock()
	Fails(t, r.Close(), ErrAborted)
}

func TestWhatFailsACommunicator(t *testing.T) {
	shortenGrace(t)
	for name, c := range map[string]struct {
		timeout time.Duration
		happen  func(t *testing.T, r, peer *fakeRank, host *Host) error
		want    error
		phrase  string
	}{
		"the deadline of a wait": {0, func(t *testing.T, r, _ *fakeRank, _ *Host) error {
			r.nccl.stuck.Store(true)
			OK(t, r.sum(patiently(t)))
			return r.Wait(soon(t))
		}, context.DeadlineExceeded, "the work had not finished"},
		"the timeout": {time.Second, func(t *testing.T, r, _ *fakeRank, _ *Host) error {
			r.nccl.stuck.Store(true)
			OK(t, r.sum(patiently(t)))
			return r.stream.Wait(patiently(t))
		}, ErrPeerLost, "after the timeout of 1s"},
		"a peer that does not connect": {0, func(t *testing.T, r, _ *fakeRank, _ *Host) error {
			r.nccl.busy.Store(true)
			return r.sum(soon(t))
		}, context.DeadlineExceeded, "NCCL had not queued the work"},
		"a launch that blocks": {0, func(t *testing.T, r, _ *fakeRank, _ *Host) error {
			r.nccl.blocks.Store(true)
			return r.sum(soon(t))
		}, context.DeadlineExceeded, "NCCL had not queued the work"},
		"an error of NCCL's": {0, func(t *testing.T, r, _ *fakeRank, _ *Host) error {
			r.nccl.stuck.Store(true)
			OK(t, r.sum(patiently(t)))
			var err error = nccl.ErrRemoteError
			r.nccl.broken.Store(&err)
			return r.Wait(patiently(t))
		}, nccl.ErrRemoteError, "a peer was lost"},
		"a peer that closes early": {0, func(t *testing.T, r, peer *fakeRank, _ *Host) error {
			r.nccl.stuck.Store(true)
			OK(t, r.sum(patiently(t)))
			go peer.Close() //nolint:errcheck // it is not the rank under test
			return r.Wait(patiently(t))
		}, ErrPeerLost, "rank 1 has closed after 0 collective operations"},
		"a peer's Abort": {0, func(_ *testing.T, r, peer *fakeRank, _ *Host) error {
			peer.Abort()
			return r.Close()
		}, ErrPeerLost, "rank 1 failed: the program called Abort"},
		"the end of the host": {0, func(t *testing.T, r, _ *fakeRank, host *Host) error {
			OK(t, host.Close())
			return r.Close()
		}, ErrPeerLost, "the host of the communicator went away"},
	} {
		t.Run(name, func(t *testing.T) {
			if c.timeout != 0 {
				testenv.Slow(t)
			}
			ranks, host := fakeTeam(t, 2, Options{Timeout: c.timeout})
			r, peer := ranks[0], ranks[1]
			err := c.happen(t, r, peer, host)
			Fails(t, err, ErrAborted)
			Fails(t, err, c.want, c.phrase)
			eventually(t, "the peer's failure", func() bool { return peer.failure() != nil })
			_ = r.Close()
			if !isClosed(r.nccl.aborted) {
				t.Error("NCCL has not been aborted")
			}
			OK(t, r.gpu.Wait(patiently(t)))
		})
	}
}

func TestBuffersAreHeldWhileNCCLMayLaunch(t *testing.T) {
	testenv.Slow(t)
	ranks, _ := fakeTeam(t, 2, Options{})
	r := ranks[0]
	r.nccl.busy.Store(true)
	ctx, cancel := context.WithCancel(t.Context())
	queueing := start(func() (bool, error) { return true, r.sum(ctx) })
	eventually(t, "the call of NCCL", func() bool { return r.nccl.queued.Load() == 1 })
	cancel()
	Fails(t, Err(queueing()), context.Canceled)
	OK(t, r.data.FillAsync(r.stream, 1))
	if !isClosed(r.nccl.aborted) {
		t.Error("other work got the buffer before the abort")
	}
}

func TestCloseWaitsForTheOtherRanks(t *testing.T) {
	ranks, host := fakeTeam(t, 2, Options{})
	first, last := ranks[0], ranks[1]
	OK(t, first.sum(patiently(t)))
	closing := start(func() (bool, error) { return true, first.Close() })
	OK(t, last.sum(patiently(t)))
	eventually(t, "the news", func() bool {
		host.mu.Lock()
		defer host.mu.Unlock()
		return host.leaving[0]
	})
	OK(t, last.Wait(patiently(t)))
	if isClosed(first.nccl.aborted) {
		t.Error("the first rank has not waited")
	}
	OK(t, last.Close())
	OK(t, Err(closing()))
}

func TestCloseWaitsNoLongerThanTheTimeout(t *testing.T) {
	testenv.Slow(t)
	ranks, _ := fakeTeam(t, 2, Options{Timeout: time.Second})
	OK(t, ranks[0].Close())
	OK(t, ranks[1].Close())
}

func TestAGraphKeepsTheCommunicator(t *testing.T) {
	ranks, _ := fakeTeam(t, 1, Options{})
	r := ranks[0]
	g := Must(graph.Capture(r.gpu, func(s *cuda.Stream) error {
		return r.Queue(patiently(t), s, AllReduce(r.data, r.data, Sum))
	}))(t)
	OK(t, r.Close())
	if isClosed(r.nccl.aborted) {
		t.Error("it has gone before its graph")
	}
	OK(t, g.Close())
	if !isClosed(r.nccl.aborted) {
		t.Error("it has outlived its graph")
	}
}
