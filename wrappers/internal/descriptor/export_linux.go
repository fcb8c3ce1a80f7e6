package descriptor

import (
	"os"
	"syscall"
)

// Export returns the descriptor that export writes. No child process inherits it, and with it the memory.
func Export(export func(fd *int32) error) (*os.File, error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	var fd int32
	if err := export(&fd); err != nil {
		return nil, err
	}
	syscall.CloseOnExec(int(fd))
	return os.NewFile(uintptr(fd), "GPU memory"), nil
}
