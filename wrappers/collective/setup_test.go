package collective

import (
	"context"
	"errors"
	"net"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/internal/hook"
	. "github.com/cudagen/cudagen/internal/testing/gputest"
	"github.com/cudagen/cudagen/wrappers/collective/internal/engine"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/cudatest"
	"github.com/cudagen/cudagen/wrappers/internal/core"
	"github.com/cudagen/cudagen/wrappers/mem"
)

func TestMain(m *testing.M) { Main(m) }

const loopback = "127.0.0.1:0"

// within returns a context that ends after d, or with the test.
func within(t testing.TB, d time.Duration) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), d)
	t.Cleanup(cancel)
	return ctx
}

// patiently is for a call that must end by itself.
func patiently(t testing.TB) context.Context { return within(t, 30*time.Second) }

// soon is for a call that only its deadline can end.
func soon(t *testing.T) context.Context { return within(t, 300*time.Millisecond) }

// shortenGrace comes before the ranks join.
func shortenGrace(t *testing.T) { setGrace(t, 50*time.Millisecond) }

func setGrace(t *testing.T, d time.Duration) {
	before := grace
	t.Cleanup(func() { grace = before })
	grace = d
}

// start runs f beside the test, and returns a function that waits for its results.
func start[T any](f func() (T, error)) func() (T, error) {
	result := sync.OnceValues(f)
	go result() //nolint:errcheck // the test asks again
	return result
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for ctx := patiently(t); !holds(); time.Sleep(time.Millisecond) {
		if ctx.Err() != nil {
			t.Fatalf("%s has not come about", what)
		}
	}
}

// freePort returns a port of the loopback address that was free a moment ago.
func freePort(t *testing.T) string {
	l := Must(net.Listen("tcp", loopback))(t)
	defer l.Close()
	_, port, _ := net.SplitHostPort(l.Addr().String())
	return port
}

// forgetNetwork gives the test a process in which nobody has joined yet.
func forgetNetwork(t testing.TB) {
	for _, name := range []string{"NCCL_SOCKET_IFNAME", "NCCL_SOCKET_FAMILY", "NCCL_RAS_ENABLE", "NCCL_COMM_BLOCKING"} {
		t.Setenv(name, "")
	}
	confined.name = ""
	t.Cleanup(func() { confined.name = "" })
}

// A fakeComm stands in for one of NCCL's communicators. It moves no data.
type fakeComm struct {
	t       testing.TB
	thread  uint32
	stuck   atomic.Bool // new work holds up its stream until the abort, as when a peer is missing
	busy    atomic.Bool // calls go on until the abort, as when a peer does not connect
	blocks  atomic.Bool // Queue itself waits for the abort
	broken  atomic.Pointer[error]
	started atomic.Bool
	queued  atomic.Int32
	onAbort func()
	aborted chan struct{}
	spoiled <-chan struct{} // ends stuck work too, as the abort of a peer can
}

func (f *fakeComm) checkCall() {
	select {
	case <-f.aborted:
		f.t.Error("NCCL was called after the abort")
	default:
	}
	if core.ThreadID() != f.thread {
		f.t.Error("NCCL was called on another thread than at the start")
	}
}

func (f *fakeComm) Queue(stream cu.Stream, calls []engine.Call) error {
	f.checkCall()
	defer f.queued.Add(int32(len(calls)))
	if f.blocks.Load() {
		<-f.aborted
	}
	if !f.stuck.Load() {
		return nil
	}
	fn, data := cu.NewHostFn(func() {
		select {
		case <-f.aborted:
		case <-f.spoiled:
		}
	})
	f.t.Cleanup(data.Release)
	return cu.LaunchHostFunc(stream, fn, data)
}

func (f *fakeComm) Busy() (bool, error) {
	f.checkCall()
	if err := f.broken.Load(); err != nil {
		return false, *err
	}
	return f.busy.Load(), nil
}

func (f *fakeComm) Close() error {
	if f.onAbort != nil {
		f.onAbort()
	}
	close(f.aborted)
	return nil
}

// A fakeRank is a device of the fake driver, with all that an operation needs.
type fakeRank struct {
	*Comm
	nccl   *fakeComm
	gpu    *cuda.Context
	stream *cuda.Stream
	data   *mem.Buffer[float32]
}

func (r *fakeRank) sum(ctx context.Context) error {
	return r.Queue(ctx, r.stream, AllReduce(r.data, r.data, Sum))
}

func newFakeRank(t testing.TB, gpu *cuda.Context) *fakeRank {
	r := &fakeRank{nccl: &fakeComm{t: t, aborted: make(chan struct{})}, gpu: gpu, stream: Keep(gpu.NewStream())(t)}
	r.data = Keep(mem.Upload(r.stream, make([]float32, 8)))(t)
	return r
}

// fakeRanks puts fakes in the place of the driver and of NCCL, and returns ranks that have yet to join.
// The first is in this process, and the others are as if each had its own.
func fakeRanks(t *testing.T, size int) []*fakeRank {
	Fake(t, cudatest.FakeOptions{Devices: size}) // it opens the first context
	return openRanks(t, size)
}

func openRanks(t testing.TB, size int) []*fakeRank {
	forgetNetwork(t)
	hook.ContextsAsProcesses.Store(true)
	defer hook.ContextsAsProcesses.Store(false)
	ranks := make([]*fakeRank, size)
	for i := range ranks {
		ranks[i] = newFakeRank(t, Keep(cuda.Open(i))(t))
	}
	fakeNCCL(t, ranks)
	return ranks
}

func fakeNCCL(t testing.TB, ranks []*fakeRank) {
	before := library
	t.Cleanup(func() { library = before })
	library.load = func() error { return nil }
	library.newKey = func() (engine.Key, error) { return engine.Key{0: 7, 127: 9}, nil }
	library.start = func(_ *cuda.Context, key engine.Key, rank, n int) (backend, error) {
		if key != (engine.Key{0: 7, 127: 9}) || n != len(ranks) {
			return nil, errors.New("NCCL got another key or size")
		}
		ranks[rank].nccl.thread = core.ThreadID()
		ranks[rank].nccl.started.Store(true)
		return ranks[rank].nccl, nil
	}
}

// fakeTeam returns ranks that have joined. They are closed with the test, which must itself look at how that goes.
func fakeTeam(t *testing.T, size int, opts Options) ([]*fakeRank, *Host) {
	ranks := fakeRanks(t, size)
	return ranks, joinAll(t, ranks, opts)
}

func joinAll(t testing.TB, ranks []*fakeRank, opts Options) *Host {
	host := Keep(Listen(loopback, len(ranks)))(t)
	ctx := patiently(t)
	OK(t, forAll(ranks, func(i int, r *fakeRank) (err error) {
		r.Comm, err = Join(ctx, r.gpu, host.ID(), i, opts)
		return err
	}))
	t.Cleanup(func() { _ = closeAll(ranks) })
	return host
}

func forAll(ranks []*fakeRank, f func(i int, r *fakeRank) error) error {
	errs := make([]error, len(ranks))
	var all sync.WaitGroup
	for i, r := range ranks {
		all.Go(func() { errs[i] = f(i, r) })
	}
	all.Wait()
	return errors.Join(errs...)
}

func closeAll(ranks []*fakeRank) error {
	return forAll(ranks, func(_ int, r *fakeRank) error { return r.Close() })
}

// hasGoroutineIn reports whether one goroutine is in, or was started by, functions with all of those in their names.
func hasGoroutineIn(names ...string) bool {
	stacks := make([]byte, 1<<20)
	for stack := range strings.SplitSeq(string(stacks[:runtime.Stack(stacks, true)]), "\n\n") {
		if !slices.ContainsFunc(names, func(name string) bool { return !strings.Contains(stack, name) }) {
			return true
		}
	}
	return false
}

// awaitBackground waits until a communicator whose Join has failed is gone.
func awaitBackground(t *testing.T) {
	t.Helper()
	eventually(t, "the end of the communicator", func() bool {
		return !hasGoroutineIn("collective.(*Comm).") && !hasGoroutineIn("collective.joinWithin")
	})
}
