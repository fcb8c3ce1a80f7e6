package collective

import (
	"errors"
	"fmt"

	"github.com/cudagen/cudagen/bindings/nccl"
	"github.com/cudagen/cudagen/wrappers/cuda"
)

// Errors beside those of package cuda. Test for them with errors.Is.
var (
	// ErrNoLibrary means that NCCL was not found.
	ErrNoLibrary = nccl.ErrLibraryNotFound
	// ErrAborted means that the communicator has failed, for whatever reason. It can only be closed.
	ErrAborted = errors.New("the communicator was aborted")
	// ErrPeerLost means that another rank died, gave up, or did not come in time.
	ErrPeerLost = errors.New("a peer was lost")
	// ErrMismatch means that ranks have queued operations that do not go together. It comes with ErrAborted.
	ErrMismatch = errors.New("the ranks disagree")
)

func invalid(format string, args ...any) error {
	return cuda.Refusal(cuda.ErrInvalidValue, format, args...)
}

func lost(format string, args ...any) error {
	return fmt.Errorf("%w: %w", ErrPeerLost, fmt.Errorf(format, args...))
}
