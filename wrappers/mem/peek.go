package mem

import (
	"context"
	"fmt"
	"strings"

	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/core"
)

// Get returns element i, as it is after the work that has been queued on it. Each call is a round trip to the GPU, so
// use Download for many.
func (b *Buffer[T]) Get(ctx context.Context, i int) (T, error) {
	var value [1]T
	err := b.checkIndex(i)
	if err == nil {
		err = b.peek(ctx, i, value[:])
	}
	return value[0], cuda.Wrap("get an element", err)
}

// Set stores element i, after the work that has been queued on it, and waits for that.
func (b *Buffer[T]) Set(ctx context.Context, i int, value T) error {
	err := b.checkIndex(i)
	if err == nil {
		part := b.part(i, 1)
		err = part.onSpareStream(ctx, core.Write, func(s *cuda.Stream) error { return part.Write(ctx, s, []T{value}) })
	}
	return cuda.Wrap("set an element", err)
}

// previewEnd is how many elements of each end a preview shows.
const previewEnd = 5

// Preview returns the buffer's first and last elements as text, such as "[0 1 2 3 4 ... 95 96 97 98 99]".
// It is for debugging, and waits like [Buffer.Get].
func (b *Buffer[T]) Preview(ctx context.Context) (string, error) {
	const op = "preview the buffer"
	if err := b.view().Check(); err != nil {
		return "", cuda.Wrap(op, err)
	}
	shown := make([]T, min(b.Len(), 2*previewEnd))
	head, tail := shown[:len(shown)/2], shown[len(shown)/2:]
	if err := b.peek(ctx, 0, head); err != nil {
		return "", cuda.Wrap(op, err)
	}
	if err := b.peek(ctx, b.Len()-len(tail), tail); err != nil {
		return "", cuda.Wrap(op, err)
	}
	var words []string
	for i, value := range shown {
		if i == len(head) && b.Len() > len(shown) {
			words = append(words, "...")
		}
		words = append(words, fmt.Sprint(value))
	}
	return "[" + strings.Join(words, " ") + "]", nil
}

func (b *Buffer[T]) checkIndex(i int) error {
	if err := b.view().Check(); err != nil {
		return err
	}
	if i < 0 || i >= b.Len() {
		return invalid("the index %d is not inside a buffer of %d elements", i, b.Len())
	}
	return nil
}

func (b *Buffer[T]) part(first, n int) *Buffer[T] {
	return partOf[T](b.view(), first*sizeOf[T](), (first+n)*sizeOf[T]())
}

func (b *Buffer[T]) peek(ctx context.Context, first int, into []T) error {
	if len(into) == 0 {
		return nil
	}
	part := b.part(first, len(into))
	return part.onSpareStream(ctx, core.Read, func(s *cuda.Stream) error { return part.Read(ctx, s, into) })
}

// onSpareStream first waits for what f must come after, so that nothing has been queued if ctx ends by then.
func (b *Buffer[T]) onSpareStream(ctx context.Context, mode core.Mode, f func(s *cuda.Stream) error) error {
	if err := b.view().WaitTo(ctx, mode); err != nil {
		return err
	}
	c := b.Context()
	if !c.Ref().RetainIfAlive() {
		return b.view().Check()
	}
	defer c.Ref().ReleaseLater()
	return core.Reveal(c).Run(ctx, f)
}
