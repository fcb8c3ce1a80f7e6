package mem

import (
	"context"
	"fmt"
	"math"
	"reflect"
	"slices"
	"unsafe"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/internal/rt"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/core"
)

// DLPack is a tensor in the form that PyTorch, CuPy, JAX and others pass to each other within one process.
// Whoever has it must hand it on, or release it, exactly once.
type DLPack struct {
	// Pointer is the address of a DLManagedTensorVersioned, which Python keeps in a capsule named "dltensor_versioned".
	Pointer uintptr
	// Legacy says that it is of a DLManagedTensor instead, from before DLPack 1.0, whose capsule is named "dltensor".
	Legacy bool
}

// Release tells the tensor's producer that it is no longer needed.
func (t DLPack) Release() {
	if t.Pointer == 0 {
		return
	}
	if deleter := t.deleter(); deleter != 0 {
		rt.Call(deleter, t.Pointer)
	}
}

// DLPackOptions say how to export a buffer. The zero value gives a vector, for DLPack 1.
type DLPackOptions struct {
	// Shape is the tensor's dimensions, in row-major order. Their product is the buffer's length.
	Shape []int
	// Legacy is for a consumer from before DLPack 1.0. It cannot be told that a view is read-only, so that is refused.
	Legacy bool
}

// ToDLPack lends the buffer to another library in this process, without a copy. It waits for the work on the buffer, so
// the consumer may use it on any stream. The memory lasts, even after Close, until the consumer has released the tensor
// and the GPU has finished all that was queued by then.
//
// The consumer's work is not ordered with later work on the buffer, unless both use one stream.
// The buffer must be of a primary context, as from [cuda.Open], and not from [Borrow] or [Register].
func (b *Buffer[T]) ToDLPack(ctx context.Context, opts DLPackOptions) (DLPack, error) {
	return toDLPack(ctx, b.view(), reflect.TypeFor[T](), opts)
}

func toDLPack(ctx context.Context, v *core.View, element reflect.Type, opts DLPackOptions) (DLPack, error) {
	const op = "export a DLPack tensor"
	if err := v.Hold(); err != nil {
		return DLPack{}, cuda.Wrap(op, err)
	}
	e, err := describeExport(v, element, opts)
	if err == nil {
		err = requirePrimary(ctx, contextOf(v))
	}
	if err == nil {
		err = v.Wait(ctx)
	}
	if err != nil {
		if v.Ref != nil {
			v.Ref.ReleaseLater()
		}
		return DLPack{}, cuda.Wrap(op, err)
	}
	return e.lend(v, opts.Legacy), nil
}

// requirePrimary refuses a context whose work does not include the consumer's.
func requirePrimary(ctx context.Context, c *cuda.Context) error {
	in, device := c.In(), c.Device().Raw()
	primary, err := core.Ask(ctx, func() (primary cu.Context, err error) {
		var flags uint32
		var active int32
		if err := cu.DevicePrimaryCtxGetState(device, &flags, &active); err != nil || active == 0 {
			return 0, err
		}
		if err := cu.DevicePrimaryCtxRetain(&primary, device); err != nil {
			return 0, err
		}
		return primary, cu.DevicePrimaryCtxRelease(device)
	})
	if err == nil && cu.In(primary) != in {
		return fmt.Errorf("%w than the primary one, in which other libraries work; use cuda.Open", cuda.ErrWrongContext)
	}
	return err
}

func describeExport(v *core.View, element reflect.Type, opts DLPackOptions) (*export, error) {
	length, shape := lenIn(v, int(element.Size())), opts.Shape
	if shape == nil {
		shape = []int{length}
	}
	dtype, err := dlTypeOf(element)
	switch n, ok := elementsIn(shape); {
	case err != nil:
		return nil, err
	case v.Object == nil:
		return nil, invalid("a null buffer is on no device")
	case v.Object.Absent():
		return nil, invalid("the memory exists only inside its graph")
	case v.Object.Borrowed:
		return nil, invalid("borrowed or registered memory goes back at Close, which a tensor could outlive; export a copy")
	case !ok || n != length:
		return nil, invalid("the shape %v is not that of %d elements", shape, length)
	case v.ReadOnly && opts.Legacy:
		return nil, invalid("a legacy tensor cannot be read-only")
	}
	tensor := dlTensor{deviceType: dlDeviceTypes[v.Place], dtype: dtype}
	if length > 0 {
		tensor.data = v.Span.Lo
	}
	if v.Place == core.OnDevice {
		tensor.deviceID = int32(contextOf(v).Device().Ordinal())
	}
	return newExport(tensor, shape, v.ReadOnly), nil
}

// FromDLPack makes a buffer of another library's tensor, without a copy, and returns it with the tensor's shape. The tensor
// must be contiguous in row-major order, and have elements of T. Work on the buffer comes after what has been queued on s,
// so give the producer that stream, as Python's __dlpack__ takes it.
//
// Close waits for the work on the buffer, and then releases the tensor. If FromDLPack fails, that is still the caller's job.
func FromDLPack[T any](s *cuda.Stream, t DLPack) (*Buffer[T], []int, error) {
	v, shape, err := fromDLPack(s, t, reflect.TypeFor[T]())
	return asBuffer[T](v), shape, err
}

func fromDLPack(s *cuda.Stream, t DLPack, element reflect.Type) (*core.View, []int, error) {
	const op = "import a DLPack tensor"
	timeline := core.Reveal(s)
	stream, err := timeline.Hold()
	if err != nil {
		return nil, nil, cuda.Wrap(op, err)
	}
	defer stream.Release()
	block, shape, readOnly, err := tensorBlock(t, element, s.Context().Device())
	if err == nil {
		err = refuseCapture(context.Background(), timeline, "a tensor cannot be imported in a capture; import it before")
	}
	if err != nil {
		return nil, nil, cuda.Wrap(op, err)
	}
	v, err := wrap(s.Context(), element, block, Traits{}, func() error {
		defer core.Lend().Leave() // Python's deleters wait for its lock
		t.Release()
		return nil
	})
	if err != nil {
		return nil, nil, cuda.Wrap(op, err)
	}
	v.ReadOnly = readOnly
	timeline.Born(v)
	return v, shape, nil
}

func tensorBlock(t DLPack, element reflect.Type, device cuda.Device) (block Block, shape []int, readOnly bool, err error) {
	tensor, readOnly, err := t.tensor()
	if err != nil {
		return block, nil, false, err
	}
	if err := tensor.check(element, device); err != nil {
		return block, nil, false, err
	}
	shape = tensor.dimensions(tensor.shape)
	n, ok := elementsIn(shape)
	if !ok {
		return block, nil, false, invalid("the shape %v is malformed", shape)
	}
	if strides := tensor.dimensions(tensor.strides); n > 0 && !isRowMajor(shape, strides) {
		return block, nil, false, invalid("the shape %v with the strides %v is not contiguous; make it so first", shape, strides)
	}
	block.Address = Address(tensor.data + tensor.byteOffset)
	block.Size, err = byteLen(element, n)
	if err == nil && tensor.deviceType != dlCUDA && block.Address != 0 {
		block.Host = unsafe.Slice((*byte)(rt.Foreign(uint64(block.Address))), block.Size)
	}
	return block, shape, readOnly, err
}

func (t *dlTensor) check(element reflect.Type, device cuda.Device) error {
	want, err := dlTypeOf(element)
	switch {
	case err != nil:
		return err
	case t.dtype != want:
		return invalid("its elements are %v, and the buffer's %v", t.dtype, element)
	case !slices.Contains(dlDeviceTypes[:], t.deviceType):
		return invalid("it is not in CUDA's memory, but on a device of type %d; move it to the GPU first", t.deviceType)
	case t.deviceType == dlCUDA && int(t.deviceID) != device.Ordinal():
		return fmt.Errorf("%w, on device %d; the stream is on %v", cuda.ErrWrongContext, t.deviceID, device)
	case t.ndim < 0 || t.ndim > maxDimensions || t.ndim > 0 && t.shape == 0:
		return invalid("it has %d dimensions, or no shape; the limit is %d", t.ndim, maxDimensions)
	}
	return nil
}

const maxDimensions = 256

// elementsIn returns false for a negative dimension, or a product that overflows.
func elementsIn(shape []int) (int, bool) {
	n := 1
	for _, size := range shape {
		if size < 0 || size > 0 && n > math.MaxInt/size {
			return 0, false
		}
		n *= size
	}
	return n, len(shape) <= maxDimensions
}

// isRowMajor takes no strides for a yes. That of a dimension with one element is never used.
func isRowMajor(shape, strides []int) bool {
	step := 1
	for i, stride := range slices.Backward(strides) {
		if shape[i] > 1 && stride != step {
			return false
		}
		step *= shape[i]
	}
	return true
}
