package collective

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/cudagen/cudagen/bindings/nccl"
	. "github.com/cudagen/cudagen/internal/testing/gputest"
	"github.com/cudagen/cudagen/internal/testing/testenv"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/graph"
	"github.com/cudagen/cudagen/wrappers/internal/core"
	"github.com/cudagen/cudagen/wrappers/mem"
)

// The fake NCCL finishes an operation at once, whatever the peers do. That is the worst that the real one could do.

func zeros[T any](t *testing.T, r *fakeRank, n int) *mem.Buffer[T] {
	return Keep(mem.Upload(r.stream, make([]T, n)))(t)
}

func reduceOf[T Number](n int, how Reduction) opOf {
	return func(t *testing.T, r *fakeRank) Op {
		b := zeros[T](t, r, n)
		return AllReduce(b, b, how)
	}
}

func moveOf[T any](op func(*mem.Buffer[T], int) Op, n, rank int) opOf {
	return func(t *testing.T, r *fakeRank) Op { return op(zeros[T](t, r, n), rank) }
}

type opOf func(t *testing.T, r *fakeRank) Op

// queueAnyhow is for a rank that may hear of the mismatch while it is still in Queue.
func queueAnyhow(t *testing.T, r *fakeRank, ops ...Op) {
	t.Helper()
	if err := r.Queue(patiently(t), r.stream, ops...); err != nil {
		Fails(t, err, ErrMismatch)
	}
}

// trustTheRounds leaves only the comparison to hold the waits for a rank's work so far, while its host is stopped.
func trustTheRounds(r *fakeRank) { r.guard.Rest() }

func TestRanksThatDisagreeAllFail(t *testing.T) {
	shortenGrace(t)
	sum := reduceOf[float32](8, Sum)
	const aSum = "an all-reduce (Sum) of 8 float32"
	for name, c := range map[string]struct {
		ops  [2]opOf
		want [2]string
	}{
		"kind":   {[2]opOf{sum, moveOf(Broadcast[float32], 8, 0)}, [2]string{aSum, "a broadcast of 8 float32 from rank 0"}},
		"length": {[2]opOf{sum, reduceOf[float32](4, Sum)}, [2]string{aSum, "an all-reduce (Sum) of 4 float32"}},
		"empty":  {[2]opOf{sum, reduceOf[float32](0, Sum)}, [2]string{aSum, "an all-reduce (Sum) of 0 float32"}},
		"type":   {[2]opOf{sum, reduceOf[int32](8, Sum)}, [2]string{aSum, "an all-reduce (Sum) of 8 int32"}},
		"reduction": {
			[2]opOf{sum, reduceOf[float32](8, Max)}, [2]string{aSum, "an all-reduce (Max) of 8 float32"},
		},
		"root": {
			[2]opOf{moveOf(Broadcast[int8], 8, 0), moveOf(Broadcast[int8], 8, 1)},
			[2]string{"a broadcast of 8 int8 from rank 0", "a broadcast of 8 int8 from rank 1"},
		},
		"length of a send": {
			[2]opOf{moveOf(Send[int8], 8, 1), moveOf(Receive[int8], 9, 0)},
			[2]string{"a send of 8 int8 to rank 1", "a receive of 9 int8 from rank 0"},
		},
		"type of a send": {
			[2]opOf{moveOf(Receive[mem.Float16], 8, 1), moveOf(Send[mem.BFloat16], 8, 0)},
			[2]string{"a receive of 8 Float16 from rank 1", "a send of 8 BFloat16 to rank 0"},
		},
		"a receive against a reduction": {
			[2]opOf{moveOf(Receive[int8], 8, 1), sum}, [2]string{"a receive of 8 int8 from rank 1", aSum},
		},
	} {
		t.Run(name, func(t *testing.T) {
			ranks, _ := fakeTeam(t, 3, Options{})
			ops := []Op{c.ops[0](t, ranks[0]), c.ops[1](t, ranks[1])}
			for i, op := range ops {
				queueAnyhow(t, ranks[i], op)
			}
			for i, op := range ops {
				if Must(plan([]Op{op}, i, 3))(t).hasResults { // or the stream has nothing that could be wrong
					Fails(t, ranks[i].stream.Wait(patiently(t)), ErrMismatch)
				}
				Fails(t, ranks[i].Wait(patiently(t)), ErrMismatch)
			}
			OK(t, forAll(ranks, func(_ int, r *fakeRank) error { // the third has queued nothing
				err := r.Close()
				Fails(t, err, ErrAborted)
				Fails(t, err, ErrMismatch, "rank 0 ", c.want[0], "rank 1 ", c.want[1])
				return r.stream.Wait(patiently(t))
			}))
		})
	}
}

func TestOnlyWhatWritesHasResults(t *testing.T) {
	ranks, _ := fakeTeam(t, 1, Options{})
	b, none := ranks[0].data, mem.Null[float32]()
	var got []bool
	for _, op := range []Op{
		AllReduce(b, b, Sum), Broadcast(b, 1), Reduce(b, b, Sum, 0), Receive(b, 1),
		AllReduce(none, none, Sum), Broadcast(b, 0), Reduce(b, b, Sum, 1), Send(b, 1),
	} {
		got = append(got, Must(plan([]Op{op}, 0, 2))(t).hasResults)
	}
	Equal(t, got, []bool{true, true, true, true, false, false, false, false})
}

func TestNoWaitPassesAResultThatHasNotBeenCompared(t *testing.T) {
	shortenGrace(t)
	ranks, host := fakeTeam(t, 2, Options{})
	r, peer := ranks[0], ranks[1]
	large, peerLarge := zeros[float32](t, r, 1<<20), zeros[float32](t, peer, 1<<20)
	resume := stop(t, host)
	OK(t, r.Queue(patiently(t), r.stream, AllReduce(large, large, Sum), AllReduce(r.data, r.data, Sum)))
	OK(t, peer.Queue(patiently(t), peer.stream, AllReduce(peer.data, peer.data, Sum), AllReduce(peerLarge, peerLarge, Sum)))
	trustTheRounds(r)
	waits := waitsOf(t, r, large)
	other, copied := Keep(r.gpu.NewStream())(t), zeros[float32](t, r, 8)
	OK(t, copied.CopyAsync(other, r.data))
	waits["wait for a copy"] = other.Wait
	allGive(soon(t), t, waits, context.DeadlineExceeded)
	resume()
	allGive(patiently(t), t, waits, ErrMismatch)
}

func TestWorkThatWaitsForAPeerHoldsNoOtherWait(t *testing.T) {
	shortenGrace(t)
	ranks, _ := fakeTeam(t, 2, Options{})
	r, peer, ctx := ranks[0], ranks[1], patiently(t)
	side, later := Keep(r.gpu.NewStream())(t), zeros[float32](t, r, 8)
	defer r.Abort()
	finish := make(chan struct{})
	r.nccl.spoiled = finish
	OK(t, errors.Join(r.sum(ctx), peer.sum(ctx)))
	r.nccl.stuck.Store(true)
	OK(t, r.Queue(ctx, r.stream, Receive(later, 1)))
	OK(t, Err(r.data.Download(ctx, side)))
	eventually(t, "the end of the other stream", func() bool { return Must(side.Done())(t) })

	OK(t, peer.Queue(ctx, peer.stream, Send(peer.data, 0)))
	close(finish)
	OK(t, Err(later.Download(ctx, side)))
	OK(t, closeAll(ranks))
}

func TestAWaitAsksAgainAfterAStall(t *testing.T) {
	shortenGrace(t)
	ranks, host := fakeTeam(t, 2, Options{})
	r, ctx := ranks[0], patiently(t)
	defer r.Abort()
	side := Keep(r.gpu.NewStream())(t)
	OK(t, side.Wait(ctx))
	stop(t, host) // so that no round wakes the wait
	r.nccl.stuck.Store(true)
	OK(t, r.sum(ctx))
	trustTheRounds(r)
	var waiting func() (bool, error)
	OK(t, core.Stall(func() error {
		waiting = start(func() (bool, error) { return true, side.Wait(ctx) })
		eventually(t, "the wait", func() bool { return hasGoroutineIn("awaitTrust", "core.(*Timeline).Wait") })
		return nil
	}))
	OK(t, Err(waiting()))
}

func TestASendHoldsOnlyTheWaitsOfItsCommunicator(t *testing.T) {
	shortenGrace(t)
	ranks, _ := fakeTeam(t, 2, Options{})
	r, ctx := ranks[0], patiently(t)
	OK(t, r.Queue(ctx, r.stream, Send(r.data, 1)))
	OK(t, r.stream.Wait(ctx))
	Fails(t, r.Wait(soon(t)), context.DeadlineExceeded)
}

func TestASendToARankThatHasClosedFails(t *testing.T) {
	shortenGrace(t)
	ranks, _ := fakeTeam(t, 2, Options{})
	r, ctx := ranks[0], patiently(t)
	OK(t, r.Queue(ctx, r.stream, Send(r.data, 1)))
	closing := start(func() (bool, error) { return true, ranks[1].Close() })
	Fails(t, r.Wait(ctx), ErrPeerLost, "rank 1 has closed", "rank 0 waits for it in a send of 8 float32 to rank 1")
	Fails(t, Err(closing()), ErrPeerLost)
}

func sentBy(r *fakeRank) int {
	r.outbox.mu.Lock()
	defer r.outbox.mu.Unlock()
	return r.outbox.atHost
}

func TestARankKeepsItsBacklogFromAHostThatIsStopped(t *testing.T) {
	testenv.Slow(t)
	shortenGrace(t)
	ranks, host := fakeTeam(t, 2, Options{})
	r, peer, ctx := ranks[0], ranks[1], patiently(t)
	const ahead = 2*window + 1
	empty := Broadcast(mem.Null[int8](), 0)
	resume := stop(t, host)
	eventually(t, "the last word", func() bool { return len(r.rounds) == 0 && !hasGoroutineIn("(*Comm).pause") })
	for range ahead {
		OK(t, r.Queue(ctx, r.stream, empty))
	}
	OK(t, r.sum(ctx))
	eventually(t, "a full window", func() bool { return sentBy(r) >= window })
	Equal(t, len(r.outbox.take(false)), 0)
	Equal(t, sentBy(r), window)
	nudge(r.rounds) // as if one had ended just before the host stopped
	eventually(t, "the wait for an echo", func() bool { return sentBy(r) > window && hasGoroutineIn("[select", "reportAll") })
	Equal(t, sentBy(r), 2*window)
	resume()

	for range ahead {
		OK(t, peer.Queue(ctx, peer.stream, empty))
	}
	queueAnyhow(t, peer, AllReduce(peer.data, peer.data, Min))
	Fails(t, r.Wait(ctx), ErrMismatch, "as collective operation 514,")
}

func TestAGroupMayBeLargerThanTheWindow(t *testing.T) {
	ranks, _ := fakeTeam(t, 2, Options{})
	ctx, none := patiently(t), mem.Null[int8]()
	OK(t, forAll(ranks, func(i int, r *fakeRank) error {
		sends, receives := slices.Repeat([]Op{Send(none, 1-i)}, window+1), slices.Repeat([]Op{Receive(none, 1-i)}, window+1)
		return errors.Join(r.Queue(ctx, r.stream, slices.Concat(sends, receives)...), r.sum(ctx), r.Wait(ctx))
	}))
	Equal(t, sentBy(ranks[0]), 0)
	OK(t, closeAll(ranks))
}

func TestGraphsRaiseNoFalseAlarm(t *testing.T) {
	shortenGrace(t)
	ranks, _ := fakeTeam(t, 3, Options{})
	ctx := patiently(t)
	record := func(r *fakeRank, how Reduction) *graph.Exec {
		g := Must(graph.Capture(r.gpu, func(s *cuda.Stream) error {
			return r.Queue(ctx, s, AllReduce(r.data, r.data, how))
		}))(t)
		defer g.Close()
		return Keep(g.Instantiate(graph.ExecOptions{}))(t)
	}
	// Two ranks capture in opposite orders, and the third not at all.
	sum0, max0 := record(ranks[0], Sum), record(ranks[0], Max)
	max1, sum1 := record(ranks[1], Max), record(ranks[1], Sum)
	direct := func(r *fakeRank, how Reduction) error { return r.Queue(ctx, r.stream, AllReduce(r.data, r.data, how)) }
	for range 2 {
		OK(t, errors.Join(sum0.Launch(ranks[0].stream), sum1.Launch(ranks[1].stream), direct(ranks[2], Sum)))
		OK(t, errors.Join(max0.Launch(ranks[0].stream), max1.Launch(ranks[1].stream), direct(ranks[2], Max)))
		OK(t, errors.Join(direct(ranks[0], Min), direct(ranks[1], Min), direct(ranks[2], Min)))
	}
	OK(t, forAll(ranks, func(_ int, r *fakeRank) error { return errors.Join(r.stream.Wait(ctx), r.Wait(ctx)) }))
	OK(t, errors.Join(sum0.Close(), max0.Close(), sum1.Close(), max1.Close()))
	OK(t, closeAll(ranks))
}

func TestAMismatchExplainsAnErrorOfNCCLs(t *testing.T) {
	shortenGrace(t)
	before := verdictPatience
	t.Cleanup(func() { verdictPatience = before })
	verdictPatience = time.Minute
	ranks, _ := fakeTeam(t, 2, Options{})
	r, peer := ranks[0], ranks[1]
	OK(t, r.sum(patiently(t)))
	var err error = nccl.ErrInvalidUsage
	r.nccl.broken.Store(&err)
	eventually(t, "NCCL's error", func() bool { return hasGoroutineIn("awaitVerdict") || r.failure() != nil })
	queueAnyhow(t, peer, AllReduce(peer.data, peer.data, Max))
	Fails(t, r.Wait(patiently(t)), ErrMismatch)
}

// The alarm of one rank can reach another in the same process before the host's news does.
func TestAMismatchKeepsItsNameWithinAProcess(t *testing.T) {
	shortenGrace(t)
	a, b, _ := twoTeams(t)
	OK(t, b[0].sum(patiently(t)))
	queueAnyhow(t, a[0], AllReduce(a[0].data, a[0].data, Sum))
	queueAnyhow(t, a[1], AllReduce(a[1].data, a[1].data, Max))
	Fails(t, b[0].Wait(patiently(t)), ErrMismatch, "a communicator that has failed")
}
