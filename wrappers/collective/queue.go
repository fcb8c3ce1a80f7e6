package collective

import (
	"context"
	"time"

	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/core"
)

// Queue puts operations on a stream, and returns without waiting for them to run. Several are one group: they run
// together, so that a rank can send and receive at once, and none may write what another of them uses.
//
// The first operation that needs a connection waits here until the peer queues its own. If ctx ends, the ranks are out
// of step, so that aborts the communicator. A refused argument queues nothing, and leaves it usable.
//
// Queue does not wait for the ranks' operations to be compared. If they disagree, the waits return [ErrMismatch].
func (c *Comm) Queue(ctx context.Context, s *cuda.Stream, ops ...Op) error {
	return cuda.Wrap("queue "+nameOf(ops), c.queue(ctx, s, ops))
}

func (c *Comm) queue(ctx context.Context, s *cuda.Stream, ops []Op) error {
	if err := c.check(); err != nil {
		return err
	}
	t := core.Reveal(s)
	if err := t.Check(); err != nil {
		return err
	}
	if t.Domain() != c.domain() {
		return cuda.Wrap("use the stream", cuda.ErrWrongContext)
	}
	g, err := plan(ops, c.Rank(), c.Size())
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	giveUp := func() { c.fail(lost("NCCL had not queued the work: %w", ctx.Err())) }
	if ctx.Err() != nil {
		giveUp()
		return c.check()
	}
	defer context.AfterFunc(ctx, giveUp)()
	return c.inTurn(func() error { return c.enqueue(s, g) })
}

// inTurn runs f after the calls that came before. At a failure it returns at once, and f goes on.
func (c *Comm) inTurn(f func() error) error {
	if core.InSection() {
		return c.inSection(f)
	}
	select {
	case c.turn <- struct{}{}:
	case <-c.failed:
		return c.failure()
	}
	result := make(chan error, 1)
	go func() {
		err := f()
		<-c.turn
		result <- err
	}()
	select {
	case err := <-result:
		return err
	case <-c.failed:
		return c.failure()
	}
}

// inSection is inTurn inside a Stream.Do, whose buffers no other goroutine can get. So f runs on this one, and does not
// wait for the turn, whose holder may be waiting for those buffers. Their use of order still keeps the two apart.
func (c *Comm) inSection(f func() error) error {
	select {
	case c.turn <- struct{}{}:
		defer func() { <-c.turn }()
	default:
	}
	return f()
}

var errForeignCapture = cuda.Refusal(cuda.ErrStreamCaptureUnsupported,
	"another library is capturing the stream, and its graph could outlive the communicator; use graph.Capture")

// enqueue holds the stream and the buffers for as long as NCCL may still launch something with them.
func (c *Comm) enqueue(s *cuda.Stream, g group) error {
	c.begun.Add(1)
	defer c.ended.Add(1)
	var w cuda.Work
	if err := w.Begin(s); err != nil {
		return err
	}
	defer w.End()
	captured, err := w.Queue().Capturing()
	if err != nil {
		return err
	}
	if captured && core.Reveal(s).Capture() == nil {
		return errForeignCapture
	}
	for _, o := range append(g.operands, &c.order) {
		if _, err := w.Use(o); err != nil {
			return err
		}
	}
	if c.Size() == 1 {
		g.signatures = nil // there is nobody to disagree with
	}
	if len(g.calls) == 0 && len(g.signatures) == 0 {
		return nil
	}
	return c.submit(request{g, core.Reveal(s), captured, make(chan struct{})})
}

func (c *Comm) submit(r request) error {
	select {
	case c.requests <- r:
	case <-c.failed:
		return c.failure()
	}
	select {
	case <-r.queued:
		return nil
	case <-c.failed:
	}
	// An abort first stops NCCL's launches, and then waits until its graphs are gone. Those may be waiting for us.
	var long <-chan time.Time
	if _, captured := c.history(); captured {
		long = time.After(3 * grace)
	}
	select {
	case <-c.aborted:
	case <-long:
	}
	return c.failure()
}
