package ipc

import (
	"context"
	"fmt"
	"net"
	"os"
	"sync"
	"sync/atomic"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/owner"
)

// Conn is a connection to another process. Any goroutine may use it.
//
// Each Receive takes the next message. If that is not what was asked for, or cannot be opened, it is refused and the
// sender is told. A Receive returns [io.EOF] once the other end has called Close, and [ErrPeerGone] if it went without.
type Conn struct {
	ref     owner.Ref // held by all that is lent or borrowed, since the other process takes a closed socket for our death
	socket  *net.UnixConn
	inbox   inbox
	outbox  outbox
	goodbye atomic.Bool // the other end has called Close
	lastID  atomic.Uint64

	closeOnce sync.Once
	open      context.Context // until Close
	stop      context.CancelFunc
	gone      chan struct{}

	mu       sync.Mutex
	loans    map[uint64]*Loan // nil once the other end has gone
	exported map[cu.MemoryPool]uint64
	imported map[uint64]*importedPool
}

func newConn(socket *net.UnixConn) *Conn {
	c := &Conn{
		socket: socket,
		inbox:  inbox{ready: make(chan struct{}, 1)},
		outbox: outbox{socket: socket, writing: make(turn, 1)},
		gone:   make(chan struct{}),
		loans:  map[uint64]*Loan{}, exported: map[cu.MemoryPool]uint64{}, imported: map[uint64]*importedPool{},
	}
	c.open, c.stop = context.WithCancel(context.Background())
	c.ref.Open("connection", nil, c.outbox.close)
	go c.read()
	return c
}

func (c *Conn) hold() error {
	if c == nil {
		return owner.Nil("connection")
	}
	return c.ref.Hold()
}

// Close ends sending and receiving, and refuses what has not been received. What either side has imported stays valid:
// the socket is closed after the last of it. Close does not wait, and may be called more than once.
func (c *Conn) Close() error {
	if c.hold() != nil {
		return nil //nolint:nilerr // it is closed already
	}
	c.closeOnce.Do(func() {
		_ = c.ref.Close() // held, so nothing is freed yet
		c.stop()
		for _, a := range c.inbox.close() {
			c.refuse(a)
		}
		c.outbox.notify(message{header: header{Kind: kindGoodbye}})
	})
	return c.ref.Drop()
}

// Gone returns a channel that is closed when the socket has ended. While anything is lent or imported, that means that
// the other process has died: imported memory can still be used and closed, but an event may never be reached.
func (c *Conn) Gone() <-chan struct{} {
	if c == nil || c.gone == nil {
		never := make(chan struct{})
		close(never)
		return never
	}
	return c.gone
}

// SendBytes sends a message of the program's own, of at most [MaxBytes], such as the news that an event has been recorded.
func (c *Conn) SendBytes(ctx context.Context, data []byte) error {
	const op = "send bytes"
	if err := c.hold(); err != nil {
		return cuda.Wrap(op, err)
	}
	defer c.ref.Release()
	return cuda.Wrap(op, c.send(ctx, message{header{Kind: kindBytes}, data}, nil))
}

// ReceiveBytes returns what the other end gave to SendBytes.
func (c *Conn) ReceiveBytes(ctx context.Context) (data []byte, err error) {
	err = c.receive(ctx, kindBytes, func(a arrival) error {
		data = a.tail
		c.release(a.message, nil)
		return nil
	})
	return data, err
}

func (c *Conn) send(ctx context.Context, m message, file *os.File) error {
	if len(m.tail) > MaxBytes {
		return cuda.Refusal(cuda.ErrInvalidValue, "%d bytes are more than the %d that a message carries", len(m.tail), MaxBytes)
	}
	if c.goodbye.Load() {
		return fmt.Errorf("%w: it has closed the connection", ErrPeerGone)
	}
	m.Process = thisProcess
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.open, cancel)()
	err := c.outbox.send(ctx, m.encode(), file)
	if err != nil && c.open.Err() != nil {
		return errConnClosed
	}
	return err
}

// release tells the exporter that this process is done with what it sent, or why it never began.
func (c *Conn) release(m message, refusal error) {
	if m.ID == 0 || m.Kind == kindRelease {
		return
	}
	answer := message{header: header{Kind: kindRelease, ID: m.ID}}
	if refusal != nil {
		answer.tail = fmt.Appendf(nil, "%.1000s", refusal.Error())
	}
	c.outbox.notify(answer)
}

func closeFiles(files ...*os.File) {
	for _, file := range files {
		_ = file.Close() // nothing was written, and a nil file only fails
	}
}

var errConnClosed = fmt.Errorf("the connection is %w", cuda.ErrClosed)

func (c *Conn) refuse(a arrival) {
	a.afterOpening(func() {
		closeFiles(a.file)
		c.release(a.message, errConnClosed)
	})
}
