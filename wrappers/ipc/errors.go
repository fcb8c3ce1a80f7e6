package ipc

import (
	"errors"
	"fmt"
)

// Errors beside those of package cuda. Test for them with errors.Is.
var (
	// ErrPeerGone means that the other process has died, or has dropped the connection.
	ErrPeerGone = errors.New("the other process has gone")
	// ErrBadMessage means that a message was malformed, of another version, or not what the receiver asked for.
	// The connection stays usable.
	ErrBadMessage = errors.New("bad message")
	// ErrSameProcess means that a process tried to open what it had sent itself.
	ErrSameProcess = errors.New("this is the exporting process, which cannot import it; use the original")
	// ErrRefused is what [Loan.Wait] reports when the importer did not open what was sent.
	ErrRefused = errors.New("the importer refused it")
)

func badMessage(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrBadMessage, fmt.Sprintf(format, args...))
}
