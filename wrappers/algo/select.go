package algo

import (
	"context"

	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/mem"
)

var selecting = &algorithm{
	needs:   []string{"lookback", "predicates"},
	files:   []string{"select"},
	kernels: []string{"select", "reverse_others"},
	roles:   []string{"Input", "Keep", "PARTITION"},
	tune:    tuneSelect,
}

const (
	selectKept = iota
	reverseOthers
)

// Predicate says yes or no to each element.
type Predicate struct {
	expression string
	args       []Arg
}

// Where returns a predicate that is a CUDA C++ expression of x, the element, and i, its position. See [Map].
func Where(expression string, args ...Arg) Predicate {
	return Predicate{expression, append([]Arg(nil), args...)}
}

// predicate binds p to the elements of src.
func (c *call) predicate(p Predicate, src *node) *node {
	if src.err != nil {
		return src
	}
	own := []param{{"x", src.element}, {"i", elementOf[int64]()}}
	f := newFunction(p.expression, elementOf[bool](), own, p.args)
	bound := c.input("the predicate", template("Bound", appendInputs([]*node{f, position}, p.args)...))
	c.refuse(checkZips(p.args, src.length))
	return bound
}

// Select copies the elements that keep accepts to the start of dst, in their order, and returns how many they are.
// The rest of dst stays as it is. If they do not fit, it returns their number with [ErrNoRoom].
func Select[T any](ctx context.Context, s *cuda.Stream, dst *mem.Buffer[T], src Source[T], keep Predicate) (int, error) {
	c, n := newCall(ctx, "select", s), 0
	out, in := output(c, "the destination", dst), c.input("the source", sourceOf(src))
	c.selectInto(out, answer(c, &n), in, c.predicate(keep, in))
	return c.waitForCount(&n, out)
}

// SelectAsync is [Select], and leaves the number in the one element of count.
func SelectAsync[T any](s *cuda.Stream, dst *mem.Buffer[T], count *mem.Buffer[int64], src Source[T], keep Predicate) error {
	c := newQueuedCall("select", s)
	out, kept := output(c, "the destination", dst), c.single(output(c, "the count", count))
	in := c.input("the source", sourceOf(src))
	c.selectInto(out, kept, in, c.predicate(keep, in))
	return c.queue()
}

// Partition copies the elements that first accepts to the start of dst, and the others behind them, both in their order.
// It returns how many came first. dst has the length of src.
func Partition[T any](ctx context.Context, s *cuda.Stream, dst *mem.Buffer[T], src Source[T], first Predicate) (int, error) {
	c, n := newCall(ctx, "partition", s), 0
	out, in := output(c, "the destination", dst), c.input("the source", sourceOf(src))
	c.partition(out, answer(c, &n), in, c.predicate(first, in))
	return c.waitForCount(&n, out)
}

// PartitionAsync is [Partition], and leaves the number in the one element of count.
func PartitionAsync[T any](s *cuda.Stream, dst *mem.Buffer[T], count *mem.Buffer[int64], src Source[T], first Predicate) error {
	c := newQueuedCall("partition", s)
	out, kept := output(c, "the destination", dst), c.single(output(c, "the count", count))
	in := c.input("the source", sourceOf(src))
	c.partition(out, kept, in, c.predicate(first, in))
	return c.queue()
}

var firstOfRun = template("FirstOfRun<Input>")

// Unique is [Select] for the first of each run of equal neighbours, so it leaves the distinct elements of sorted data.
// As for [cmp.Compare], NaNs are equal, and so are zeros.
func Unique[T Number](ctx context.Context, s *cuda.Stream, dst *mem.Buffer[T], src Source[T]) (int, error) {
	c, n := newCall(ctx, "unique", s), 0
	out, in := output(c, "the destination", dst), c.input("the source", sourceOf(src))
	c.selectInto(out, answer(c, &n), in, firstOfRun)
	return c.waitForCount(&n, out)
}

// UniqueAsync is [Unique], and leaves the number in the one element of count.
func UniqueAsync[T Number](s *cuda.Stream, dst *mem.Buffer[T], count *mem.Buffer[int64], src Source[T]) error {
	c := newQueuedCall("unique", s)
	out, kept := output(c, "the destination", dst), c.single(output(c, "the count", count))
	in := c.input("the source", sourceOf(src))
	c.selectInto(out, kept, in, firstOfRun)
	return c.queue()
}

func (c *call) selectInto(dst, count target, src, keep *node) {
	if j, ok := c.job(selecting, src, keep, no); ok {
		tiles := max(divideUp(src.length, j.tile()), 1)
		j.launch(selectKept, tiles, dst.word, number(dst.length), number(src.length), j.chain(tiles),
			count.word, c.watchRoom(dst, src.length))
	}
}

func (c *call) partition(dst, count target, src, first *node) {
	c.sameLength(dst.name, dst.length, "the source", src.length)
	j, ok := c.job(selecting, src, first, yes)
	if !ok {
		return
	}
	n, tiles := number(src.length), max(divideUp(src.length, j.tile()), 1)
	chain := c.zeroed(j.chainBytes(tiles))
	j.launch(selectKept, tiles, dst.word, n, n, chain, count.word, word{})
	j.launch(reverseOthers, j.striding(src.length/2, j.threads, 32), dst.word, n, chain)
}

// watchRoom returns the alarm of a queued call whose results might not fit, and otherwise null.
func (c *call) watchRoom(dst target, most int) word {
	if c.waits || dst.view == nil || dst.length >= most {
		return word{}
	}
	room := dst.length
	return c.watch(func(count uint64) error { return noRoom(int(count), room) })
}

func (c *call) waitForCount(count *int, dst target) (int, error) {
	name := c.name
	if err := c.queue(); err != nil {
		return *count, err
	}
	return *count, cuda.Wrap(name, noRoom(*count, dst.length))
}

func noRoom(count, room int) error {
	if count <= room {
		return nil
	}
	return &RoomError{count, room}
}
