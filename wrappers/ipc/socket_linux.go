package ipc

import (
	"cmp"
	"errors"
	"io"
	"math"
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

// sendNow never waits: it returns errFull instead.
func sendNow(fd uintptr, packet []byte, file *os.File) error {
	var rights []byte
	if file != nil {
		rights = unix.UnixRights(int(file.Fd()))
	}
	err := unix.Sendmsg(int(fd), packet, rights, nil, unix.MSG_DONTWAIT|unix.MSG_NOSIGNAL)
	switch {
	case errors.Is(err, unix.EINTR):
		return sendNow(fd, packet, file)
	case errors.Is(err, unix.EAGAIN):
		return errFull
	case errors.Is(err, unix.EPIPE), errors.Is(err, unix.ECONNRESET):
		return ErrPeerGone
	}
	return os.NewSyscallError("sendmsg", err)
}

// sendInReserve is sendNow, but a full socket grows for this packet, to within spare bytes of the system's limit.
// By default that is twice its size. Nothing else may be sent meanwhile.
func sendInReserve(fd uintptr, packet []byte, spare int) error {
	if err := sendNow(fd, packet, nil); !errors.Is(err, errFull) {
		return err
	}
	usual, err := unix.GetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_SNDBUF)
	if err != nil {
		return errFull
	}
	defer resize(fd, usual)
	limit := resize(fd, math.MaxInt32)
	resize(fd, max(limit-spare, usual))
	return sendNow(fd, packet, nil)
}

// resize asks for a send buffer of that size, and returns what the kernel gave, or 0.
func resize(fd uintptr, size int) int {
	_ = unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_SNDBUF, size/2) // the kernel doubles it
	given, _ := unix.GetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_SNDBUF)
	return given
}

// startPeeking makes each peek go on where the last one ended. Some emulators cannot.
func startPeeking(socket *net.UnixConn) (ok bool) {
	control(socket, func(fd uintptr) { ok = unix.SetsockoptInt(int(fd), unix.SOL_SOCKET, unix.SO_PEEK_OFF, 0) == nil })
	return ok
}

// peekPacket waits for a packet that it has not seen, and leaves it in the socket. It returns io.EOF as soon as the
// peer has hung up, whatever is unread. With no room to copy into, it waits for that alone.
func peekPacket(socket *net.UnixConn, into []byte) (n int, err error) {
	raw, err := socket.SyscallConn()
	if err != nil {
		return 0, err
	}
	waitErr := raw.Read(func(fd uintptr) bool {
		if hasHungUp(fd) {
			err = io.EOF
			return true
		}
		if len(into) == 0 {
			return false
		}
		n, _, err = unix.Recvfrom(int(fd), into, unix.MSG_PEEK|unix.MSG_DONTWAIT)
		return !errors.Is(err, unix.EAGAIN)
	})
	return n, cmp.Or(waitErr, err)
}

// readPacket returns the files that came with a packet. Of more than a few, the kernel drops the rest.
func readPacket(socket *net.UnixConn, into []byte) (n int, files []*os.File, err error) {
	rights := make([]byte, unix.CmsgSpace(4*4)+unix.CmsgSpace(unix.SizeofUcred))
	n, used, err := receive(socket, into, rights)
	if err != nil {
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

// receive tells the end of the connection from an empty packet, which reads the same. A read that races with the
// peer's last packets and its close can report the end before them, so only one that begins after the close is believed.
func receive(socket *net.UnixConn, into, rights []byte) (n, used int, err error) {
	hungUp := false
	for {
		n, used, _, _, err = socket.ReadMsgUnix(into, rights)
		switch {
		case errors.Is(err, unix.ECONNRESET): // the peer left with unread packets; what it had sent comes next
			continue
		case !errors.Is(err, io.EOF):
			return n, used, err
		case used > 0:
			return 0, used, nil
		case hungUp:
			return 0, 0, err
		}
		control(socket, func(fd uintptr) { hungUp = hasHungUp(fd) })
		if !hungUp {
			return 0, 0, nil
		}
	}
}

func hasHungUp(fd uintptr) bool {
	events := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLRDHUP}}
	n, err := unix.Poll(events, 0)
	if errors.Is(err, unix.EINTR) {
		return hasHungUp(fd)
	}
	return n > 0 || err != nil
}
