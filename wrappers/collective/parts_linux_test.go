package collective

import (
	"context"
	"fmt"
	"net"
	"os"
	"slices"
	"strconv"
	"syscall"
	"testing"
	"time"

	. "github.com/cudagen/cudagen/internal/testing/gputest"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/graph"
	"github.com/cudagen/cudagen/wrappers/mem"
)

// An actor is one rank on the GPU, in a process of its own.
type actor struct {
	*Env
	comm *Comm
	ctx  context.Context
	rank int
}

func TestPart(t *testing.T) {
	part := map[string]func(*actor){
		"operations": (*actor).operations, "twice": (*actor).twice, "jilted": (*actor).jilted,
		"survivor": (*actor).survivor, "survivor of a graph": (*actor).survivorOfAGraph, "idle peer": (*actor).idlePeer,
		"impatient": (*actor).impatient, "disagreeing": (*actor).disagreeing,
		"flood of calls": func(a *actor) { a.flood(false) }, "flood of launches": func(a *actor) { a.flood(true) },
	}[os.Getenv("CUDAGEN_TEST_PART")]
	if part == nil {
		return // it is no child of another test
	}
	// NCCL lets ranks share a GPU only if it takes them to be on different machines.
	t.Setenv("NCCL_HOSTID", "rank"+os.Getenv("RANK"))
	part(&actor{Env: GPU(t), ctx: t.Context(), rank: Must(strconv.Atoi(os.Getenv("RANK")))(t)})
}

func (a *actor) tryJoin(ctx context.Context, opts Options) (err error) {
	if id := os.Getenv("CUDAGEN_TEST_ID"); id != "" {
		a.comm, err = Join(ctx, a.GPU, ID(id), a.rank, opts)
	} else {
		a.comm, err = JoinEnv(ctx, a.GPU, opts)
	}
	return err
}

func (a *actor) join() { OK(a.T, a.tryJoin(a.ctx, Options{})) }

func (a *actor) joinImpatiently(timeout time.Duration) {
	a.join() // so that the ranks are in step for the short timeout
	OK(a.T, a.comm.Close())
	OK(a.T, a.tryJoin(a.ctx, Options{Timeout: timeout}))
}

func (a *actor) queue(ops ...Op) {
	a.T.Helper()
	OK(a.T, a.comm.Queue(a.ctx, a.Stream, ops...))
}

func upload[T any](a *actor, data ...T) *mem.Buffer[T] { return Keep(mem.Upload(a.Stream, data))(a.T) }

func expect[T comparable](a *actor, what string, b *mem.Buffer[T], want ...T) {
	a.T.Helper()
	if got := Must(b.Download(a.ctx, a.Stream))(a.T); !slices.Equal(got, want) {
		a.T.Errorf("%s of %T gives %v, want %v", what, want, got[:min(len(got), 12)], want[:min(len(want), 12)])
	}
}

func each[T any](n int, f func(i int) T) []T {
	values := make([]T, n)
	for i := range values {
		values[i] = f(i)
	}
	return values
}

// sum checks one small all-reduce.
func (a *actor) sum() {
	a.T.Helper()
	b := upload(a, int32(1))
	a.queue(AllReduce(b, b, Sum))
	expect(a, "a sum", b, int32(a.comm.Size()))
}

func (a *actor) operations() {
	a.join()
	a.reductions()
	a.collectives()
	a.ring()
	a.replays()
	a.checkListeners()
	if a.comm.Size() == 2 {
		a.beyond2To31()
		a.twoCommunicators()
	}
	OK(a.T, a.comm.Wait(a.ctx))
	a.sumAndClose()
}

// sumAndClose leaves it to Close to wait for the work.
func (a *actor) sumAndClose() {
	b, size := upload(a, slices.Repeat([]int32{1}, 1<<20)...), int32(a.comm.Size())
	a.queue(AllReduce(b, b, Sum))
	OK(a.T, a.comm.Close())
	expect(a, "the last sum", b, slices.Repeat([]int32{size}, 1<<20)...)
}

func (a *actor) reductions() {
	reduceAll(a, func(x float64) int8 { return int8(x) }, -1)
	reduceAll(a, func(x float64) int32 { return int32(x) }, -1)
	reduceAll(a, func(x float64) int64 { return int64(x) }, -1)
	reduceAll(a, func(x float64) uint8 { return uint8(x) }, 1)
	reduceAll(a, func(x float64) uint32 { return uint32(x) }, 1)
	reduceAll(a, func(x float64) uint64 { return uint64(x) }, 1)
	reduceAll(a, func(x float64) float32 { return float32(x) }, -0.5)
	reduceAll(a, func(x float64) float64 { return x }, -0.5)
	reduceAll(a, func(x float64) mem.Float16 { return mem.NewFloat16(float32(x)) }, -0.5)
	reduceAll(a, func(x float64) mem.BFloat16 { return mem.NewBFloat16(float32(x)) }, -0.5)
}

// reduceAll checks each reduction of one type, in one group. The ranks have first, 2, 3 and 4.
func reduceAll[T Number](a *actor, from func(float64) T, first float64) {
	values := []float64{first, 2, 3, 4}[:a.comm.Size()]
	want := map[Reduction]float64{Sum: 0, Product: 1, Max: slices.Max(values), Min: slices.Min(values)}
	for _, x := range values {
		want[Sum] += x
		want[Product] *= x
	}
	if from(0.5) != from(0) {
		want[Average] = want[Sum] / float64(len(values))
	}
	const n = 7
	src := upload(a, slices.Repeat([]T{from(values[a.rank])}, n)...)
	results := each(len(want), func(int) *mem.Buffer[T] { return upload(a, make([]T, n+1)...) })
	one := func(r int) Op { return AllReduce(Must(results[r].View(0, n))(a.T), src, Reduction(r)) }
	a.queue(each(len(want), one)...)
	for r, x := range want {
		expect(a, fmt.Sprint("reduction ", r), results[r], append(slices.Repeat([]T{from(x)}, n), from(0))...)
	}
}

func (a *actor) collectives() {
	const n = 100_003
	size, root := a.comm.Size(), a.comm.Size()-1
	mine := func(i int) int64 { return int64(i*10 + a.rank) }
	total := func(i int) int64 { return int64(i*10*size + size*(size-1)/2) }
	part := func(b *mem.Buffer[int64]) *mem.Buffer[int64] { return Must(b.View(a.rank*n, a.rank*n+n))(a.T) }

	type odd [3]byte
	shared := upload(a, each(n, func(i int) odd { return odd{byte(i), byte(a.rank), 3} })...)
	a.queue(Broadcast(shared, root))
	expect(a, "a broadcast", shared, each(n, func(i int) odd { return odd{byte(i), byte(root), 3} })...)

	src, dst := upload(a, each(n, mine)...), upload(a, make([]int64, n)...)
	if a.rank == root {
		a.queue(Reduce(dst, src, Sum, root))
		expect(a, "a reduce", dst, each(n, total)...)
	} else {
		a.queue(Reduce(nil, src, Sum, root))
	}
	expect(a, "the source of a reduce", src, each(n, mine)...)

	all := upload(a, make([]int64, n*size)...)
	a.queue(AllGather(all, src))
	expect(a, "an all-gather", all, each(n*size, func(i int) int64 { return int64(i%n*10 + i/n) })...)

	all = upload(a, each(n*size, mine)...)
	a.queue(ReduceScatter(dst, all, Sum))
	expect(a, "a reduce-scatter", dst, each(n, func(i int) int64 { return total(a.rank*n + i) })...)

	// Only their buffer orders these, on two streams.
	side := Keep(a.GPU.NewStream())(a.T)
	OK(a.T, a.comm.Queue(a.ctx, side, ReduceScatter(part(all), all, Sum)))
	OK(a.T, a.comm.Queue(a.ctx, side, AllGather(all, part(all)), AllReduce(mem.Null[int64](), mem.Null[int64](), Sum)))
	expect(a, "both in place", all, each(n*size, total)...)
}

func (a *actor) ring() {
	const n = 300_001
	size := a.comm.Size()
	next, previous := (a.rank+1)%size, (a.rank+size-1)%size
	out, in := upload(a, each(n, func(i int) int { return i + a.rank })...), upload(a, make([]int, n)...)
	a.queue(Send(out, next), Receive(in, previous))
	expect(a, "a ring", in, each(n, func(i int) int { return i + previous })...)
	switch {
	case a.rank == 0 && size > 1:
		a.queue(Receive(out, 1))
		expect(a, "a lone receive", out, each(n, func(i int) int { return i + 1 })...)
	case a.rank == 1:
		a.queue(Send(out, 0))
	}
}

func (a *actor) capture(ops ...Op) *graph.Exec {
	g := Must(graph.Capture(a.GPU, func(s *cuda.Stream) error { return a.comm.Queue(a.ctx, s, ops...) }))(a.T)
	defer g.Close()
	return Must(g.Instantiate(graph.ExecOptions{}))(a.T)
}

func (a *actor) replays() {
	b, size := upload(a, 1.0, 2.0), float64(a.comm.Size())
	exec := a.capture(AllReduce(b, b, Sum))
	OK(a.T, exec.Launch(a.Stream))
	a.queue(AllReduce(b, b, Sum))
	OK(a.T, exec.Launch(a.Stream))
	OK(a.T, exec.Close())
	expect(a, "two launches around a call", b, size*size*size, 2*size*size*size)
}

func (a *actor) beyond2To31() {
	const n = 1<<31 + 5
	b := Keep(mem.Alloc[uint8](a.GPU, n))(a.T)
	OK(a.T, b.FillAsync(a.Stream, uint8(a.rank+1)))
	a.queue(Reduce(b, b, Sum, 0))
	if a.rank == 0 {
		expect(a, "the end of a long reduce", Must(b.View(n-8, n))(a.T), 3, 3, 3, 3, 3, 3, 3, 3)
	}
}

func (a *actor) twoCommunicators() {
	other := *a
	other.comm = Must(Join(a.ctx, a.GPU, ID(os.Getenv("CUDAGEN_TEST_AGAIN")), a.rank, Options{}))(a.T)
	other.sum()
	a.sum()
	other.sumAndClose()
}

// checkListeners looks at the process's own descriptors.
func (a *actor) checkListeners() {
	found := 0
	for _, entry := range Must(os.ReadDir("/proc/self/fd"))(a.T) {
		fd, _ := strconv.Atoi(entry.Name())
		if listens, _ := syscall.GetsockoptInt(fd, syscall.SOL_SOCKET, syscall.SO_ACCEPTCONN); listens != 1 {
			continue
		}
		switch name, _ := syscall.Getsockname(fd); name := name.(type) {
		case *syscall.SockaddrInet4:
			found++
			if name.Addr != [4]byte{127, 0, 0, 1} || name.Port == 28028 { // that port is for NCCL's diagnosis
				a.T.Errorf("it listens on %v:%d", net.IP(name.Addr[:]), name.Port)
			}
		case *syscall.SockaddrInet6:
			a.T.Errorf("it listens on [%v]:%d", net.IP(name.Addr[:]), name.Port)
		}
	}
	if found == 0 {
		a.T.Error("none of NCCL's sockets was found")
	}
}

func (a *actor) twice() {
	a.T.Log("the agent keeps its store:", os.Getenv("TORCHELASTIC_USE_AGENT_STORE"))
	for range 2 {
		a.join()
		a.checkListeners()
		a.sumAndClose()
	}
}

func (a *actor) jilted() {
	OK(a.T, library.load())
	err := a.tryJoin(within(a.T, 3*time.Second), Options{})
	a.T.Log(err)
	Fails(a.T, err, ErrPeerLost)
	Fails(a.T, err, context.DeadlineExceeded)
	awaitBackground(a.T)
	expect(a, "an upload afterwards", upload(a, 7), 7)
}

// reduceUntilLost gives its cue with reductions in flight. Each result that it gets without an error must be right.
func (a *actor) reduceUntilLost(b *mem.Buffer[int32], reduce func() error) {
	got, want := make([]int32, b.Len()), int32(1)
	const rounds = 8
	for range rounds {
		want *= int32(a.comm.Size())
	}
	for i := 0; ; i++ {
		OK(a.T, b.FillAsync(a.Stream, 1))
		for range rounds {
			if err := reduce(); err != nil {
				Fails(a.T, err, ErrPeerLost)
			}
		}
		if i == 1 {
			fmt.Println("cue")
		}
		// This has no deadline, and knows nothing of the communicator.
		if err := b.Read(context.Background(), a.Stream, got); err != nil {
			a.T.Log(err)
			Fails(a.T, err, ErrPeerLost)
			Fails(a.T, a.comm.Wait(a.ctx), ErrPeerLost)
			return
		}
		if at := slices.IndexFunc(got, func(x int32) bool { return x != want }); at >= 0 {
			a.T.Fatalf("element %d is silently %d, want %d", at, got[at], want)
		}
	}
}

func (a *actor) survivor() {
	a.join()
	b := upload(a, make([]int32, 1<<20)...)
	a.reduceUntilLost(b, func() error { return a.comm.Queue(a.ctx, a.Stream, AllReduce(b, b, Sum)) })
	Fails(a.T, a.comm.Close(), ErrPeerLost)

	a.comm = Must(Join(a.ctx, a.GPU, ID(os.Getenv("CUDAGEN_TEST_AGAIN")), a.rank, Options{}))(a.T)
	a.sumAndClose()
}

// impatient has rank 1 abort long before the others would.
func (a *actor) impatient() {
	timeout := 12 * time.Second
	if a.rank == 1 {
		timeout /= 2
	}
	a.joinImpatiently(timeout)
	b := upload(a, make([]int32, 1024)...)
	a.reduceUntilLost(b, func() error { return a.comm.Queue(a.ctx, a.Stream, AllReduce(b, b, Sum)) })
	Fails(a.T, a.comm.Close(), ErrPeerLost)
}

func (a *actor) survivorOfAGraph() {
	a.join()
	b := upload(a, make([]int32, 1<<20)...)
	exec := a.capture(AllReduce(b, b, Sum))
	a.reduceUntilLost(b, func() error { return exec.Launch(a.Stream) })
	OK(a.T, exec.Close())
	Fails(a.T, a.comm.Close(), ErrPeerLost)
	expect(a, "an upload afterwards", upload(a, 7), 7)
}

// idlePeer has rank 1 sit out an operation: first one that needs a connection, and then one that only needs its kernel.
func (a *actor) idlePeer() {
	b := upload(a, int32(1))
	for _, connected := range []bool{false, true} {
		a.join()
		if connected {
			a.sum()
		}
		if a.rank == 0 {
			ctx := within(a.T, time.Second)
			err := a.comm.Queue(ctx, a.Stream, AllReduce(b, b, Sum))
			if err == nil {
				err = a.comm.Wait(ctx)
			}
			a.T.Log(err)
			Fails(a.T, err, context.DeadlineExceeded)
		} else {
			<-a.comm.failed
		}
		Fails(a.T, a.comm.Close(), ErrPeerLost)
		OK(a.T, a.GPU.Wait(a.ctx))
	}
}

// flood has rank 0 queue more than its stream holds, with no deadline, while rank 1 sits out. Only the timeout is left.
func (a *actor) flood(byGraph bool) {
	a.joinImpatiently(3 * time.Second)
	a.sum()
	b := upload(a, int32(1))
	exec := a.capture(AllReduce(b, b, Sum))
	for i := 0; a.rank == 0 && i < 100_000 && a.comm.failure() == nil; i++ {
		if byGraph {
			OK(a.T, exec.Launch(a.Stream))
		} else if err := a.comm.Queue(a.ctx, a.Stream, AllReduce(b, b, Sum)); err != nil {
			Fails(a.T, err, context.DeadlineExceeded)
		}
	}
	<-a.comm.failed
	Fails(a.T, Err(b.Download(a.ctx, a.Stream)), ErrPeerLost, "deadline exceeded")
	OK(a.T, exec.Close())
	Fails(a.T, a.comm.Close(), ErrPeerLost)
	expect(a, "an upload afterwards", upload(a, 7), 7)
}

// disagreeing has two ranks differ in one way. It assumes nothing of NCCL, which may finish, hang or report an error.
func (a *actor) disagreeing() {
	floats, ints := upload(a, make([]float32, 1024)...), upload(a, make([]int32, 1024)...)
	part := func(n int) *mem.Buffer[float32] { return Must(floats.View(0, n))(a.T) }
	sum := AllReduce(part(8), part(8), Sum)
	c := map[string]struct {
		ops  [2]Op
		want []string
	}{
		"reduction": {[2]Op{sum, AllReduce(part(8), part(8), Max)}, []string{"(Sum) of 8", "(Max) of 8"}},
		"length":    {[2]Op{sum, AllReduce(part(4), part(4), Sum)}, []string{"of 8 float32", "of 4 float32"}},
		"type":      {[2]Op{Send(ints, 1), Receive(floats, 0)}, []string{"send of 1024 int32", "receive of 1024 float32"}},
		"kind":      {[2]Op{sum, Receive(floats, 0)}, []string{"an all-reduce", "a receive"}},
	}[os.Getenv("CUDAGEN_TEST_DIFFERENCE")]
	a.join()
	a.sum()
	op := c.ops[a.rank]
	if err := a.comm.Queue(a.ctx, a.Stream, op); err != nil {
		Fails(a.T, err, ErrMismatch, c.want...)
	}
	if op.verb != send {
		Fails(a.T, Err(floats.Download(a.ctx, a.Stream)), ErrMismatch, c.want...)
	}
	Fails(a.T, a.comm.Wait(a.ctx), ErrMismatch, c.want...)
	Fails(a.T, a.comm.Close(), ErrAborted)
	expect(a, "an upload afterwards", upload(a, 7), 7)
}
