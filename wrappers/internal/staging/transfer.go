// Package staging moves Go slices to and from a GPU through pinned memory of its own.
//
// The driver never sees the slice. Its own copy of pageable memory blocks a thread for as long as the stream is busy,
// fails for a slice that is partly registered, and could not be abandoned at a deadline.
package staging

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/cudagen/cudagen/wrappers/internal/core"
	"github.com/cudagen/cudagen/wrappers/internal/memop"
)

// A Way is a transfer's direction.
type Way bool

// The ways.
const (
	Up   Way = true // from the slice
	Down Way = false
)

func (w Way) String() string {
	if w == Up {
		return "upload"
	}
	return "download"
}

// A Transfer moves all of a slice to or from a view.
type Transfer struct {
	Way  Way
	View *core.View
	Data []byte
	// Copy queues the move of the bytes from lo up to hi of Data, which lie at the start of slot. It may run after Run has
	// returned. lo is a multiple of 4096.
	Copy func(q memop.Queue, slot memop.Side, lo, hi int) error
	// Host, unless it is nil, is the view's bytes in Data's order, which the CPU can copy by itself.
	Host []byte
}

// Run moves the data in the order of a stream. It is done with Data when it returns.
func (t *Transfer) Run(ctx context.Context, stream *core.Timeline) error {
	if t.Way == Up {
		return t.run(ctx, stream)
	}
	vigil, notices := stream.Domain().Vigil(), t.View.Notices()
	if err := t.run(ctx, stream); err != nil {
		return err
	}
	if err := vigil.Missed(); err != nil {
		return err
	}
	return notices.Await(ctx)
}

func (t *Transfer) run(ctx context.Context, stream *core.Timeline) error {
	held, err := stream.Hold() // and with it the context, which has the pinned memory
	if err != nil {
		return err
	}
	defer held.ReleaseLater()
	w := core.Work{Timeline: stream}
	mode := core.Read
	if t.Way == Up {
		mode = core.Write
	}
	if err := w.Use(t.View, mode); err != nil {
		return err
	}
	area := areaOf(stream.Context())
	switch {
	case len(t.Data) == 0 && t.Way == Up:
		return nil
	case len(t.Data) == 0:
		return stream.Wait(ctx)
	case t.Way == Up || t.Host == nil:
		s, err := area.takeSlot(ctx, len(t.Data))
		if err != nil {
			return err
		}
		if s != nil {
			defer area.giveSlot(s)
			return t.inOnePiece(ctx, &w, s)
		}
	}
	return t.inChunks(ctx, &w, area)
}

// inOnePiece queues the copy on the stream like any other work.
func (t *Transfer) inOnePiece(ctx context.Context, w *core.Work, s *slot) error {
	if t.Way == Up {
		copy(s.host, t.Data)
	}
	if err := s.queue(ctx, w, t.Copy, 0, len(t.Data)); err != nil || t.Way == Up {
		return err
	}
	if err := w.Timeline.Settle(ctx, s.busy); err != nil {
		return err
	}
	copy(t.Data, s.host)
	return nil
}

// inChunks waits for all that comes first, and then copies on a stream where nothing can get between the chunks and keep
// their pinned memory from everyone else.
func (t *Transfer) inChunks(ctx context.Context, w *core.Work, area *area) error {
	stream := w.Timeline
	if err := stream.Settle(ctx, stream.Now()); err != nil {
		return err
	}
	w.Timeline = stream.Domain().Transfers()
	reserved, err := w.Reserve(ctx)
	if err != nil {
		return err
	}
	if t.Host != nil {
		defer reserved.Release(true)
		return t.byCPU(ctx)
	}
	err = t.throughLanes(ctx, w.Timeline, area)
	reserved.Release(err == nil)
	return err
}

func (t *Transfer) byCPU(ctx context.Context) error {
	to, from := t.Data, t.Host
	if t.Way == Up {
		to, from = from, to
	}
	for at := 0; at < len(to); at += laneSlotSize {
		if at > 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		copy(to[at:], from[at:min(at+laneSlotSize, len(from))])
	}
	return nil
}

// plan returns how many lanes move size bytes, and in what chunks. One lane is fastest with chunks that stay in its CPU's
// cache. Several take turns in the driver, so theirs are larger.
func plan(size int) (lanes, chunk int) {
	lanes = min(max(size/(4<<20), 2), maxLanes, runtime.GOMAXPROCS(0))
	if size < 3<<20 || lanes == 1 {
		return 1, 256 << 10
	}
	return lanes, min(max(size/(4*lanes)&^4095, 1<<20), laneSlotSize)
}

// A job is a transfer in chunks. Its lanes take chunks until none is left or one of them fails.
type job struct {
	Transfer
	ctx    context.Context
	stream *core.Timeline
	chunk  int
	taken  atomic.Int64
	err    atomic.Pointer[error]
}

func (j *job) next() (lo, hi int, ok bool) {
	lo = int(j.taken.Add(1)-1) * j.chunk
	return lo, min(lo+j.chunk, len(j.Data)), lo < len(j.Data) && j.err.Load() == nil
}

// throughLanes runs the transfer on one lane that it waits for, and on as many more as are free and useful:
// one CPU cannot feed the bus.
func (t *Transfer) throughLanes(ctx context.Context, stream *core.Timeline, area *area) error {
	lanes, chunk := plan(len(t.Data))
	j := &job{Transfer: *t, ctx: ctx, stream: stream, chunk: chunk}
	run := func() {
		l := area.takeLane()
		defer area.giveLane(l)
		if err := l.run(j, area); err != nil {
			j.err.CompareAndSwap(nil, &err)
		}
	}
	select {
	case area.permits <- struct{}{}:
	case <-ctx.Done():
		return ctx.Err()
	}
	var others sync.WaitGroup
	for range lanes - 1 {
		select {
		case area.permits <- struct{}{}:
			others.Go(run)
		default:
		}
	}
	run()
	others.Wait()
	if err := j.err.Load(); err != nil {
		return *err
	}
	return nil
}
