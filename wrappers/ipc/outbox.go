package ipc

import (
	"context"
	"errors"
	"net"
	"os"
	"sync"
)

// goodbyeRoom is the part of the socket's reserve that releases leave alone. It is more than the largest of them takes.
const goodbyeRoom = 8 << 10

var errFull = errors.New("the socket is full")

// An outbox writes to the socket. A message waits for room. A notice, which is a release or a goodbye, never makes its
// caller wait: it may use a reserve that messages cannot, and a release that does not fit even there is sent later.
//
// Every packet is sent under mu, by a call that does not block. So no message slips into the reserve, and none follows
// the goodbye. One goroutine runs flush exactly while flushing is set, and the socket stays open until it has finished.
type outbox struct {
	socket  *net.UnixConn
	writing turn // to wait for room

	mu          sync.Mutex
	late        [][]byte // notices: at most one for each of the peer's loans, and the goodbye
	flushing    bool
	saidGoodbye bool
	closed      bool
}

func control(socket *net.UnixConn, f func(fd uintptr)) {
	if raw, err := socket.SyscallConn(); err == nil {
		_ = raw.Control(f) // f does not run on a closed socket
	}
}

// retry calls try under mu, and again whenever room appears, until it returns anything but errFull.
func (o *outbox) retry(ctx context.Context, try func(fd uintptr) error) error {
	raw, err := o.socket.SyscallConn()
	if err != nil {
		return err
	}
	waitErr := o.writing.take(ctx, o.socket.SetWriteDeadline, func() error {
		return raw.Write(func(fd uintptr) bool {
			o.mu.Lock()
			defer o.mu.Unlock()
			err = try(fd)
			return !errors.Is(err, errFull)
		})
	})
	if waitErr != nil {
		return waitErr
	}
	return err
}

func (o *outbox) send(ctx context.Context, packet []byte, file *os.File) error {
	return o.retry(ctx, func(fd uintptr) error {
		if o.saidGoodbye {
			return errConnClosed
		}
		return sendNow(fd, packet, file)
	})
}

// notify drops a notice only if the socket has ended, which tells the peer as much.
func (o *outbox) notify(m message) {
	m.Process = thisProcess
	packet, spare := m.encode(), goodbyeRoom
	o.mu.Lock()
	defer o.mu.Unlock()
	if m.Kind == kindGoodbye {
		o.saidGoodbye, spare = true, 0
	}
	var err error
	control(o.socket, func(fd uintptr) { err = sendInReserve(fd, packet, spare) })
	if !errors.Is(err, errFull) {
		return
	}
	o.late = append(o.late, packet)
	if !o.flushing {
		o.flushing = true
		go o.flush()
	}
}

func (o *outbox) flush() {
	for {
		err := o.retry(context.Background(), o.sendLate)
		o.mu.Lock()
		if err != nil {
			o.late = nil
		}
		o.flushing = len(o.late) > 0
		done, closed := !o.flushing, o.closed
		o.mu.Unlock()
		if !done {
			continue
		}
		if closed {
			_ = o.socket.Close() // nobody is left to tell
		}
		return
	}
}

func (o *outbox) sendLate(fd uintptr) error {
	for len(o.late) > 0 {
		if err := sendInReserve(fd, o.late[0], goodbyeRoom); err != nil {
			return err
		}
		o.late = o.late[1:]
	}
	return nil
}

// close closes the socket, now or after the late notices.
func (o *outbox) close() error {
	o.mu.Lock()
	o.closed = true
	flushing := o.flushing
	o.mu.Unlock()
	if flushing {
		return nil
	}
	return o.socket.Close()
}
