//go:build !linux

package descriptor

import (
	"os"

	"github.com/cudagen/cudagen/wrappers/cuda"
)

// Export fails: the driver has descriptors only on Linux.
func Export(func(fd *int32) error) (*os.File, error) {
	return nil, cuda.Refusal(cuda.ErrNotSupported, "file descriptors need Linux")
}
