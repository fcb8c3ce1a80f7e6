package algo

import (
	"fmt"

	"github.com/cudagen/cudagen/bindings/nvrtc"
	"github.com/cudagen/cudagen/wrappers/internal/libwork"
)

// Each of these also matches [cuda.ErrInvalidValue].
//
// Only the GPU can see ErrIndex and ErrNoRoom. A call that does not wait leaves them to the next wait on its stream,
// such as [cuda.Stream.Wait] or a Download. Whoever reads its output before that is told too.
var (
	// ErrEmpty means that there is no least or greatest element, as there is none at all.
	ErrEmpty = libwork.Invalid("the input is empty")
	// ErrIndex means that an index of Gather or Scatter was out of range.
	ErrIndex = libwork.Invalid("index out of range")
	// ErrNoRoom means that an output was too short. It has the results that fit.
	ErrNoRoom = libwork.Invalid("the output is too short")
	// ErrExpression means that an expression does not compile.
	ErrExpression = libwork.Invalid("bad expression")
)

// ErrNoLibrary means that NVRTC, which compiles the algorithms, was not found.
var ErrNoLibrary = nvrtc.ErrLibraryNotFound

// RoomError is an [ErrNoRoom] with its figures.
type RoomError struct {
	Count int // of the results
	Room  int // in the output
}

func (e *RoomError) Error() string {
	return fmt.Sprintf("%v: there are %d results, and it has room for %d", ErrNoRoom, e.Count, e.Room)
}

// Unwrap returns ErrNoRoom.
func (e *RoomError) Unwrap() error { return ErrNoRoom }

var (
	// Such a graph does not tell when it ends, so nothing could keep its kernels and its temporary memory.
	errForeignCapture = libwork.Uncapturable(
		"the stream's owner is capturing it, and that graph could outlive the kernels; capture with graph.Capture")
	errWaitInCapture = libwork.Uncapturable("a graph cannot wait for a result; use the Async form")
)
