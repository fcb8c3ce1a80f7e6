package cuda

import (
	"context"
	"slices"
)

// blockLocked waits inside the driver, for when a mark cannot be made or read. Memory must not be freed early.
func (s *Stream) blockLocked() error {
	var err error
	if !s.retired {
		err = s.context.In().StreamSynchronize(s.raw)
	} else if n := len(s.marks); n > 0 {
		err = s.context.In().EventSynchronize(s.marks[n-1].event)
	}
	s.context.noteFault(err)
	for len(s.marks) > 0 {
		s.popLocked(err)
	}
	return err
}

// drain waits for the stream's work so far, whatever it takes.
func (s *Stream) drain() error {
	if s.capture != nil {
		return nil
	}
	err := s.wait(context.Background(), s.queryUnheld)
	s.lock <- struct{}{}
	defer s.unlock()
	if err != nil {
		return s.blockLocked()
	}
	// The stream may have got more work and been closed during the wait, so a later mark may still be ahead.
	for s.retired && len(s.marks) > 0 && s.marks[0].count <= s.finished.Load() {
		s.popLocked(nil)
	}
	return nil
}

// retire leaves a last mark behind the work of a stream that is about to go.
func (s *Stream) retire() (err error) {
	count := s.now()
	s.lock <- struct{}{}
	defer s.unlock()
	if s.capture == nil && s.finished.Load() < count {
		if _, err = s.query(); err == nil {
			_, err = s.markLocked(count)
		}
		if err != nil {
			err = s.blockLocked()
		}
	}
	if err == nil && s.capture == nil && s.finished.Load() >= count && !s.exposed.Load() {
		err = s.blockLocked() // it is idle, and this is the pools' last chance to learn of its frees
	}
	for len(s.marks) > 0 && s.marks[0].count <= s.finished.Load() {
		s.popLocked(nil)
	}
	s.retired = true
	s.drained.Store(len(s.marks) == 0)
	return err
}

// sweep notes a retired stream, and forgets those whose work is done. Each call asks about a few, oldest first.
func (c *Context) sweep(retired *Stream) {
	c.mu.Lock()
	oldest := slices.Clone(c.retired[:min(len(c.retired), 2)])
	c.retired = c.retired[len(oldest):]
	c.mu.Unlock()
	for _, s := range oldest {
		s.lock <- struct{}{}
		_ = s.advanceLocked() // asked again later
		s.unlock()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, s := range append(oldest, retired) {
		if s.drained.Load() {
			delete(c.streams, s)
		} else {
			c.retired = append(c.retired, s)
		}
	}
}
