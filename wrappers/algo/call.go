package algo

import (
	"cmp"
	"context"
	"sync"

	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/core"
	"github.com/cudagen/cudagen/wrappers/owner"
)

// A call is one algorithm on its way to a stream. It first names its outputs and checks its arguments, then finds its
// programs and lists their launches, and at last queues those as one piece of work. After a mistake the remaining
// steps do nothing, and the last returns it.
type call struct {
	ctx       context.Context
	name      string
	stream    *cuda.Stream
	held      *owner.Ref
	engine    *engine
	preparing *preparation // not nil if it only names its programs
	err       error

	work    core.Work
	outputs []target
	// mayAlias says that an output may be the very elements of an input, and aliased that one is.
	mayAlias, aliased bool

	programs []*program // each with a hold
	steps    []step
	words    []word // the steps' arguments
	scratch  int    // bytes

	attempt attempt

	waits  bool
	result []byte                   // where the value in the slot goes
	tagged bool                     // it comes in tagged words, and is the last that the work does
	alarm  func(value uint64) error // explains what a kernel has left in the slot

	room struct { // spares most calls an allocation for each list
		outputs  [3]target
		programs [1]*program
		steps    [2]step
		words    [24]word
		values   [25]uint64
	}
}

// spareCalls are zero. Memory that is in the CPU's cache saves a small call a tenth of its time.
var spareCalls = sync.Pool{New: func() any { return new(call) }}

// newCall holds s until the call's queue.
func newCall(ctx context.Context, name string, s *cuda.Stream) *call {
	c := spareCalls.Get().(*call)
	c.ctx, c.name, c.stream = ctx, name, s
	c.outputs, c.programs = c.room.outputs[:0], c.room.programs[:0]
	c.steps, c.words = c.room.steps[:0], c.room.words[:0]
	c.work.Timeline = core.Reveal(s)
	held, err := c.work.Timeline.Hold()
	if err != nil {
		c.err = err
		return c
	}
	c.held, c.engine = held, engineOf(s.Context())
	c.preparing = c.engine.preparationOn(c.work.Timeline)
	return c
}

func newQueuedCall(name string, s *cuda.Stream) *call { return newCall(context.Background(), name, s) }

// checking reports whether buffers and lengths are still of interest.
func (c *call) checking() bool { return c.err == nil && c.preparing == nil }

// fail keeps the first mistake. err may be nil.
func (c *call) fail(err error) { c.err = cmp.Or(c.err, err) }

// refuse is fail for a mistake in the buffers or their lengths, which a preparation need not have.
func (c *call) refuse(err error) {
	if c.preparing == nil {
		c.fail(err)
	}
}
