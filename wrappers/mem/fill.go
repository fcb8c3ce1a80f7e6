package mem

import (
	"bytes"
	"context"
	"encoding/binary"

	"github.com/cudagen/cudagen/wrappers/cuda"
)

// ZeroAsync queues the setting of every byte to 0.
func (b *Buffer[T]) ZeroAsync(s *cuda.Stream) error {
	return s.Enqueue("zero", func(q cuda.Queue) error { return fill(q, b.block, []byte{0}) }, b)
}

// Zero is ZeroAsync, after all the work that has been queued on the buffer. It returns when it is done.
func (b *Buffer[T]) Zero(ctx context.Context) error { return b.blocking(ctx, "zero", b.ZeroAsync) }

// FillAsync queues the setting of every element to value.
func (b *Buffer[T]) FillAsync(s *cuda.Stream, value T) error {
	return s.Enqueue("fill", func(q cuda.Queue) error { return fill(q, b.block, bytesOf([]T{value})) }, b)
}

// Fill is FillAsync, after all the work that has been queued on the buffer. It returns when it is done.
func (b *Buffer[T]) Fill(ctx context.Context, value T) error {
	return b.blocking(ctx, "fill", func(s *cuda.Stream) error { return b.FillAsync(s, value) })
}

// fill repeats pattern through the block. It reads no host memory later, so a graph can capture it.
func fill(q cuda.Queue, block Block, pattern []byte) error {
	if block.Size == 0 {
		return nil
	}
	for _, width := range []int{1, 2, 4} {
		n := len(pattern)
		if n%width == 0 && block.Address%Address(width) == 0 && bytes.Equal(pattern[width:], pattern[:n-width]) {
			return memset(q, block.Address, pattern[:width], block.Size/width)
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
	for done := len(pattern); done < block.Size; {
		n := min(done, block.Size-done)
		if err := q.In().MemcpyAsync(block.Address+Address(done), block.Address, uint64(n), q.Stream); err != nil {
			return err
		}
		done += n
	}
	return nil
}

func memset(q cuda.Queue, at Address, value []byte, count int) error {
	switch len(value) {
	case 1:
		return q.In().MemsetD8Async(at, value[0], uint64(count), q.Stream)
	case 2:
		return q.In().MemsetD16Async(at, binary.NativeEndian.Uint16(value), uint64(count), q.Stream)
	}
	return q.In().MemsetD32Async(at, binary.NativeEndian.Uint32(value), uint64(count), q.Stream)
}
