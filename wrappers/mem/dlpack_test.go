package mem_test

import (
	"context"
	"encoding/binary"
	"runtime"
	"testing"
	"time"
	"unsafe"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/internal/rt"
	. "github.com/cudagen/cudagen/internal/testing/gputest"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/cudatest"
	"github.com/cudagen/cudagen/wrappers/mem"
)

// The offsets in a DLManagedTensorVersioned.
const (
	flagsAt, dataAt, deviceAt, ndimAt, typeAt, shapeAt, stridesAt, offsetAt = 24, 32, 40, 48, 52, 56, 64, 72
)

func bytesAt(address uint64, n int) []byte { return unsafe.Slice((*byte)(rt.Foreign(address)), n) }

func fieldsOf(t mem.DLPack) []byte { return bytesAt(uint64(t.Pointer), 80) }

func int64sAt(field []byte, n int) []int64 {
	return unsafe.Slice((*int64)(rt.Foreign(binary.NativeEndian.Uint64(field))), n)
}

// nothingIsLent waits for the holds that released tensors had, before the test's leak check.
func nothingIsLent(e *Env, b interface{ Close() error }) {
	OK(e.T, b.Close())
	OK(e.T, e.GPU.Wait(e.T.Context()))
}

func TestATensorHasDLPacksLayout(t *testing.T) {
	Each(t, func(t *testing.T, e *Env) {
		b := Must(mem.Alloc[mem.BFloat16](e.GPU, 24))(t)
		defer nothingIsLent(e, b)
		tensor := Must(b.ReadOnly().ToDLPack(t.Context(), mem.DLPackOptions{Shape: []int{2, 3, 4}}))(t)
		defer tensor.Release()
		runtime.GC()
		fields := fieldsOf(tensor)
		Equal(t, []byte{fields[0], fields[flagsAt], fields[deviceAt], fields[ndimAt]}, []byte{1, 1, 2, 3})
		Equal(t, fields[typeAt:typeAt+4], []byte{4, 16, 1, 0})
		Equal(t, binary.NativeEndian.Uint64(fields[dataAt:]), uint64(b.Ptr()))
		Equal(t, [][]int64{int64sAt(fields[shapeAt:], 3), int64sAt(fields[stridesAt:], 3)}, [][]int64{{2, 3, 4}, {12, 4, 1}})
	})
}

func TestATensorComesBackAsTheSameMemory(t *testing.T) {
	Each(t, func(t *testing.T, e *Env) {
		for _, legacy := range []bool{false, true} {
			b := Must(mem.Upload(e.Stream, []float32{1, 2, 3, 4, 5, 6, 7}))(t)
			tail := Must(b.View(1, 7))(t)
			tensor := Must(tail.ToDLPack(t.Context(), mem.DLPackOptions{Shape: []int{3, 2}, Legacy: legacy}))(t)
			address := tail.Ptr()
			OK(t, b.Close())

			back, shape, err := mem.FromDLPack[float32](e.Stream, tensor)
			OK(t, err)
			Equal(t, shape, []int{3, 2})
			Equal(t, back.Ptr(), address)
			Equal(t, Must(back.Download(t.Context(), e.Stream))(t), []float32{2, 3, 4, 5, 6, 7})
			nothingIsLent(e, back)
		}
	})
}

func TestLentMemoryOutlastsTheConsumersQueuedWork(t *testing.T) {
	e := Fake(t, cudatest.FakeOptions{})
	in, theirs := e.GPU.In(), cu.Stream(0)
	OK(t, in.StreamCreate(&theirs, uint32(cu.StreamNonBlocking)))
	b := Must(mem.Alloc[uint8](e.GPU, 64))(t)
	address, tensor := mem.Address(b.Ptr()), Must(b.ToDLPack(t.Context(), mem.DLPackOptions{}))(t)
	OK(t, b.Close())

	resume := e.Fake.Pause()
	OK(t, in.MemsetD8Async(address, 1, 64, theirs))
	tensor.Release()
	frees := func() int { return e.Fake.Calls("cuMemFree") + e.Fake.Calls("cuMemFreeAsync") }
	Eventually(t, "it began to wait", func() bool { return e.Fake.Calls("cuCtxSynchronize") == 1 })
	Equal(t, frees(), 0)
	resume()
	OK(t, e.GPU.Wait(t.Context()))
	Equal(t, frees(), 1)
	OK(t, in.StreamDestroy(theirs))
}

func TestAnImportComesAfterItsStreamAndAnExportAfterItsWork(t *testing.T) {
	Each(t, func(t *testing.T, e *Env) {
		b, other := Must(mem.Upload(e.Stream, []int32{0}))(t), Keep(e.GPU.NewStream())(t)
		defer nothingIsLent(e, b)
		tensor := Must(b.ToDLPack(t.Context(), mem.DLPackOptions{}))(t)
		release := Block(t, e.Stream)
		OK(t, b.FillAsync(e.Stream, 7)) // the producer's work, of which the imported buffer knows nothing
		back, _, err := mem.FromDLPack[int32](e.Stream, tensor)
		OK(t, err)
		defer back.Close()

		short, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		defer cancel()
		Fails(t, Err(b.ToDLPack(short, mem.DLPackOptions{})), context.DeadlineExceeded)
		time.AfterFunc(20*time.Millisecond, release)
		Equal(t, Must(back.Download(t.Context(), other))(t), []int32{7})
	})
}

func TestATensorThatDoesNotFitIsRefusedAndStaysTheCallers(t *testing.T) {
	e := Fake(t, cudatest.FakeOptions{})
	ctx, b := t.Context(), Must(mem.Alloc[float32](e.GPU, 6))(t)
	defer nothingIsLent(e, b)
	for phrase, spoil := range map[string]func(fields []byte){
		"DLPack 2.0":         func(f []byte) { f[0] = 2 },
		"elements are int32": func(f []byte) { f[typeAt] = 0 },
		"4 lanes":            func(f []byte) { f[typeAt+2] = 4 },
		"device of type 1":   func(f []byte) { f[deviceAt] = 1 },
		"not contiguous":     func(f []byte) { copy(int64sAt(f[stridesAt:], 2), []int64{1, 2}) },
		"malformed":          func(f []byte) { copy(int64sAt(f[shapeAt:], 2), []int64{1 << 62, 4}) },
		"258 dimensions":     func(f []byte) { f[ndimAt+1] = 1 },
		"not aligned":        func(f []byte) { f[offsetAt] = 2 },
	} {
		tensor := Must(b.ToDLPack(ctx, mem.DLPackOptions{Shape: []int{2, 3}}))(t)
		spoil(fieldsOf(tensor))
		_, _, err := mem.FromDLPack[float32](e.Stream, tensor)
		Fails(t, err, cuda.ErrInvalidValue, phrase)
		tensor.Release()
	}
	_, _, err := mem.FromDLPack[float32](e.Stream, mem.DLPack{})
	Fails(t, err, cuda.ErrClosed, "tensor")

	Fails(t, Err(b.ToDLPack(ctx, mem.DLPackOptions{Shape: []int{-2, -3}})), cuda.ErrInvalidValue, "the shape [-2 -3]")
	Fails(t, Err(b.ReadOnly().ToDLPack(ctx, mem.DLPackOptions{Legacy: true})), cuda.ErrInvalidValue, "read-only")
	Fails(t, Err(Must(mem.Cast[[2]float32](b))(t).ToDLPack(ctx, mem.DLPackOptions{})), cuda.ErrInvalidValue, "no type for")

	readOnly, _, err := mem.FromDLPack[float32](e.Stream, Must(b.ReadOnly().ToDLPack(ctx, mem.DLPackOptions{}))(t))
	OK(t, err)
	Fails(t, readOnly.ZeroAsync(e.Stream), cuda.ErrInvalidValue, "read-only")
	OK(t, readOnly.Close())
}

func TestAnAllocationWaitsForAReleasedTensor(t *testing.T) {
	e := Fake(t, cudatest.FakeOptions{Memory: 64 << 20})
	for range 20 {
		b := Must(mem.Alloc[uint8](e.GPU, 40<<20))(t)
		tensor := Must(b.ToDLPack(t.Context(), mem.DLPackOptions{}))(t)
		OK(t, b.Close())
		tensor.Release()
	}
	OK(t, e.GPU.Wait(t.Context()))
}

func TestMemoryThatATensorCouldOutliveIsRefused(t *testing.T) {
	Each(t, func(t *testing.T, e *Env) {
		export := func(b *mem.Buffer[int32]) error { return Err(b.ToDLPack(t.Context(), mem.DLPackOptions{})) }
		ours := Keep(mem.Alloc[int32](e.GPU, 4))(t)
		Fails(t, export(Keep(mem.Borrow[int32](e.GPU, mem.Address(ours.Ptr()), 4))(t)), cuda.ErrInvalidValue, "borrowed")
		Fails(t, export(Keep(mem.Register(e.GPU, make([]int32, 1<<16)))(t)), cuda.ErrInvalidValue, "registered")
		own := Keep(e.GPU.Device().NewContext(cuda.ContextOptions{}))(t)
		Fails(t, export(Keep(mem.Alloc[int32](own, 4))(t)), cuda.ErrWrongContext, "primary")
	})
}
