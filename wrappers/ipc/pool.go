package ipc

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"unsafe"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/descriptor"
	"github.com/cudagen/cudagen/wrappers/mem"
	"github.com/cudagen/cudagen/wrappers/owner"
)

// SendPool shares a pool that was made Shareable. While the importer keeps it open, [SendBuffer] takes the pool's
// buffers on this connection.
func (c *Conn) SendPool(ctx context.Context, p *mem.Pool) (*Loan, error) {
	return c.lend(ctx, kindPool, func(id uint64, offer offer) error {
		return p.Raw(func(raw cu.MemoryPool) error {
			m, err := about(kindPool, p.Device())
			if err != nil {
				return err
			}
			file, err := descriptor.Export(func(fd *int32) error {
				return cu.MemPoolExportToShareableHandle(unsafe.Pointer(fd), raw, cu.MemHandleTypePosixFileDescriptor, 0)
			})
			if errors.Is(err, cuda.ErrInvalidValue) {
				return cuda.Refusal(cuda.ErrInvalidValue, "it was not made in this process with PoolOptions.Shareable")
			} else if err != nil {
				return err
			}
			if !c.noteExported(raw, id) {
				closeFiles(file)
				return cuda.Refusal(cuda.ErrInvalidValue, "it is on loan over this connection already")
			}
			defer c.forgetExported(raw)
			return offer(m, file)
		})
	})
}

func (c *Conn) noteExported(raw cu.MemoryPool, id uint64) (fresh bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if fresh = c.exported[raw] == 0; fresh {
		c.exported[raw] = id
	}
	return fresh
}

func (c *Conn) forgetExported(raw cu.MemoryPool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.exported, raw)
}

// describePooled adds to m what opens the pool's allocation at base.
func (c *Conn) describePooled(m *message, in cu.In, pool cu.MemoryPool, base mem.Address) error {
	c.mu.Lock()
	m.Kind, m.Pool = kindPoolBuffer, c.exported[pool]
	c.mu.Unlock()
	if m.Pool == 0 {
		return cuda.Refusal(cuda.ErrInvalidValue, "its pool is not on loan over this connection; call SendPool first")
	}
	var data cu.MemPoolPtrExportData
	err := in.MemPoolExportPointer(&data, base)
	copy(m.Handle[:], data.Bytes())
	return err
}

// An importedPool lives while the user's Pool or any buffer from it does.
type importedPool struct {
	ref    owner.Ref
	raw    cu.MemoryPool
	device cuda.Device

	mu     sync.Mutex
	blocks map[[64]byte]*pooledBlock // an allocation is imported once, however many views of it arrive
}

type pooledBlock struct {
	base  mem.Address
	views int
}

// ReceivePool opens a pool. It cannot allocate; keep it open to receive its buffers.
// Closing it and those buffers ends the sender's loan.
func (c *Conn) ReceivePool(ctx context.Context) (*mem.Pool, error) {
	return borrow(ctx, c, nil, kindPool, func(a arrival, giveBack func()) (pool *mem.Pool, err error) {
		p := &importedPool{blocks: map[[64]byte]*pooledBlock{}}
		if p.device, err = findDevice(a.Device); err != nil {
			return nil, err
		}
		if err := cu.MemPoolImportFromShareableHandle(&p.raw, a.file.Fd(), cu.MemHandleTypePosixFileDescriptor, 0); err != nil {
			return nil, fmt.Errorf("import the file descriptor: %w", err)
		}
		if pool, err = mem.AdoptPool(p.device, p.raw, p.ref.Close); err != nil {
			return nil, errors.Join(err, cu.MemPoolDestroy(p.raw))
		}
		p.ref.Open("imported pool", nil, func() error {
			defer giveBack()
			c.mu.Lock()
			if c.imported[a.ID] == p { // an abandoned attempt may end after the next
				delete(c.imported, a.ID)
			}
			c.mu.Unlock()
			return cu.MemPoolDestroy(p.raw)
		})
		c.mu.Lock()
		defer c.mu.Unlock()
		c.imported[a.ID] = p
		return pool, nil
	})
}

func (c *Conn) openPooled(gpu *cuda.Context, a arrival) (opened, error) {
	c.mu.Lock()
	p := c.imported[a.Pool]
	c.mu.Unlock()
	if p == nil || p.ref.Hold() != nil {
		return opened{}, badMessage("its pool has not been received, or is closed")
	}
	base, err := p.open(gpu, a.Handle)
	if err != nil {
		return opened{}, errors.Join(err, p.ref.Drop())
	}
	return opened{base, func() error { return errors.Join(p.close(gpu.In(), a.Handle), p.ref.Drop()) }}, nil
}

func (p *importedPool) open(gpu *cuda.Context, handle [64]byte) (mem.Address, error) {
	if d := gpu.Device(); d != p.device {
		rule := cu.MemAccessDesc{Location: cu.MemLocation{Type: cu.MemLocationTypeDevice, Id: int32(d.Raw())}, Flags: cu.MemAccessFlagsProtReadwrite}
		if err := cu.MemPoolSetAccess(p.raw, &rule, 1); err != nil {
			return 0, fmt.Errorf("give %v access to a pool on %v: %w", d, p.device, err)
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	b := p.blocks[handle]
	if b == nil {
		b = new(pooledBlock)
		var data cu.MemPoolPtrExportData
		copy(data.Bytes(), handle[:])
		if err := gpu.In().MemPoolImportPointer(&b.base, p.raw, &data); err != nil {
			return 0, err
		}
		p.blocks[handle] = b
	}
	b.views++
	return b.base, nil
}

func (p *importedPool) close(in cu.In, handle [64]byte) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	b := p.blocks[handle]
	if b.views--; b.views > 0 {
		return nil
	}
	delete(p.blocks, handle)
	return in.MemFree(b.base)
}
