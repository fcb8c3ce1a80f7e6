package mem

import (
	"bytes"
	"context"
	"encoding/binary"

	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/core"
	"github.com/cudagen/cudagen/wrappers/internal/memop"
)

// ZeroAsync queues the setting of every byte to 0.
func (b *Buffer[T]) ZeroAsync(s *cuda.Stream) error { return fillAsync(s, b.view(), "zero", []byte{0}) }

// Zero is ZeroAsync on a spare stream. It returns when it is done.
func (b *Buffer[T]) Zero(ctx context.Context) error { return fillNow(ctx, b.view(), "zero", []byte{0}) }

// FillAsync queues the setting of every element to value.
func (b *Buffer[T]) FillAsync(s *cuda.Stream, value T) error {
	return fillAsync(s, b.view(), "fill", sliceOf([]T{value}).bytes())
}

// Fill is FillAsync on a spare stream. It returns when it is done.
func (b *Buffer[T]) Fill(ctx context.Context, value T) error {
	return fillNow(ctx, b.view(), "fill", sliceOf([]T{value}).bytes())
}

func fillAsync(s *cuda.Stream, v *core.View, op string, pattern []byte) error {
	use := core.Use{View: v, Mode: core.Write}
	return enqueue(s, op, core.Task, use, func(q memop.Queue) error { return fillView(q, v, pattern) })
}

func fillNow(ctx context.Context, v *core.View, op string, pattern []byte) error {
	return cuda.Wrap(op, blocking(ctx, v,
		func(w *core.Work) error {
			w.Extra = uint16(min((len(pattern)-1)/4, core.MaxExtra)) // a wide element is written in pieces
			return w.Use(v, core.Write)
		},
		func(q memop.Queue) error { return fillView(q, v, pattern) }))
}

func fillView(q memop.Queue, v *core.View, pattern []byte) error {
	if v.Size() == 0 {
		return nil
	}
	return fill(q, memop.SideOf(v), v.Size(), pattern)
}

// fill repeats pattern through size bytes. It reads no host memory later, so a graph can capture it.
func fill(q memop.Queue, block memop.Side, size int, pattern []byte) error {
	for _, width := range []int{1, 2, 4} {
		n := len(pattern)
		if n%width == 0 && block.Address%Address(width) == 0 && bytes.Equal(pattern[width:], pattern[:n-width]) {
			return memset(q, block.Address, pattern[:width], size/width)
		}
	}
	// The driver has no wider fill: write one element in pieces, then double what is there.
	for at := 0; at < len(pattern); {
		width := 4
		if at+width > len(pattern) || (block.Address+Address(at))%4 != 0 {
			width = 1
		}
		if err := memset(q, block.Address+Address(at), pattern[at:at+width], 1); err != nil {
			return err
		}
		at += width
	}
	for done := len(pattern); done < size; {
		n := min(done, size-done)
		if err := q.Copy(block.At(done), block, n); err != nil {
			return err
		}
		done += n
	}
	return nil
}

func memset(q memop.Queue, at Address, value []byte, count int) error {
	switch len(value) {
	case 1:
		return q.In.MemsetD8Async(at, value[0], uint64(count), q.Stream)
	case 2:
		return q.In.MemsetD16Async(at, binary.NativeEndian.Uint16(value), uint64(count), q.Stream)
	}
	return q.In.MemsetD32Async(at, binary.NativeEndian.Uint32(value), uint64(count), q.Stream)
}
