package ipc

import (
	"context"
	"errors"
	"fmt"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/core"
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
	return borrowIn(ctx, c, gpu, kindPhysical, func(a arrival, giveBack func()) (p *mem.Physical, _ error) {
		raw, trial, err := importPhysical(gpu, a)
		if err != nil {
			return nil, err
		}
		if err = trial.Close(); err == nil {
			p, err = mem.AdoptPhysical(raw, int(a.Extent), func() error {
				defer giveBack()
				return cu.MemRelease(raw)
			})
		}
		if err != nil {
			return nil, errors.Join(err, cu.MemRelease(raw))
		}
		return p, nil
	})
}

// importPhysical opens and maps a message's allocation. The driver has no other way to check its size.
func importPhysical(gpu *cuda.Context, a arrival) (raw cu.MemGenericAllocationHandle, m *mem.Mapping, err error) {
	if err := gpu.In().MemImportFromShareableHandle(&raw, a.file.Fd(), cu.MemHandleTypePosixFileDescriptor); err != nil {
		return 0, nil, fmt.Errorf("import the file descriptor: %w", err)
	}
	m, err = mapWhole(gpu, raw, int(a.Extent))
	if errors.Is(err, cuda.ErrInvalidValue) || errors.Is(err, cuda.ErrNotSupported) {
		err = fmt.Errorf("%w: it claims %d bytes, which %v cannot map from the allocation: %w", ErrBadMessage, a.Extent, gpu.Device(), err)
	}
	if err != nil {
		return 0, nil, errors.Join(err, cu.MemRelease(raw))
	}
	return raw, m, nil
}

func mapWhole(gpu *cuda.Context, raw cu.MemGenericAllocationHandle, size int) (*mem.Mapping, error) {
	p, err := mem.AdoptPhysical(raw, size, nil)
	if err != nil {
		return nil, err
	}
	r, err := mem.Reserve(gpu, size)
	if err != nil {
		return nil, errors.Join(err, p.Close())
	}
	m, err := r.Map(0, p)
	return m, errors.Join(err, r.Close(), p.Close()) // a mapping holds both
}

func openMapped(gpu *cuda.Context, a arrival) (opened, error) {
	raw, m, err := importPhysical(gpu, a)
	if err != nil {
		return opened{}, err
	}
	bytes, _ := m.Bytes() // it is open
	return opened{core.ViewOf(bytes).Address(), func() error { return errors.Join(m.Close(), cu.MemRelease(raw)) }}, nil
}
