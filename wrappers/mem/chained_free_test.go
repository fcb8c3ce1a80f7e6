package mem_test

import (
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cudagen/cudagen/bindings/cu"
	. "github.com/cudagen/cudagen/internal/testing/gputest"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/cudatest"
	"github.com/cudagen/cudagen/wrappers/mem"
)

// slowToFree is device memory whose free outlasts the patience of a Close.
type slowToFree struct {
	mem.Device
	freed atomic.Bool
}

func (r *slowToFree) Free(q cuda.Queue, b mem.Block) error {
	time.Sleep(50 * time.Millisecond)
	r.freed.Store(true)
	return r.Device.Free(q, b)
}

// carved hands out one buffer's memory, and closes that buffer in its own free.
type carved struct {
	from    *mem.Buffer[byte]
	ordered bool
}

func (r carved) Traits() mem.Traits               { return mem.Traits{StreamOrdered: r.ordered} }
func (r carved) Free(cuda.Queue, mem.Block) error { return r.from.Close() }
func (r carved) Allocate(_ cuda.Queue, size int) (mem.Block, error) {
	return mem.Block{Address: mem.Address(r.from.Ptr()), Size: size}, nil
}

// stallTheDriver keeps a call under way until the test ends, so that no Close waits for its free.
func stallTheDriver(t *testing.T, gpu *cuda.Context) {
	var call sync.WaitGroup
	inside := make(chan struct{})
	call.Go(func() {
		_ = gpu.Do(func(cu.Context) error {
			close(inside)
			<-t.Context().Done()
			return nil
		})
	})
	t.Cleanup(call.Wait)
	<-inside
}

func TestAFreeThatBeginsInsideAnotherIsWaitedFor(t *testing.T) {
	const size = 40 << 20
	carve := func(ordered bool) func(*testing.T, *Env, *mem.Buffer[byte]) {
		return func(t *testing.T, e *Env, b *mem.Buffer[byte]) {
			part := Must(mem.AllocFrom[byte](e.Stream, carved{b, ordered}, 64))(t)
			time.AfterFunc(20*time.Millisecond, Block(t, e.Stream))
			OK(t, part.ZeroAsync(e.Stream))
			OK(t, e.Stream.Callback(func() {})) // so that a stream-ordered free is put off too
			OK(t, part.Close())
		}
	}
	closers := map[string]func(*testing.T, *Env, *mem.Buffer[byte]){
		"a tensor": func(t *testing.T, _ *Env, b *mem.Buffer[byte]) {
			tensor := Must(b.ToDLPack(t.Context(), mem.DLPackOptions{}))(t)
			OK(t, b.Close())
			tensor.Release()
		},
		"a resource":                carve(false),
		"a stream-ordered resource": carve(true),
	}
	waiters := map[string]func(*testing.T, *Env){
		"an allocation": func(t *testing.T, e *Env) { Keep(mem.Alloc[byte](e.GPU, size))(t) },
		"a wait":        func(t *testing.T, e *Env) { OK(t, e.GPU.Wait(t.Context())) },
	}
	for closer, closeIt := range closers {
		for waiter, wait := range waiters {
			t.Run(waiter+" after "+closer, func(t *testing.T) {
				e, slow := Fake(t, cudatest.FakeOptions{Memory: 64 << 20}), new(slowToFree)
				b := Must(mem.AllocFrom[byte](e.Stream, slow, size))(t)
				stallTheDriver(t, e.GPU)
				closeIt(t, e, b)
				wait(t, e)
				Equal(t, slow.freed.Load(), true)
			})
		}
	}
}

func TestAnAllocationDoesNotWaitForAFreeOnAnotherDevice(t *testing.T) {
	e := Fake(t, cudatest.FakeOptions{Memory: 64 << 20})
	other := Keep(cuda.Open(1))(t)
	blocked, far := Keep(other.NewStream())(t), Must(mem.Alloc[byte](other, 64))(t)
	Keep(mem.Alloc[byte](e.GPU, 40<<20))(t)
	part := Must(mem.AllocFrom[byte](e.Stream, mirrored{copy: far}, 64))(t)
	Block(t, blocked)
	OK(t, far.ZeroAsync(blocked))
	time.AfterFunc(50*time.Millisecond, Block(t, e.Stream))
	OK(t, part.ZeroAsync(e.Stream))
	OK(t, part.Close())
	Fails(t, Err(mem.Alloc[byte](e.GPU, 40<<20)), cuda.ErrOutOfMemory)
	Equal(t, Must(blocked.Done())(t), false)
}

// mirrored is device memory whose free also closes a copy of it.
type mirrored struct {
	mem.Device
	copy *mem.Buffer[byte]
}

func (r mirrored) Free(q cuda.Queue, b mem.Block) error {
	return errors.Join(r.copy.Close(), r.Device.Free(q, b))
}
