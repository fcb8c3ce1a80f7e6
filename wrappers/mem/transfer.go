package mem

import (
	"context"
	"errors"
	"runtime"
	"unsafe"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cuda"
)

const (
	// Up to inlineLimit the driver takes a copy of pageable memory at once, however busy the stream is.
	inlineLimit = 64 << 10
	// Up to directLimit the driver's own pageable copy is as fast as staging, and it is always as fast as one lane.
	directLimit = 4 << 20
)

// Upload returns a new device buffer with a copy of data, for the work queued on s from now on. See [Buffer.Write].
// It has no deadline, and its buffer's Close waits for the device; a service wants [UploadFrom] with a pool.
func Upload[T any](s *cuda.Stream, data []T) (*Buffer[T], error) {
	return UploadFrom(context.Background(), s, Device{}, data)
}

// UploadFrom is [AllocFrom] and then [Buffer.Write]. If either fails, nothing stays allocated.
func UploadFrom[T any](ctx context.Context, s *cuda.Stream, r Resource, data []T) (*Buffer[T], error) {
	b, err := AllocFrom[T](s, r, len(data))
	if err != nil {
		return nil, err
	}
	if err := b.Write(ctx, s, data); err != nil {
		return nil, errors.Join(err, b.Close())
	}
	return b, nil
}

// Write copies data, which must have b's length, into b, in the order of s. It is done with data when it returns.
// More than 64 KiB first wait for the stream's earlier work. If ctx ends it, b may be partly written.
func (b *Buffer[T]) Write(ctx context.Context, s *cuda.Stream, data []T) error {
	return b.move(ctx, s, opUpload, data)
}

// Download returns a copy of the buffer, as it is after the work queued on s.
func (b *Buffer[T]) Download(ctx context.Context, s *cuda.Stream) ([]T, error) {
	data := make([]T, b.Len())
	if err := b.Read(ctx, s, data); err != nil {
		return nil, err
	}
	return data, nil
}

// Read is Download into a slice of b's length. It is done with data when it returns, also if ctx ends it.
func (b *Buffer[T]) Read(ctx context.Context, s *cuda.Stream, data []T) error {
	return b.move(ctx, s, opDownload, data)
}

const opUpload, opDownload = "upload", "download"

func (b *Buffer[T]) move(ctx context.Context, s *cuda.Stream, op string, data []T) error {
	var w cuda.Work
	if err := w.Begin(s); err != nil {
		return cuda.Wrap(op, err)
	}
	defer w.End()
	if _, err := w.Use(b); err != nil {
		return cuda.Wrap(op, err)
	}
	if len(data) != b.Len() {
		return cuda.Wrap(op, invalid("the buffer has %d elements and the slice %d", b.Len(), len(data)))
	}
	if err := refuseCapture(w.Queue(), capturedSlice); err != nil {
		return cuda.Wrap(op, err)
	}
	t := transfer{ctx, s, w.Queue(), b.block, bytesOf(data)}
	if op == opUpload {
		return cuda.Wrap(op, t.upload())
	}
	err := t.download()
	if err == nil {
		w.Finished()
	}
	return cuda.Wrap(op, err)
}

// A transfer moves a Go slice to or from a buffer that is held.
type transfer struct {
	ctx    context.Context
	stream *cuda.Stream
	queue  cuda.Queue
	block  Block
	data   []byte
}

func (t transfer) upload() error {
	if len(t.data) == 0 {
		return nil
	}
	pageable, err := t.isPageable()
	if err != nil {
		return err
	}
	if !pageable || len(t.data) > inlineLimit {
		// The driver would wait too, but on a thread, and past any deadline.
		if err := t.stream.Wait(t.ctx); err != nil {
			return err
		}
	}
	if t.isStaged(pageable) {
		return t.staged((*lane).upload)
	}
	err = t.queue.In().MemcpyHtoDAsync(t.block.Address, unsafe.Pointer(&t.data[0]), uint64(len(t.data)), t.queue.Stream)
	if err != nil || pageable {
		return err
	}
	return t.finish()
}

func (t transfer) download() error {
	if err := t.stream.Wait(t.ctx); err != nil || len(t.data) == 0 {
		return err
	}
	pageable := true
	if len(t.data) > directLimit {
		var err error
		if pageable, err = t.isPageable(); err != nil {
			return err
		}
	}
	if t.isStaged(pageable) {
		return t.staged((*lane).download)
	}
	if err := t.queue.In().MemcpyDtoHAsync(unsafe.Pointer(&t.data[0]), t.block.Address, uint64(len(t.data)), t.queue.Stream); err != nil {
		return err
	}
	return t.finish()
}

// isStaged sends host buffers through the lanes too: the direct calls take only device memory.
func (t transfer) isStaged(pageable bool) bool {
	return t.block.Host != nil || pageable && len(t.data) > directLimit && runtime.GOMAXPROCS(0) > 1
}

// finish waits for a copy that uses the slice itself. If the driver refuses, it is asked again: the slice must be free.
func (t transfer) finish() error {
	err := t.queue.OnStream().StreamSynchronize(t.queue.Stream)
	if err != nil {
		_ = t.queue.OnStream().StreamSynchronize(t.queue.Stream)
	}
	return err
}

// readsHostPages says whether the device walks the CPU's page tables, and so may read any memory after a call returns.
var readsHostPages = cuda.Local[bool]{New: func(c *cuda.Context) (bool, error) {
	return c.Device().Attributes().PageableMemoryAccessUsesHostPageTables()
}}

// isPageable reports whether the driver is done with the slice when a copy from it returns. It is not if the slice is pinned.
func (t transfer) isPageable() (bool, error) {
	if direct, err := readsHostPages.Get(t.queue.Context); direct || err != nil {
		return false, err
	}
	var kind cu.Memorytype
	attribute, into := cu.PointerAttributeMemoryType, unsafe.Pointer(&kind)
	err := t.queue.OnStream().PointerGetAttributes(1, &attribute, &into, Address(uintptr(unsafe.Pointer(&t.data[0]))))
	return kind == 0, err
}
