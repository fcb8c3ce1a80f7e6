package core

import (
	"context"

	"github.com/cudagen/cudagen/bindings/cu"
)

// Queue is the underlying type of cuda.Queue, so that the wrappers can convert between the two. C is *cuda.Context.
type Queue[C Wrapper] struct {
	Context  C
	Stream   cu.Stream
	timeline *Timeline // nil if a user has made the Queue, or it has no stream
	deadline context.Context
}

// NewQueue returns the queue of a stream, for a call that ends with ctx.
func NewQueue[C Wrapper](ctx context.Context, c C, t *Timeline) Queue[C] {
	return Queue[C]{c, t.raw, t, ctx}
}

// Timeline returns the stream's timeline, or nil.
func (q Queue[C]) Timeline() *Timeline {
	if q.timeline != nil && q.timeline.raw != q.Stream {
		return nil
	}
	return q.timeline
}

// Deadline returns the context of the call.
func (q Queue[C]) Deadline() context.Context {
	if q.deadline == nil {
		return forever
	}
	return q.deadline
}
