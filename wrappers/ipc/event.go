package ipc

import (
	"context"
	"errors"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cuda"
)

// SendEvent shares an event that was made with [cuda.EventOptions].Interprocess. Both processes can then record it and
// wait for it. A wait is for the latest record before it, so the one who records must say when it has.
func (c *Conn) SendEvent(ctx context.Context, e *cuda.Event) (*Loan, error) {
	return c.lend(ctx, kindEvent, func(_ uint64, offer offer) error {
		return e.Raw(func(raw cu.Event) error {
			m, err := about(kindEvent, e.Context().Device())
			if err != nil {
				return err
			}
			var handle cu.IpcEventHandle
			err = e.Context().In().IpcGetEventHandle(&handle, raw)
			if errors.Is(err, cuda.ErrInvalidHandle) || errors.Is(err, cuda.ErrInvalidValue) {
				return cuda.Refusal(cuda.ErrInvalidValue, "it was not made in this process with EventOptions.Interprocess")
			} else if err != nil {
				return err
			}
			copy(m.Handle[:], handle.Bytes())
			return offer(m, nil)
		})
	})
}

// ReceiveEvent opens an event in a context. Closing it ends the sender's loan.
func (c *Conn) ReceiveEvent(ctx context.Context, gpu *cuda.Context) (*cuda.Event, error) {
	return borrowIn(ctx, c, gpu, kindEvent, func(a arrival, giveBack func()) (*cuda.Event, error) {
		var handle cu.IpcEventHandle
		copy(handle.Bytes(), a.Handle[:])
		var raw cu.Event
		in := gpu.In()
		if err := in.IpcOpenEventHandle(&raw, handle); err != nil {
			return nil, err
		}
		e, err := gpu.AdoptEvent(raw, func() error {
			defer giveBack()
			return in.EventDestroy(raw)
		})
		if err != nil {
			return nil, errors.Join(err, in.EventDestroy(raw))
		}
		return e, nil
	})
}
