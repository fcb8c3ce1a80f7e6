package cuda

import (
	"context"
	"sync/atomic"

	"github.com/cudagen/cudagen/bindings/cu"
)

// A timeline knows how far a stream's work has come. It outlives the raw stream, so that memory can
// be freed after the work of a stream that is already closed.
type timeline struct {
	queued   atomic.Uint64 // counts what has been queued
	finished atomic.Uint64 // how much of that is known to be done
	drained  atomic.Bool   // the stream is closed and its work is done

	lock    chan struct{} // guards the rest; a channel, so that waiting for it can be cancelled
	marks   []*mark       // not yet reached, oldest first
	retired bool          // the raw stream is gone, and the last mark ends its work
	round   uint64        // when the poller last asked
}

// A mark is an event behind the first count pieces of a stream's work. All who wait for those share it.
type mark struct {
	stream  *Stream
	count   uint64
	event   cu.Event
	err     error // set before reached
	reached atomic.Bool
}

func (s *Stream) tryLock() bool {
	select {
	case s.lock <- struct{}{}:
		return true
	default:
		return false
	}
}

func (s *Stream) acquire(ctx context.Context) error {
	if s.tryLock() {
		return nil
	}
	select {
	case s.lock <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *Stream) unlock() { <-s.lock }

// now returns the count that stands for all work so far. Others may queue work on an exposed stream unseen.
func (s *Stream) now() uint64 {
	if s.exposed.Load() {
		return s.queued.Add(1)
	}
	return s.queued.Load()
}

func (s *Stream) finish(count uint64) {
	for old := s.finished.Load(); old < count && !s.finished.CompareAndSwap(old, count); {
		old = s.finished.Load()
	}
}

// query asks the driver whether the stream is idle. The caller holds the stream, or its lock while it is not retired.
func (s *Stream) query() (bool, error) {
	if s.capture != nil {
		return false, errCapturing
	}
	count := s.queued.Load()
	done, err := ready(s.queue().OnStream().StreamQuery(s.raw))
	if done {
		s.finish(count)
	}
	s.context.noteFault(err)
	return done, err
}

func (s *Stream) queryUnheld() (bool, error) {
	if !s.tryLock() {
		return false, nil
	}
	defer s.unlock()
	if !s.retired {
		return s.query()
	}
	err := s.advanceLocked()
	return len(s.marks) == 0, err
}

// markLocked returns a mark behind the first count pieces of work, or nil if they are known to be done.
func (s *Stream) markLocked(count uint64) (*mark, error) {
	if s.capture != nil {
		return nil, errCapturing
	}
	if s.finished.Load() >= count {
		return nil, nil
	}
	if n := len(s.marks); n > 0 && (s.retired || s.marks[n-1].count >= count) {
		return s.marks[n-1], nil
	}
	if s.retired {
		return nil, nil
	}
	if err := s.advanceLocked(); err != nil { // marks that nobody waits for end here
		return nil, err
	}
	event, err := s.context.takeEvent()
	if err != nil {
		return nil, err
	}
	m := &mark{stream: s, count: s.queued.Load(), event: event}
	if err := s.context.In().EventRecord(event, s.raw); err != nil {
		s.context.returnEvent(event)
		return nil, err
	}
	s.marks = append(s.marks, m)
	return m, nil
}

// advanceLocked ends the marks that have been reached. A fault ends all of them; any other error leaves them as they are.
func (s *Stream) advanceLocked() error {
	for len(s.marks) > 0 {
		done, err := ready(s.context.In().EventQuery(s.marks[0].event))
		if !done && !isFault(err) {
			return err
		}
		// It returns at once. A pool gives up freed memory only after a synchronize, never after a query.
		_ = s.context.In().EventSynchronize(s.marks[0].event)
		s.popLocked(err)
	}
	return nil
}

func (s *Stream) popLocked(err error) {
	m := s.marks[0]
	if m.err = err; err == nil {
		s.finish(m.count)
	}
	s.context.noteFault(err)
	m.reached.Store(true)
	s.context.returnEvent(m.event)
	s.marks[0], s.marks = nil, s.marks[1:]
	s.drained.Store(s.retired && len(s.marks) == 0)
}

// poll asks about a stream once a round, however many marks it has. It never waits for the lock.
func (m *mark) poll(round uint64) (bool, error) {
	if s := m.stream; !m.reached.Load() {
		if !s.tryLock() {
			return false, nil
		}
		defer s.unlock()
		if round == 0 || s.round != round {
			s.round = round
			if err := s.advanceLocked(); err != nil {
				return false, err
			}
		}
	}
	if !m.reached.Load() {
		return false, nil
	}
	return true, m.err
}

// wait waits for the stream's work so far. query is s.query, or s.queryUnheld if the caller does not hold the stream.
func (s *Stream) wait(ctx context.Context, query func() (bool, error)) error {
	if s.capture != nil {
		return errCapturing
	}
	count := s.now()
	if s.finished.Load() >= count || s.drained.Load() {
		return nil
	}
	if done, err := spin(ctx, query); done || err != nil {
		return err
	}
	m, err := s.mark(ctx, count)
	if m == nil {
		return err
	}
	return park(ctx, m)
}

// markers bounds the threads that waiters can tie up in the driver, which may be busy with another call.
var markers = make(chan struct{}, 16)

func (s *Stream) mark(ctx context.Context, count uint64) (*mark, error) {
	if err := s.acquire(ctx); err != nil {
		return nil, err
	}
	defer s.unlock()
	select {
	case markers <- struct{}{}:
		defer func() { <-markers }()
		return s.markLocked(count)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// settle is wait by way of a new mark, so that the pools learn of the stream's frees.
func (s *Stream) settle(ctx context.Context) error {
	if s.capture != nil {
		return nil
	}
	m, err := s.mark(ctx, s.queued.Add(1))
	if m == nil {
		return err
	}
	return await(ctx, m)
}

func waitAll(ctx context.Context, streams []*Stream) error {
	for _, s := range streams {
		if s.capture != nil {
			continue
		}
		if err := s.context.orFault(s.wait(ctx, s.queryUnheld)); err != nil {
			return err
		}
	}
	return nil
}

// precede makes q's later work wait for the stream's work so far.
func (s *Stream) precede(q Queue) error {
	count := s.now()
	s.lock <- struct{}{}
	defer s.unlock()
	m, err := s.markLocked(count)
	if m == nil {
		return err
	}
	return q.In().StreamWaitEvent(q.Stream, m.event, 0)
}

func (c *Context) takeEvent() (e cu.Event, err error) {
	c.mu.Lock()
	if n := len(c.events); n > 0 {
		e, c.events = c.events[n-1], c.events[:n-1]
	}
	c.mu.Unlock()
	if e == 0 {
		err = c.In().EventCreate(&e, uint32(cu.EventDisableTiming))
	}
	return e, err
}

func (c *Context) returnEvent(e cu.Event) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.events = append(c.events, e)
}
