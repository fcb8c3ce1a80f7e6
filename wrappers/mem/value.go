package mem

import (
	"fmt"
	"slices"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cuda"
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

var conditionFlags = [...]cu.StreamWaitValueFlags{cu.StreamWaitValueGeq, cu.StreamWaitValueEq, cu.StreamWaitValueAnd, cu.StreamWaitValueNor}

// ValueOp is a wait or a write for [ValueBatchAsync]. It may be queued many times.
type ValueOp struct {
	buffer      cuda.Operand
	block       Block
	index, size int
	value       uint64
	wait        bool
	condition   Condition
}

// WriteValue returns the step that [WriteValueAsync] queues.
func WriteValue[T Word](b *Buffer[T], i int, value T) ValueOp {
	op := ValueOp{buffer: b, index: i, size: sizeOf[T](), value: uint64(value)}
	if b != nil {
		op.block = b.block
	}
	return op
}

// WaitValue returns the step that [WaitValueAsync] queues.
func WaitValue[T Word](b *Buffer[T], i int, c Condition, value T) ValueOp {
	op := WriteValue(b, i, value)
	op.wait, op.condition = true, c
	return op
}

// WriteValueAsync queues the setting of element i, which becomes visible after all that the stream's earlier work wrote.
// The buffer may be device or pinned memory, but not managed.
func WriteValueAsync[T Word](s *cuda.Stream, b *Buffer[T], i int, value T) error {
	op := WriteValue(b, i, value)
	return s.Enqueue("write a value", op.queue, b)
}

// WaitValueAsync holds the stream's later work back until element i meets a condition.
// The buffer may be device or pinned memory, but not managed.
//
// CUDA does not see this order. Whatever waits for the stream or the whole device meanwhile, such as freeing memory or
// loading a module, must not be what the write is waiting for.
func WaitValueAsync[T Word](s *cuda.Stream, b *Buffer[T], i int, c Condition, value T) error {
	op := WaitValue(b, i, c, value)
	return s.Enqueue("wait for a value", op.queue, b)
}

// maxValueOps is the most that one driver call takes.
const maxValueOps = 255

// ValueBatchAsync queues waits and writes in order, at less cost than one by one. If one is refused, none is queued.
func ValueBatchAsync(s *cuda.Stream, ops ...ValueOp) error {
	const name = "queue a batch of values"
	var w cuda.Work
	if err := w.Begin(s); err != nil {
		return cuda.Wrap(name, err)
	}
	defer w.End()
	params, err := describeValues(&w, ops)
	if err != nil {
		return cuda.Wrap(name, err)
	}
	q := w.Queue()
	for part := range slices.Chunk(params, maxValueOps) {
		if err := q.In().StreamBatchMemOp(q.Stream, uint32(len(part)), &part[0], 0); err != nil {
			return cuda.Wrap(name, err)
		}
	}
	return nil
}

func describeValues(w *cuda.Work, ops []ValueOp) ([]cu.StreamBatchMemOpParams, error) {
	params := make([]cu.StreamBatchMemOpParams, len(ops))
	for i := range ops {
		_, err := w.Use(ops[i].buffer)
		if err == nil {
			err = ops[i].check(w.Queue())
		}
		if err != nil {
			return nil, fmt.Errorf("step %d: %w", i+1, err)
		}
		ops[i].describe(&params[i])
	}
	return params, nil
}

func (op *ValueOp) address() Address { return op.block.Address + Address(op.index*op.size) }

func (op *ValueOp) check(q cuda.Queue) error {
	if n := op.block.Size / op.size; op.index < 0 || op.index >= n {
		return invalid("element %d is not inside a buffer of %d", op.index, n)
	}
	if op.condition < 0 || int(op.condition) >= len(conditionFlags) {
		return invalid("%d is not a Condition", op.condition)
	}
	if op.size == 8 {
		if err := q.Context.Device().Require("64-bit stream values", cuda.DeviceAttributes.CanUse64BitStreamMemOps); err != nil {
			return err
		}
	}
	if op.condition == WaitClearBit {
		if err := q.Context.Device().Require("WaitClearBit", cuda.DeviceAttributes.CanUseStreamWaitValueNor); err != nil {
			return err
		}
	}
	if op.block.Host == nil {
		return nil
	}
	managed, err := inManagedMemory(q.In(), op.block)
	if managed {
		return invalid("the buffer is managed memory; use device or pinned memory")
	}
	return err
}

func (op *ValueOp) queue(q cuda.Queue) error {
	switch err := op.check(q); {
	case err != nil:
		return err
	case op.wait && op.size == 4:
		return q.In().StreamWaitValue32(q.Stream, op.address(), uint32(op.value), uint32(conditionFlags[op.condition]))
	case op.wait:
		return q.In().StreamWaitValue64(q.Stream, op.address(), op.value, uint32(conditionFlags[op.condition]))
	case op.size == 4:
		return q.In().StreamWriteValue32(q.Stream, op.address(), uint32(op.value), 0)
	}
	return q.In().StreamWriteValue64(q.Stream, op.address(), op.value, 0)
}

func (op *ValueOp) describe(params *cu.StreamBatchMemOpParams) {
	p := params.WaitValue() // a write has the same layout
	p.Operation, p.Address = cu.StreamMemOpWriteValue32, op.address()
	if op.wait {
		p.Operation, p.Flags = cu.StreamMemOpWaitValue32, uint32(conditionFlags[op.condition])
	}
	switch {
	case op.size == 4:
		p.Value = uint32(op.value)
	case op.wait:
		p.Operation, *p.Value64() = cu.StreamMemOpWaitValue64, op.value
	default:
		p.Operation, *p.Value64() = cu.StreamMemOpWriteValue64, op.value
	}
}
