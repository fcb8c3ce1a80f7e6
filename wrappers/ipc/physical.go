package ipc

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/core"
	"github.com/cudagen/cudagen/wrappers/internal/own"
	"github.com/cudagen/cudagen/wrappers/mem"
)

// SendPhysical shares a physical allocation that was made Shareable, for the other process to map as it likes.
// It does not wait for work on the allocation's mappings.
func (c *Conn) SendPhysical(ctx context.Context, p *mem.Physical) (*Loan, error) {
	return c.lend(ctx, kindPhysical, func(_ uint64, offer offer) error {
		return p.Raw(func(cu.MemGenericAllocationHandle) error {
			m, err := about(kindPhysical, p.Device())
			if err != nil {
				return err
			}
			return offerPhysical(m, p, offer)
		})
	})
}

func offerPhysical(m message, p *mem.Physical, offer offer) error {
	file, err := p.Export()
	if err != nil {
		return err
	}
	m.Extent = uint64(p.Size())
	return offer(m, file)
}

// ReceivePhysical opens a physical allocation, and checks that gpu can map it. Closing it and its mappings ends the
// sender's loan.
func (c *Conn) ReceivePhysical(ctx context.Context, gpu *cuda.Context) (*mem.Physical, error) {
	return borrowIn(ctx, c, gpu, kindPhysical, func(a arrival, giveBack func()) (*mem.Physical, error) {
		var accepted atomic.Bool
		p, trial, err := importPhysical(gpu, a, func() {
			if accepted.Load() {
				giveBack()
			}
		})
		if err != nil {
			return nil, err
		}
		if err = trial.Close(); err != nil {
			return nil, errors.Join(err, p.Close())
		}
		accepted.Store(true)
		return p, nil
	})
}

// importPhysical opens and maps a message's allocation. The driver has no other way to check its size.
// The handle is released, and then released is called, once both results are closed and the mapping is undone.
func importPhysical(gpu *cuda.Context, a arrival, released func()) (*mem.Physical, *mem.Mapping, error) {
	var raw cu.MemGenericAllocationHandle
	err := own.Count(func() error {
		return gpu.In().MemImportFromShareableHandle(&raw, a.file.Fd(), cu.MemHandleTypePosixFileDescriptor)
	})
	if err != nil {
		return nil, nil, fmt.Errorf("import the file descriptor: %w", err)
	}
	p, err := mem.AdoptPhysical(raw, int(a.Extent), func() error {
		defer released()
		return own.Release(raw)
	})
	if err != nil {
		return nil, nil, errors.Join(blameExtent(gpu, a, err), own.Release(raw))
	}
	m, err := mapWhole(gpu, p)
	if err != nil {
		return nil, nil, errors.Join(blameExtent(gpu, a, err), p.Close())
	}
	return p, m, nil
}

func blameExtent(gpu *cuda.Context, a arrival, err error) error {
	if errors.Is(err, cuda.ErrInvalidValue) || errors.Is(err, cuda.ErrNotSupported) {
		return fmt.Errorf("%w: it claims %d bytes, which %v cannot map from the allocation: %w", ErrBadMessage, a.Extent, gpu.Device(), err)
	}
	return err
}

func mapWhole(gpu *cuda.Context, p *mem.Physical) (*mem.Mapping, error) {
	r, err := mem.Reserve(gpu, p.Size())
	if err != nil {
		return nil, err
	}
	m, err := r.Map(0, p)
	return m, errors.Join(err, r.Close()) // a mapping holds it
}

func openMapped(gpu *cuda.Context, a arrival) (opened, error) {
	p, m, err := importPhysical(gpu, a, func() {})
	if err != nil {
		return opened{}, err
	}
	bytes, _ := m.Bytes() // it is open
	return opened{core.ViewOf(bytes).Address(), func() error { return errors.Join(p.Close(), m.Close()) }}, nil
}
