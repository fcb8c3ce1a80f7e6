package memop

import (
	"fmt"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/core"
)

// MaxValues is the most steps that one driver call takes.
const MaxValues = 255

// conditions is in the order of mem.Condition.
var conditions = [...]cu.StreamWaitValueFlags{cu.StreamWaitValueGeq, cu.StreamWaitValueEq, cu.StreamWaitValueAnd, cu.StreamWaitValueNor}

// Value is a wait for a word in memory, or a write of one. mem.ValueOp has the same underlying type.
type Value value

type value = struct {
	buffer      *core.View
	index, size int
	value       uint64
	wait        bool
	condition   int
}

// WriteValue returns the write of a word of size bytes.
func WriteValue(buffer *core.View, index, size int, value uint64) Value {
	return Value{buffer: buffer, index: index, size: size, value: value}
}

// Awaited returns the wait for the same word and value.
func (v Value) Awaited(condition int) Value {
	v.wait, v.condition = true, condition
	return v
}

// UseValues checks steps, names their buffers in w, and returns them as the driver takes a batch.
func UseValues[V ~value](w *core.Work, device cuda.Device, steps []V) ([]cu.StreamBatchMemOpParams, error) {
	params := make([]cu.StreamBatchMemOpParams, len(steps))
	for i, step := range steps {
		v := Value(step)
		if err := v.Use(w, device); err != nil {
			return nil, fmt.Errorf("step %d: %w", i+1, err)
		}
		v.describe(&params[i])
	}
	return params, nil
}

func (v *Value) address() cu.Deviceptr { return v.buffer.Address() + cu.Deviceptr(v.index*v.size) }

// Use checks the step and names its buffer in w. It is never ordered: the step is itself a way to order work.
func (v *Value) Use(w *core.Work, device cuda.Device) error {
	if err := w.Use(v.buffer, core.Unordered); err != nil {
		return err
	}
	switch n := v.buffer.Size() / v.size; {
	case v.index < 0 || v.index >= n:
		return invalid("element %d is not inside a buffer of %d", v.index, n)
	case v.condition < 0 || v.condition >= len(conditions):
		return invalid("%d is not a Condition", v.condition)
	case v.buffer.Place == core.Managed:
		return invalid("the buffer is managed memory; use device or pinned memory")
	case v.buffer.ReadOnly && !v.wait:
		return core.ErrReadOnly
	}
	if v.size == 8 {
		if err := device.Require("64-bit stream values", cuda.DeviceAttributes.CanUse64BitStreamMemOps); err != nil {
			return err
		}
	}
	if conditions[v.condition] == cu.StreamWaitValueNor {
		return device.Require("WaitClearBit", cuda.DeviceAttributes.CanUseStreamWaitValueNor)
	}
	return nil
}

// Queue queues a step that Use has passed.
func (v *Value) Queue(q Queue) error {
	switch {
	case v.wait && v.size == 4:
		return q.In.StreamWaitValue32(q.Stream, v.address(), uint32(v.value), uint32(conditions[v.condition]))
	case v.wait:
		return q.In.StreamWaitValue64(q.Stream, v.address(), v.value, uint32(conditions[v.condition]))
	case v.size == 4:
		return q.In.StreamWriteValue32(q.Stream, v.address(), uint32(v.value), 0)
	}
	return q.In.StreamWriteValue64(q.Stream, v.address(), v.value, 0)
}

func (v *Value) describe(params *cu.StreamBatchMemOpParams) {
	p := params.WaitValue() // a write has the same layout
	p.Operation, p.Address = cu.StreamMemOpWriteValue32, v.address()
	if v.wait {
		p.Operation, p.Flags = cu.StreamMemOpWaitValue32, uint32(conditions[v.condition])
	}
	switch {
	case v.size == 4:
		p.Value = uint32(v.value)
	case v.wait:
		p.Operation, *p.Value64() = cu.StreamMemOpWaitValue64, v.value
	default:
		p.Operation, *p.Value64() = cu.StreamMemOpWriteValue64, v.value
	}
}
