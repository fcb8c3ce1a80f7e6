package jit

import (
	"errors"
	"strings"

	"github.com/cudagen/cudagen/wrappers/cuda"
)

var (
	// ErrBadOption means that an option, or the text of a source, was refused before any work began.
	// It also matches [cuda.ErrInvalidValue].
	ErrBadOption = cuda.Refusal(cuda.ErrInvalidValue, "bad option")
	// ErrUnsupportedArch means that the NVRTC in use has no code that would run on the architecture.
	ErrUnsupportedArch = errors.New("unsupported architecture")
	// ErrHostCode means that a source has functions, variables or headers of the host, which NVRTC does not compile.
	ErrHostCode = errors.New("it has host code")
	// ErrDefinedTwice means that two images of a link define the same function or variable.
	ErrDefinedTwice = errors.New("defined twice")
	// ErrNoKernels means that a link left nothing to launch.
	ErrNoKernels = errors.New("the result has no kernels")
)

// Error is what Compile, Link and Fatbin return when they fail.
type Error struct {
	// Op is the operation, such as "compile kernel.cu" or "link".
	Op string
	// Err is the cause: an error of this package, kernel.ErrBadImage, the context's error or the library's status.
	Err error
	// Log is what the compiler or the linker wrote.
	Log string
	// Hint says what might mend it, such as the folders that were searched for a missing header.
	Hint string
}

// Error returns the operation and the cause, and then the log and the hint on lines of their own.
func (e *Error) Error() string {
	text := e.Op + ": " + e.Err.Error()
	for _, more := range []string{e.Log, e.Hint} {
		if more = strings.TrimSpace(more); more != "" {
			text += "\n" + more
		}
	}
	return text
}

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }
