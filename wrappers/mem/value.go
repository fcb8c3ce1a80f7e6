package mem

import (
	"slices"

	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/core"
	"github.com/cudagen/cudagen/wrappers/internal/memop"
)

// Word is an integer that a stream can wait on or write by itself, with no kernel.
type Word interface {
	~uint32 | ~int32 | ~uint64 | ~int64
}

// Condition says when a word in memory ends a wait for a value.
type Condition int

// The conditions.
const (
	WaitAtLeast  Condition = iota // word-value, as a signed number, is not negative; so a counter may wrap around
	WaitEqual                     // word == value
	WaitAnyBit                    // word&value != 0
	WaitClearBit                  // ^(word|value) != 0: some bit is clear in both
)

// ValueOp is a wait or a write for [ValueBatchAsync]. It may be queued many times.
// It is never ordered after other work on its buffer, nor that after it.
type ValueOp memop.Value

// WriteValue returns the step that [WriteValueAsync] queues.
func WriteValue[T Word](b *Buffer[T], i int, value T) ValueOp {
	return ValueOp(memop.WriteValue(b.view(), i, sizeOf[T](), uint64(value)))
}

// WaitValue returns the step that [WaitValueAsync] queues.
func WaitValue[T Word](b *Buffer[T], i int, c Condition, value T) ValueOp {
	return ValueOp(memop.Value(WriteValue(b, i, value)).Awaited(int(c)))
}

// WriteValueAsync queues the setting of element i, which becomes visible after all that the stream's earlier work wrote.
// The buffer may be device or pinned memory, but not managed.
func WriteValueAsync[T Word](s *cuda.Stream, b *Buffer[T], i int, value T) error {
	return cuda.Wrap("write a value", queueValue(s, WriteValue(b, i, value)))
}

// WaitValueAsync holds the stream's later work back until element i meets a condition.
// The buffer may be device or pinned memory, but not managed.
//
// CUDA does not see this order. Whatever waits for the stream or the whole device meanwhile, such as loading a
// module, must not be what the write is waiting for.
func WaitValueAsync[T Word](s *cuda.Stream, b *Buffer[T], i int, c Condition, value T) error {
	return cuda.Wrap("wait for a value", queueValue(s, WaitValue(b, i, c, value)))
}

func queueValue(s *cuda.Stream, op ValueOp) error {
	w, err := begin(s, core.Task)
	if err != nil {
		return err
	}
	step := memop.Value(op)
	if err := step.Use(&w, s.Context().Device()); err != nil {
		return err
	}
	return w.Do(func() error { return step.Queue(memop.QueueOf(&w)) })
}

// ValueBatchAsync queues waits and writes in order, at less cost than one by one. If one is refused, none is queued.
func ValueBatchAsync(s *cuda.Stream, ops ...ValueOp) error {
	const name = "queue a batch of values"
	w, err := begin(s, core.Task)
	if err != nil {
		return cuda.Wrap(name, err)
	}
	params, err := memop.UseValues(&w, s.Context().Device(), ops)
	if err != nil {
		return cuda.Wrap(name, err)
	}
	return cuda.Wrap(name, w.Do(func() error {
		q := memop.QueueOf(&w)
		for part := range slices.Chunk(params, memop.MaxValues) {
			if err := q.In.StreamBatchMemOp(q.Stream, uint32(len(part)), &part[0], 0); err != nil {
				return err
			}
		}
		return nil
	}))
}
