package mem

import (
	"math"

	"golang.org/x/sys/unix"

	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cuda"
)

// importExternalHandle gives the driver a copy of the descriptor, as it keeps the one that it imports.
func importExternalHandle(in cu.In, desc *cu.ExternalMemoryHandleDesc, handle uintptr) (raw cu.ExternalMemory, err error) {
	if desc.Type != cu.ExternalMemoryHandleTypeOpaqueFd {
		return 0, cuda.Refusal(cuda.ErrNotSupported, "only Windows has handles of that kind")
	}
	if handle > math.MaxInt32 { // as from a closed os.File
		return 0, invalid("%#x is not a file descriptor", handle)
	}
	fd, err := unix.FcntlInt(handle, unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return 0, invalid("copy descriptor %d: %v", handle, err)
	}
	*desc.Handle.Fd() = int32(fd)
	if err = in.ImportExternalMemory(&raw, desc); err != nil {
		_ = unix.Close(fd) // nothing was written
	}
	return raw, err
}
