package ipc

import (
	"context"
	"errors"
	"io"
)

// A reader is the one goroutine that reads a connection's socket. It runs until the socket ends, so that a release is
// seen while nobody receives.
//
// While the inbox is full it leaves packets in the socket, which holds up the sender, and only looks at them. Once the
// peer has said goodbye or hung up, no message can be added, so it reads them all: the inbox then passes its bound by
// no more than the socket held.
type reader struct {
	*Conn
	packet  []byte
	reading turn
	canPeek bool
	ending  bool // the peer can add no message
}

func (c *Conn) read() {
	r := reader{Conn: c, packet: make([]byte, maxMessage+1), reading: make(turn, 1), canPeek: startPeeking(c.socket)}
	for {
		r.awaitRoom()
		if r.readOne() != nil {
			break
		}
	}
	c.inbox.finish(ErrPeerGone)
	c.settleAll()
	close(c.gone)
}

func (r *reader) readOne() error {
	n, files, err := readPacket(r.socket, r.packet)
	if err != nil {
		return err
	}
	m, err := decode(r.packet[:n], len(files))
	switch {
	case err != nil:
		closeFiles(files...)
		r.release(m, err)
		r.deliver(arrival{err: err})
	case m.Kind == kindRelease:
		r.settle(m)
	case m.Kind == kindGoodbye:
		r.goodbye.Store(true)
		r.inbox.finish(io.EOF)
	case len(files) > 0:
		r.deliver(arrival{message: m, file: files[0]})
	default:
		r.deliver(arrival{message: m})
	}
	return nil
}

func (r *reader) deliver(a arrival) {
	if !r.inbox.put(a) {
		r.refuse(a)
	}
}

func (r *reader) awaitRoom() {
	if r.ending {
		return
	}
	if full := r.inbox.whileFull(); full != nil {
		err := r.reading.take(full, r.socket.SetReadDeadline, r.lookAhead)
		r.ending = !errors.Is(err, context.Canceled)
	}
}

// lookAhead acts on the releases in the socket, until a goodbye or an error. Reading them later does nothing more.
func (r *reader) lookAhead() error {
	var into []byte
	if r.canPeek {
		into = r.packet
	}
	for {
		n, err := peekPacket(r.socket, into)
		if err != nil {
			return err
		}
		m, err := decode(into[:n], 0)
		switch {
		case err != nil: // it is refused, or has a descriptor, when its turn comes
		case m.Kind == kindRelease:
			r.settle(m)
		case m.Kind == kindGoodbye:
			r.goodbye.Store(true)
			return nil
		}
	}
}
