package ipc

import (
	"errors"
	"io"
	"net"
	"os"

	"golang.org/x/sys/unix"
)

var errPlatform error

func socketPair() (ours, theirs *os.File, err error) {
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	return os.NewFile(uintptr(fds[0]), "ipc socket"), os.NewFile(uintptr(fds[1]), "ipc socket"), nil
}

func control(socket *net.UnixConn, f func(fd int)) {
	if raw, err := socket.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { f(int(fd)) }) // f does not run on a closed socket
	}
}

func writePacket(socket *net.UnixConn, packet []byte, file *os.File) error {
	var rights []byte
	if file != nil {
		rights = unix.UnixRights(int(file.Fd()))
	}
	_, _, err := socket.WriteMsgUnix(packet, rights, nil)
	if errors.Is(err, unix.EPIPE) || errors.Is(err, unix.ECONNRESET) {
		return ErrPeerGone
	}
	return err
}

// writeNow never waits. It reports whether the socket was full, so that the packet has yet to be sent.
func writeNow(socket *net.UnixConn, packet []byte) (full bool) {
	control(socket, func(fd int) {
		err := unix.Sendmsg(fd, packet, nil, nil, unix.MSG_DONTWAIT|unix.MSG_NOSIGNAL)
		full = errors.Is(err, unix.EAGAIN) || errors.Is(err, unix.EINTR)
	})
	return full
}

// readPacket returns the files that came with a packet. Of more than a few, the kernel drops the rest.
func readPacket(socket *net.UnixConn, into []byte) (n int, files []*os.File, err error) {
	rights := make([]byte, unix.CmsgSpace(4*4)+unix.CmsgSpace(unix.SizeofUcred))
	n, used, _, _, err := socket.ReadMsgUnix(into, rights)
	if errors.Is(err, unix.ECONNRESET) { // the peer left with unread packets; what it had sent comes next
		return readPacket(socket, into)
	}
	if err != nil && (!errors.Is(err, io.EOF) || used == 0 && hasHungUp(socket)) {
		return 0, nil, err
	}
	parts, _ := unix.ParseSocketControlMessage(rights[:used]) // the kernel wrote them
	for _, part := range parts {
		fds, _ := unix.ParseUnixRights(&part) // none, if it is something else
		for _, fd := range fds {
			files = append(files, os.NewFile(uintptr(fd), "received descriptor"))
		}
	}
	return n, files, nil
}

// hasHungUp tells the end of the connection from an empty packet, which reads the same.
func hasHungUp(socket *net.UnixConn) bool {
	hungUp := true
	control(socket, func(fd int) {
		events := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLRDHUP}}
		n, err := unix.Poll(events, 0)
		hungUp = n > 0 || err != nil && !errors.Is(err, unix.EINTR)
	})
	return hungUp
}
