//go:build !linux

package ipc

import (
	"net"
	"os"

	"github.com/cudagen/cudagen/wrappers/cuda"
)

var errPlatform = cuda.Refusal(cuda.ErrNotSupported, "sharing between processes needs Linux")

func socketPair() (ours, theirs *os.File, err error)            { return nil, nil, errPlatform }
func sendNow(uintptr, []byte, *os.File) error                   { return errPlatform }
func sendInReserve(uintptr, []byte, int) error                  { return errPlatform }
func startPeeking(*net.UnixConn) bool                           { return false }
func peekPacket(*net.UnixConn, []byte) (int, error)             { return 0, errPlatform }
func readPacket(*net.UnixConn, []byte) (int, []*os.File, error) { return 0, nil, errPlatform }
