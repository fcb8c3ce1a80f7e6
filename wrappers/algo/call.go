package algo

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/core"
	"github.com/cudagen/cudagen/wrappers/mem"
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

	waits  bool
	result []byte                   // where the value in the slot goes
	tagged bool                     // it comes in tagged words, and is the last that the work does
	alarm  func(value uint64) error // explains what a kernel has left in the slot

	room struct { // spares most calls an allocation for each list
		outputs  [3]target
		programs [1]*program
		steps    [2]step
		words    [20]word
	}
}

// A word is an argument of a kernel. An address may be relative to memory that the call does not have yet.
type word struct {
	value uint64
	base  base
}

type base uint8

const (
	absolute base = iota
	inScratch
	inSlot
)

func number[N int | uint64](n N) word { return word{value: uint64(n)} }

func flag(b bool) word {
	if b {
		return number(1)
	}
	return number(0)
}

// A target is where an algorithm writes.
type target struct {
	word
	element *element
	length  int
	name    string
	view    *core.View // nil unless it is the user's
}

// source returns the elements of a temporary target.
func (t target) source() *node {
	return &node{form: bufferForm, element: t.element, length: t.length, place: t.word, weight: 1}
}

// newCall holds s until the call's queue.
func newCall(ctx context.Context, name string, s *cuda.Stream) *call {
	c := &call{ctx: ctx, name: name, stream: s}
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

// sameLength refuses two lengths that differ.
func (c *call) sameLength(a string, lengthOfA int, b string, lengthOfB int) {
	if lengthOfA != lengthOfB {
		c.refuse(invalid("%s has %d elements, and %s %d", a, lengthOfA, b, lengthOfB))
	}
}

// single refuses a target that is not one element.
func (c *call) single(t target) target {
	if t.length != 1 {
		c.refuse(invalid("%s has %d elements, and must have 1", t.name, t.length))
	}
	return t
}

// fits refuses a target whose type cannot hold a position.
func (c *call) fits(t target, position int) {
	if !t.element.holds(position) {
		c.refuse(invalid("%s is of %v, which cannot hold the position %d", t.name, t.element.typ, position))
	}
}

// output names a buffer that the call writes. All of them come before the first input.
func output[T any](c *call, name string, b *mem.Buffer[T]) target {
	t := target{element: elementOf[T](), length: b.Len(), name: name, view: core.ViewOf(b)}
	c.fail(t.element.err)
	if !c.checking() {
		return t
	}
	if err := c.work.Use(t.view, core.Write); err != nil {
		c.fail(fmt.Errorf("%s: %w", name, err))
		return t
	}
	for _, other := range c.outputs {
		if overlap(t.view, other.view) {
			c.fail(invalid("%s overlaps %s", name, other.name))
		}
	}
	t.value = t.view.Span.Lo
	c.outputs = append(c.outputs, t)
	return t
}

// answer returns the target of a value that the call waits for.
func answer[T any](c *call, result *T) target {
	c.waits, c.result = true, bytesOf(result)
	return target{word: word{base: inSlot}, element: elementOf[T](), length: 1}
}

// input names all the buffers that a node reads.
func (c *call) input(name string, n *node) *node {
	if n.err != nil {
		c.fail(n.err)
	}
	if c.checking() {
		c.read(name, n)
	}
	return n
}

func (c *call) read(name string, n *node) {
	for _, child := range n.children {
		c.read(name, child)
	}
	if n.form != bufferForm || c.err != nil {
		return
	}
	if err := c.work.Use(n.view, core.Read); err != nil {
		c.fail(fmt.Errorf("%s: %w", name, err))
		return
	}
	for _, out := range c.outputs {
		switch {
		case !overlap(n.view, out.view):
		case !c.mayAlias:
			c.fail(invalid("%s overlaps %s", out.name, name))
		case n.view.Span.Lo != out.value || n.element.size != out.element.size:
			c.fail(invalid("%s overlaps %s without being the same elements", out.name, name))
		default:
			c.aliased = true
		}
	}
}

func overlap(a, b *core.View) bool { return max(a.Span.Lo, b.Span.Lo) < min(a.Span.Hi, b.Span.Hi) }

// temporary returns scratch memory for n elements.
func (c *call) temporary(e *element, n int) target {
	return target{word: c.reserve(n * e.size), element: e, length: n}
}

func (c *call) reserve(bytes int) word {
	at := word{uint64(c.scratch), inScratch}
	c.scratch += roundUp(bytes, 256)
	return at
}

// zeroed is reserve for memory that is cleared at this point of the call.
func (c *call) zeroed(bytes int) word {
	at := c.reserve(bytes)
	c.steps = append(c.steps, step{params: c.keep(at, number(bytes))})
	return at
}

// watch has a queued call ask explain about anything that its kernels leave at the returned address.
func (c *call) watch(explain func(value uint64) error) word {
	name := c.name
	c.alarm = func(value uint64) error {
		if value == 0 {
			return nil
		}
		return cuda.Wrap("an earlier "+name, explain(value))
	}
	return word{base: inSlot}
}

// A step is a launch, or without a kernel the clearing of scratch memory.
type step struct {
	kernel *function
	grid
	args, params span
}

type grid struct{ blocks, threads, sharedBytes int }

// A span is a part of a call's words.
type span struct{ lo, hi int }

func (c *call) keep(words ...word) span {
	c.words = append(c.words, words...)
	return span{len(c.words) - len(words), len(c.words)}
}

// maxArgWords and maxParams keep a launch within the 4,096 bytes that every driver takes.
const maxArgWords, maxParams = 480, 16

// A job is a program with the Args of one call.
type job struct {
	*program
	call *call
	args span
}

// job returns false if the call has failed, or only prepares.
func (c *call) job(a *algorithm, parts ...*node) (job, bool) {
	for _, part := range parts {
		c.fail(part.err)
	}
	if c.err != nil {
		return job{}, false
	}
	args := span{lo: len(c.words)}
	for _, part := range parts {
		c.words = part.appendArgs(c.words)
	}
	args.hi = len(c.words)
	if words := args.hi - args.lo; words > maxArgWords {
		c.fail(invalid("the buffers and values take %d bytes of arguments, and the limit is %d", 8*words, 8*maxArgWords))
		return job{}, false
	}
	if c.preparing != nil {
		c.preparing.start(c.engine, c.name, recipe{a, parts})
		return job{}, false
	}
	if len(c.programs) == 0 {
		c.fail(c.checkCapture())
	}
	if c.err != nil {
		return job{}, false
	}
	p, err := c.engine.program(c.ctx, recipe{a, parts})
	if err != nil {
		c.fail(err)
		return job{}, false
	}
	c.programs = append(c.programs, p)
	return job{p, c, args}, true
}

// checkCapture comes before anything is loaded or allocated, which could spoil a capture that is not ours.
func (c *call) checkCapture() error {
	t := c.work.Timeline
	capturing, err := t.Capturing(c.ctx)
	switch {
	case err != nil || !capturing:
		return err
	case t.Capture() == nil:
		return errForeignCapture
	case c.waits:
		return errWaitInCapture
	}
	return nil
}

// launch lists a launch of one of the algorithm's kernels, with the threads of its shape.
func (j job) launch(kernel, blocks int, params ...word) {
	j.launchOn(kernel, grid{blocks: blocks, threads: j.threads}, params...)
}

func (j job) launchOn(kernel int, g grid, params ...word) {
	c := j.call
	if g.blocks > math.MaxInt32 {
		c.fail(invalid("the input is too long for one call, which has 2^31 tiles at most"))
	}
	if g.blocks > 0 {
		c.steps = append(c.steps, step{&j.kernels[kernel], g, j.args, c.keep(params...)})
	}
}

// chain returns the state through which tiles look back, or null for a single one.
func (j job) chain(tiles int) word {
	if tiles <= 1 {
		return word{}
	}
	return j.call.zeroed(j.chainBytes(tiles))
}

func (j job) chainBytes(tiles int) int {
	const header, group = 128, 32
	return header + (tiles+divideUp(tiles, group))*j.messageBytes()
}

// striding returns the blocks of a kernel that loops over its tiles. None gets more than 2^31 elements to count.
func (j job) striding(n, tile, blocksEach int) int {
	return min(divideUp(n, tile), max(blocksEach*j.call.engine.device.multiprocessors, divideUp(n, 1<<31)))
}
