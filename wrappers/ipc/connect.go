package ipc

import (
	"context"
	"errors"
	"net"
	"os"
	"time"

	"github.com/cudagen/cudagen/wrappers/cuda"
	"github.com/cudagen/cudagen/wrappers/owner"
)

const (
	network = "unixpacket"
	maxPath = 107
)

func checkPath(path string) error {
	if errPlatform == nil && (path == "" || len(path) > maxPath) {
		return cuda.Refusal(cuda.ErrInvalidValue, "a socket's path must have 1 to %d bytes, and this has %d", maxPath, len(path))
	}
	return errPlatform
}

// Listener accepts connections on a Unix socket.
type Listener struct {
	socket *net.UnixListener
	turn   turn
}

// Listen creates a socket at a path that does not exist yet. The permissions of the path decide who may connect.
func Listen(path string) (*Listener, error) {
	if err := checkPath(path); err != nil {
		return nil, cuda.Wrap("listen", err)
	}
	socket, err := net.ListenUnix(network, &net.UnixAddr{Name: path})
	if err != nil {
		return nil, err
	}
	return &Listener{socket, make(turn, 1)}, nil
}

// Accept waits for the next connection.
func (l *Listener) Accept(ctx context.Context) (c *Conn, err error) {
	if l == nil || l.socket == nil {
		return nil, cuda.Wrap("accept", owner.Nil("listener"))
	}
	err = l.turn.take(ctx, l.socket.SetDeadline, func() error {
		socket, err := l.socket.AcceptUnix()
		if err == nil {
			c = newConn(socket)
		}
		return err
	})
	if errors.Is(err, net.ErrClosed) {
		err = cuda.ErrClosed
	}
	return c, cuda.Wrap("accept", err)
}

// Close removes the socket, and leaves the connections as they are. It may be called more than once.
func (l *Listener) Close() error {
	if l == nil || l.socket == nil {
		return nil
	}
	if err := l.socket.Close(); !errors.Is(err, net.ErrClosed) {
		return err
	}
	return nil
}

// Dial connects to a [Listener].
func Dial(ctx context.Context, path string) (*Conn, error) {
	if err := checkPath(path); err != nil {
		return nil, cuda.Wrap("dial", err)
	}
	socket, err := new(net.Dialer).DialContext(ctx, network, path)
	if err != nil {
		return nil, err
	}
	return newConn(socket.(*net.UnixConn)), nil
}

// Pair returns a connection, and its other end for a child process: put that in exec.Cmd.ExtraFiles, and close it once
// the child has started, or the child's death goes unseen. The child calls [FromFile].
func Pair() (*Conn, *os.File, error) {
	ours, theirs, err := socketPair()
	if err != nil {
		return nil, nil, cuda.Wrap("create a pair of sockets", err)
	}
	c, err := FromFile(ours)
	if err != nil {
		return nil, nil, errors.Join(err, ours.Close(), theirs.Close())
	}
	return c, theirs, nil
}

// FromFile takes over a connected Unix socket of type SOCK_SEQPACKET. It closes file, unless it fails.
func FromFile(file *os.File) (*Conn, error) {
	const op = "use the file as a connection"
	if errPlatform != nil {
		return nil, cuda.Wrap(op, errPlatform)
	}
	if file == nil {
		return nil, cuda.Wrap(op, owner.Nil("file"))
	}
	socket, err := net.FileConn(file)
	if err != nil {
		return nil, cuda.Wrap(op, err)
	}
	if address := socket.LocalAddr(); address == nil || address.Network() != network {
		return nil, cuda.Wrap(op, errors.Join(cuda.Refusal(cuda.ErrInvalidValue, "it is not a Unix socket of type SOCK_SEQPACKET"), socket.Close()))
	}
	_ = file.Close() // the socket has a descriptor of its own
	return newConn(socket.(*net.UnixConn)), nil
}

// A turn lets one call at a time wait on a socket, so that a context can end it through the socket's deadline.
type turn chan struct{}

func (t turn) take(ctx context.Context, setDeadline func(time.Time) error, call func() error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	select {
	case t <- struct{}{}:
		defer func() { <-t }()
	case <-ctx.Done():
		return ctx.Err()
	}
	set := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		_ = setDeadline(time.Unix(1, 0)) // fails only on a closed socket
		close(set)
	})
	err := call()
	if !stop() {
		<-set
		_ = setDeadline(time.Time{})
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return ctx.Err()
	}
	return err
}
