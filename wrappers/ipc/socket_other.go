//go:build !linux

package ipc

import (
	"net"
	"os"

	"github.com/cudagen/cudagen/wrappers/cuda"
)

var errPlatform = cuda.Refusal(cuda.ErrNotSupported, "sharing between processes needs Linux")

func socketPair() (ours, theirs *os.File, err error)            { return nil, nil, errPlatform }
func writePacket(*net.UnixConn, []byte, *os.File) error         { return errPlatform }
func writeNow(*net.UnixConn, []byte) bool                       { return false }
func readPacket(*net.UnixConn, []byte) (int, []*os.File, error) { return 0, nil, errPlatform }
