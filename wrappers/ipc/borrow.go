package ipc

import (
	"context"
	"errors"
	"io"
	"sync/atomic"

	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/internal/core"
	"github.com/cudagen/cudagen/wrappers/owner"
)

// receive takes the next message for use, and refuses it unless it is of the wanted kind and use succeeds.
// The connection is held meanwhile.
func (c *Conn) receive(ctx context.Context, want kind, use func(a arrival) error) error {
	op := "receive " + want.String()
	if err := c.hold(); err != nil {
		return cuda.Wrap(op, err)
	}
	defer c.ref.Release()
	a, err := c.inbox.take(ctx)
	switch {
	case err == io.EOF: //nolint:errorlint // from the inbox, and passed on bare as readers expect
		return err
	case err != nil:
	case a.Kind.String() != want.String():
		err = badMessage("it is %v", a.Kind)
	case a.Process == thisProcess && want != kindBytes:
		err = ErrSameProcess
	default:
		err = use(a)
	}
	if errors.Is(err, errPutBack) {
		return cuda.Wrap(op, ctx.Err())
	}
	err = cuda.Wrap(op, err)
	a.afterOpening(func() {
		closeFiles(a.file)
		if err != nil {
			c.release(a.message, err)
		}
	})
	return err
}

var errPutBack = errors.New("the message is left for the next Receive")

// afterOpening runs f once no abandoned attempt has the arrival.
func (a arrival) afterOpening(f func()) {
	if a.opening == nil {
		f()
		return
	}
	select {
	case <-a.opening:
		f()
	default:
		go func() {
			<-a.opening
			f()
		}()
	}
}

// borrow takes the next message and opens it. Unless open fails, it must see that giveBack runs once, after the import is
// freed. The driver may hold open up past the deadline: the import is then undone, and the message stays the next.
// life, unless it is nil, is held by the caller and kept for open.
func borrow[T io.Closer](ctx context.Context, c *Conn, life *owner.Ref, want kind,
	open func(a arrival, giveBack func()) (T, error),
) (imported T, err error) {
	err = c.receive(ctx, want, func(a arrival) error {
		var abandoned atomic.Bool
		earlier, opening := a.opening, make(chan struct{})
		giveBack := func() {
			if !abandoned.Load() {
				c.release(a.message, nil)
			}
			c.ref.Release()
		}
		type attempt struct {
			imported T
			err      error
		}
		c.ref.Retain()
		if life != nil {
			life.Retain()
		}
		done, late := core.Await(ctx, func() (done attempt, _ error) {
			if life != nil {
				defer life.Release()
			}
			if earlier != nil {
				<-earlier
			}
			defer core.Enter().Leave()
			if done.imported, done.err = open(a, giveBack); done.err != nil {
				c.ref.Release()
			}
			return done, nil
		}, func(done attempt) {
			defer close(opening)
			abandoned.Store(true)
			if done.err == nil {
				_ = done.imported.Close() // the next Receive meets whatever is wrong
			}
		})
		if late == nil {
			imported = done.imported
			return done.err
		}
		back := a
		back.opening = opening
		if !c.inbox.putBack(back) {
			c.refuse(back)
		}
		return errPutBack
	})
	return imported, err
}

// borrowIn is borrow for an import into a context. A closed context takes no message.
func borrowIn[T io.Closer](ctx context.Context, c *Conn, gpu *cuda.Context, want kind,
	open func(a arrival, giveBack func()) (T, error),
) (imported T, err error) {
	op := "receive " + want.String()
	if gpu == nil {
		return imported, cuda.Wrap(op, owner.Nil("context"))
	}
	if err := gpu.Ref().Hold(); err != nil {
		return imported, cuda.Wrap(op, err)
	}
	defer gpu.Ref().ReleaseLater()
	return borrow(ctx, c, gpu.Ref(), want, open)
}
