//go:build !linux

package mem

import (
	"github.com/cudagen/cudagen/bindings/cu"
	"github.com/cudagen/cudagen/wrappers/cuda"
)

func importExternalHandle(in cu.In, desc *cu.ExternalMemoryHandleDesc, handle uintptr) (raw cu.ExternalMemory, err error) {
	if desc.Type == cu.ExternalMemoryHandleTypeOpaqueFd {
		return 0, cuda.Refusal(cuda.ErrNotSupported, "only Linux exports memory as a file descriptor")
	}
	desc.Handle.Win32().Handle = handle
	err = in.ImportExternalMemory(&raw, desc)
	return raw, err
}
