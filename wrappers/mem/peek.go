package mem

import (
	"context"
	"fmt"
	"reflect"
	"strings"

	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/core"
	"github.com/cudagen/cudagen/wrappers/internal/staging"
)

// Get returns element i, as it is after the work that has been queued on it. Each call is a round trip to the GPU, so
// use Download for many.
func (b *Buffer[T]) Get(ctx context.Context, i int) (T, error) {
	var value [1]T
	err := getElement(ctx, b.view(), i, sliceOf(value[:]))
	return value[0], err
}

func getElement(ctx context.Context, v *core.View, i int, into hostSlice) error {
	err := checkIndex(v, into.element, i)
	if err == nil {
		err = movePart(ctx, v, i, staging.Down, into)
	}
	return cuda.Wrap("get an element", err)
}

// Set stores element i, after the work that has been queued on it, and waits for that.
func (b *Buffer[T]) Set(ctx context.Context, i int, value T) error {
	return setElement(ctx, b.view(), i, sliceOf([]T{value}))
}

func setElement(ctx context.Context, v *core.View, i int, value hostSlice) error {
	err := checkIndex(v, value.element, i)
	if err == nil {
		err = movePart(ctx, v, i, staging.Up, value)
	}
	return cuda.Wrap("set an element", err)
}

// previewEnd is how many elements of each end a preview shows.
const previewEnd = 5

// Preview returns the buffer's first and last elements as text, such as "[0 1 2 3 4 ... 95 96 97 98 99]".
// It is for debugging, and waits like [Buffer.Get].
func (b *Buffer[T]) Preview(ctx context.Context) (string, error) {
	return preview(ctx, b.view(), reflect.TypeFor[[]T]())
}

func preview(ctx context.Context, v *core.View, sliceType reflect.Type) (string, error) {
	const op = "preview the buffer"
	if err := v.Check(); err != nil {
		return "", cuda.Wrap(op, err)
	}
	element := int(sliceType.Elem().Size())
	total := lenIn(v, element)
	n := min(total, 2*previewEnd)
	shown := reflect.MakeSlice(sliceType, n, n)
	head := hostSlice{shown.UnsafePointer(), n / 2, element}
	tail := hostSlice{shown.Slice(head.n, n).UnsafePointer(), n - head.n, element}
	if err := movePart(ctx, v, 0, staging.Down, head); err != nil {
		return "", cuda.Wrap(op, err)
	}
	if err := movePart(ctx, v, total-tail.n, staging.Down, tail); err != nil {
		return "", cuda.Wrap(op, err)
	}
	var words []string
	for i := range n {
		if i == head.n && total > n {
			words = append(words, "...")
		}
		words = append(words, fmt.Sprint(shown.Index(i).Interface()))
	}
	return "[" + strings.Join(words, " ") + "]", nil
}

func checkIndex(v *core.View, element, i int) error {
	if err := v.Check(); err != nil {
		return err
	}
	if n := lenIn(v, element); i < 0 || i >= n {
		return invalid("the index %d is not inside a buffer of %d elements", i, n)
	}
	return nil
}

// movePart moves data to or from the elements from first on, on a spare stream.
func movePart(ctx context.Context, v *core.View, first int, way staging.Way, data hostSlice) error {
	if data.n == 0 {
		return nil
	}
	mode := core.Read
	if way == staging.Up {
		mode = core.Write
	}
	part := partOf(v, first*data.element, (first+data.n)*data.element)
	return onSpareStream(ctx, part, mode, func(s *cuda.Stream) error { return move(ctx, s, part, way, data) })
}

// onSpareStream first waits for what f must come after, so that nothing has been queued if ctx ends by then.
func onSpareStream(ctx context.Context, v *core.View, mode core.Mode, f func(s *cuda.Stream) error) error {
	if err := v.WaitTo(ctx, mode); err != nil {
		return err
	}
	c := contextOf(v)
	if !c.Ref().RetainIfAlive() {
		return v.Check()
	}
	defer c.Ref().ReleaseLater()
	return core.Reveal(c).Run(ctx, f)
}
