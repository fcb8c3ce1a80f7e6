package ipc

import (
	"context"
	"fmt"
	"os"
	"sync"
	"sync/atomic"

	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/core"
	"github.com/cudagen/cudagen/wrappers/owner"
)

// Loan is something that has been sent, and that the importer may still use. Until the loan ends, closing the original
// does not free it. A loan ends by itself and needs no Close, but the exporter should not exit before it has.
type Loan struct {
	id      uint64
	conn    *Conn
	settled chan error
	ended   chan struct{}
	err     error // set before ended
}

// Wait waits until the importer can no longer use what was sent. It returns nil if the importer closed it, [ErrRefused]
// with the reason if it never opened it, and [ErrPeerGone] if it died. After any of these, Close frees the original.
func (l *Loan) Wait(ctx context.Context) error {
	const op = "wait for the importer"
	if l == nil || l.ended == nil {
		return cuda.Wrap(op, owner.Nil("loan"))
	}
	select {
	case <-l.ended:
		return cuda.Wrap(op, l.err)
	case <-ctx.Done():
		return cuda.Wrap(op, ctx.Err())
	}
}

// An offer sends a message and closes its file, if any. Unless it fails, it returns only when the importer is done.
type offer func(m message, file *os.File) error

// lend runs export on a goroutine of its own, where it holds the original around its call of offer. So the free that
// follows a loan, which may wait for the GPU, holds up nothing else.
func (c *Conn) lend(ctx context.Context, what kind, export func(id uint64, offer offer) error) (*Loan, error) {
	op := "send " + what.String()
	if err := c.hold(); err != nil {
		return nil, cuda.Wrap(op, err)
	}
	l := &Loan{id: c.lastID.Add(1), conn: c, settled: make(chan error, 1), ended: make(chan struct{})}
	sent := make(chan error, 2)
	// The driver may hold export up past the deadline. Whoever sets decided first says whether the message goes out.
	var decided atomic.Bool
	go func() {
		leave := sync.OnceFunc(core.Enter().Leave)
		err := export(l.id, func(m message, file *os.File) error {
			leave()
			if decided.Swap(true) {
				closeFiles(file)
				return ctx.Err()
			}
			if err := l.begin(ctx, m, file); err != nil {
				return err
			}
			sent <- nil
			l.err = <-l.settled
			return nil
		})
		leave()
		c.ref.Release()
		close(l.ended)
		sent <- err
	}()
	var err error
	select {
	case err = <-sent:
	case <-ctx.Done():
		err = ctx.Err()
		if decided.Swap(true) {
			err = <-sent
		}
	}
	if err != nil {
		return nil, cuda.Wrap(op, err)
	}
	return l, nil
}

func (l *Loan) begin(ctx context.Context, m message, file *os.File) error {
	defer closeFiles(file)
	c := l.conn
	c.mu.Lock()
	gone := c.loans == nil
	if !gone {
		c.loans[l.id] = l
	}
	c.mu.Unlock()
	if gone {
		return ErrPeerGone
	}
	m.ID = l.id
	err := c.send(ctx, m, file)
	if err != nil {
		c.takeLoan(l.id)
	}
	return err
}

func (c *Conn) takeLoan(id uint64) *Loan {
	c.mu.Lock()
	defer c.mu.Unlock()
	l := c.loans[id]
	delete(c.loans, id)
	return l
}

func (c *Conn) settle(release message) {
	switch l := c.takeLoan(release.ID); {
	case l == nil:
	case len(release.tail) == 0:
		l.settled <- nil
	default:
		l.settled <- fmt.Errorf("%w: %.1000q", ErrRefused, release.tail)
	}
}

func (c *Conn) settleAll() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, l := range c.loans {
		l.settled <- ErrPeerGone
	}
	c.loans = nil
}
